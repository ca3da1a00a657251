"""Parallel branches and child runs."""

from contextlib import ExitStack
from decimal import Decimal
from threading import Barrier, Event

import pytest

from agencycore.scripted import Call, Failure, Reply, by_turn
from agentic.accounts.editing import write_token
from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.definitions import authoring
from agentic.events.models import Wait
from agentic.lifecycle import run_manager
from agentic.observability.models import Span
from agentic.observability.price_list import set_price
from agentic.observability.usage import usage_of
from agentic.policy.models import Rule
from agentic.runs import lease
from agentic.runs.models import Run
from agentic.runtime.progress import stages_of
from agentic.runtime.workflow import flights
from agentic.tools import ToolError
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive, eventually, in_background, pending, serve
from tests.support.nodes import CONTINUE, approval, child, company, delay, parallel, ref, send, sequence, tool, wait
from tests.support.scripts import DONE, calls, email, error_codes, say


def companies():
    return sorted(Company.objects.values_list("name", flat=True))


def statuses():
    return dict(Run.objects.values_list("path", "status"))


def refuse(call):
    raise ToolError("No.")


def test_parallel_calls_really_overlap(admin, declare):
    together = Barrier(3, timeout=20)
    name = declare(lambda call: together.wait(), effect="read")
    flow = make.workflow(admin, parallel("p", *(tool(f"t{n}", name) for n in range(3))))
    assert drive(make.start(admin, flow)).status == "succeeded"


def test_a_branch_that_waits_holds_up_no_sibling(admin):
    flow = make.workflow(
        admin, parallel("p", delay("days", 259_200), sequence("s", approval("ok"), company("a")), company("b"))
    )
    run = drive(make.start(admin, flow))
    assert (run.waiting_on, companies()) == ("approval", ["b"])
    decide(admin, pending(run)[0].id, approve=True)
    assert (drive(run).waiting_on, companies()) == ("delay", ["a", "b"])


def test_a_slow_call_holds_up_no_sibling(admin, declare, smtp):
    answer = Event()
    slow = tool("slow", declare(lambda call: answer.wait(60), effect="read", timeout_seconds=60))
    busy = sequence("s", send("mail"), delay("nap", 0.1), wait("paid"), company("a"))
    run = make.start(admin, make.workflow(admin, parallel("p", slow, busy)))
    with in_background(lambda: serve(run)):
        decide(admin, eventually(lambda: pending(run))[0].id, approve=True)
        eventually(Wait.objects.exists)
        make.event(admin, {})
        eventually(companies)
        answer.set()
    assert (drive(run).status, run.segment, len(smtp.messages)) == ("succeeded", 1, 1)


def test_two_approvals_decided_at_once_while_the_run_parks(admin, monkeypatch):
    give_up, together = lease.give_up, Barrier(3)
    run = make.start(admin, make.workflow(admin, parallel("p", approval("a"), approval("b")), company("after")))

    def approve(asked):
        together.wait()
        decide(admin, asked.id, approve=True)

    with ExitStack() as threads:

        def park_among_the_decisions(*args):
            monkeypatch.undo()
            for asked in pending(run):
                threads.enter_context(in_background(lambda asked=asked: approve(asked)))
            together.wait()
            give_up(*args)

        monkeypatch.setattr(lease, "give_up", park_among_the_decisions)
        serve(run)
    assert (drive(run).status, companies()) == ("succeeded", ["after"])


@pytest.mark.parametrize("handling", [{}, CONTINUE])
def test_a_failure_cancels_its_siblings(admin, declare, handling):
    siblings = [
        sequence("s", approval("ok"), company("never")),
        send("mail"),
        wait("paid"),
        child("sub", make.workflow(admin, approval("inner"))),
        sequence("failing", approval("go"), tool("t", declare(refuse, local=True))),
    ]
    flow = make.workflow(admin, parallel("p", *siblings, **handling), company("after"), delay("rest", 60))
    run = drive(make.start(admin, flow))
    decide(admin, Approval.objects.get(step="go").id, approve=True)
    drive(run)

    assert statuses() == {"": "waiting" if handling else "failed", "sub/": "cancelled"}
    assert (pending(run), Wait.objects.count(), companies()) == ([], 0, ["after"] if handling else [])
    assert set(Span.objects.filter(status="running").values_list("name", flat=True)) == (
        {"rest", flow.name} if handling else set()
    )


def test_no_call_begins_beside_a_branch_that_is_known_to_have_failed(admin, smtp):
    run = drive(make.start(admin, make.workflow(admin, parallel("p", send("mail"), approval("no")))))
    for asked in pending(run):
        decide(admin, asked.id, approve=asked.step == "mail")
    assert (drive(run).error["code"], smtp.messages) == ("approval_rejected", [])


def test_cancelling_a_parent_stops_a_child_at_work_and_one_that_waits(admin, model):
    asked, cancelled = Event(), Event()
    model.script = lambda prompt: (
        calls(email()) if prompt.tools.get("email_send") else asked.set() or (cancelled.wait(10) and calls(CREATE))
    )
    steps = child("asks", make.agent(admin, "email.send")), child("works", make.agent(admin, "crm.create_company"))
    run = make.start(admin, make.workflow(admin, parallel("p", *steps)))
    with in_background(lambda: drive(run)):
        assert asked.wait(30)
        assert Run.objects.get(path="").waiting_on == "approval"
        run_manager.cancel(admin, run.id)
        cancelled.set()
    assert (set(statuses().values()), companies(), Approval.objects.get().status) == ({"cancelled"}, [], "cancelled")
    assert not Span.objects.filter(status="running").exists()


CREATE = Call("crm_create_company", {"name": "Acme"})


def test_cancelling_a_child_fails_its_node(admin):
    run = drive(make.start(admin, make.workflow(admin, child("sub", make.workflow(admin, wait("w"))))))
    run_manager.cancel(admin, Run.objects.get(path="sub/").id)
    assert drive(run).error["code"] == "child_cancelled"


def test_a_parent_reads_as_its_subtree_does(admin, model, smtp):
    seen = []
    script = by_turn(calls(email()), DONE)
    root = make.workflow(admin, child("sub", make.workflow(admin, child("a", make.agent(admin, "email.send")))))
    run = make.start(admin, root)

    async def look_then_answer(prompt):
        with in_background(lambda: seen.append(Run._base_manager.values_list("status", "waiting_on").get(pk=run.pk))):
            return script(prompt)

    model.script = look_then_answer
    assert (drive(run).status, run.waiting_on) == ("waiting", "approval")
    decide(admin, pending(run)[0].id, approve=True)
    assert (drive(run).status, seen) == ("succeeded", [("running", None)] * 2)


def test_a_start_freezes_the_whole_tree_and_a_disabled_child_still_runs(admin, model):
    agent = make.agent(admin, instructions="Old words.")
    flow = make.workflow(admin, child("a", agent), output=ref("steps.a"))
    run = make.start(admin, flow)
    edited = authoring.save_draft(admin, agent.id, write_token(agent), {"instructions": "New words."})
    authoring.publish(admin, agent.id, write_token(edited))
    for definition in flow, agent:
        authoring.disable(admin, definition.id)
    prompts = say(model, DONE)
    assert (drive(run).result["output"], prompts[0].system) == ({"text": "Done."}, "Old words.")


def test_an_agent_has_only_its_own_tools_of_the_trees_grant(admin, model):
    prompts = say(model, calls(CREATE), DONE)
    drive(make.start(admin, make.workflow(admin, child("a", make.agent(admin)), company("own"))))
    assert (error_codes(prompts[1]), companies()) == (["unknown_tool"], ["own"])


def test_a_rule_covers_descendants_and_an_exemption_does_not(admin, model):
    flow = make.workflow(admin, company("own"), child("a", make.agent(admin, "crm.create_company")))
    make.rule(admin, "crm.*", "deny", definition_id=flow.id, except_definition_ids=[flow.id])
    prompts = say(model, calls(CREATE), DONE)
    drive(make.start(admin, flow))
    assert (error_codes(prompts[1]), companies()) == (["policy_denied"], ["own"])


def test_a_tree_is_admitted_once_unless_a_rule_names_the_child(admin):
    plain, named = (make.workflow(admin, company(name)) for name in ("plain", "named"))
    make.rule(admin, "run.start", "require_approval")
    make.rule(admin, "run.start", "require_approval", definition_id=named.id)
    run = make.start(admin, make.workflow(admin, child("a", plain), child("b", named)))
    for done_so_far in [], ["plain"]:
        assert (companies(), run.waiting_on) == (done_so_far, "approval")
        decide(admin, pending(run)[0].id, approve=True)
        drive(run)
    assert (run.status, Approval.objects.count()) == ("succeeded", 2)


@pytest.mark.parametrize(("root_cents", "child_cents", "status"), [(1, 100, "failed"), (100, 1, "succeeded")])
def test_children_spend_the_roots_budget_and_on_error_cannot_lift_it(admin, model, root_cents, child_cents, status):
    set_price(admin, "openai:gpt-4o-mini", Decimal(1000), Decimal(0))
    model.script = by_turn(calls(Call("x"), input_tokens=10), Reply("Done.", input_tokens=10))
    agent = make.agent(admin, limits={"max_cost_cents": child_cents})
    flow = make.workflow(admin, child("a", agent, **CONTINUE), company("after"), limits={"max_cost_cents": root_cents})
    run = drive(make.start(admin, flow))
    assert (run.status, usage_of(run).cost_cents) == (status, 1)


def test_a_childs_failure_and_bad_input_name_their_node(admin, model):
    say(model, Failure(401, "Bad key."))
    agent = make.agent(admin, input_schema={"type": "object", "properties": {"n": {"type": "integer"}}})
    flow = make.workflow(admin, child("a", agent, ref("input")))
    assert drive(make.start(admin, flow, {"n": "one"})).error["code"] == "invalid_input"
    error = drive(make.start(admin, flow)).error
    assert (error["code"], error["message"].startswith("Node a: ")) == ("model_error", True)


def test_no_fallback_follows_a_childs_send_that_nobody_has_settled(admin, smtp, clock):
    Rule.objects.all().delete()
    smtp.hangs_up = True
    flow = make.workflow(admin, child("sub", make.workflow(admin, send("mail")), **CONTINUE), send("fallback"))
    run = drive(make.start(admin, flow))
    clock.shift(4 * 86_400)
    assert (drive(run).error["code"], len(smtp.messages)) == ("outcome_unsettled", 1)


def test_a_siblings_failure_waits_for_a_send_in_doubt_and_frees_the_rest(admin, smtp):
    Rule.objects.all().delete()
    smtp.hangs_up = True
    steps = send("mail"), sequence("s", wait("w"), company("never")), approval("no")
    run = drive(
        make.start(admin, make.workflow(admin, parallel("p", *steps, **CONTINUE), wait("later"), delay("z", 60)))
    )
    decide(admin, Approval.objects.get(step="no").id, approve=False)
    make.event(admin, {})
    [question] = pending(drive(run))
    decide(admin, question.id, approve=True, answer="happened")

    statuses = [stage.status for stage in stages_of(drive(run))]
    assert statuses == ["succeeded", "cancelled", "skipped", "failed", "succeeded", "waiting"]


def test_calls_beyond_the_thread_limit_do_not_begin_after_a_failure(admin, declare, monkeypatch):
    monkeypatch.setattr(flights, "PARALLEL_STEPS", 1)
    flow = make.workflow(admin, parallel("p", tool("t", declare(refuse, local=True)), company("a"), company("b")))
    assert (drive(make.start(admin, flow)).status, companies()) == ("failed", [])
