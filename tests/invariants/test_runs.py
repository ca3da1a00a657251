"""Invariants of a run that no feature's own tests pin."""

import re
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agencycore.scripted import Call, Failure
from agentic.approvals.decisions import decide
from agentic.contracts.payloads import DROPPED
from agentic.contracts.refusals import Reason
from agentic.definitions import snapshot
from agentic.engine.port import Wakeup
from agentic.idempotency.models import Claim
from agentic.lifecycle import run_manager
from agentic.observability import live
from agentic.observability.models import Span
from agentic.observability.spans import SpanRecord
from agentic.runs.lease import LeaseLost, reclaim_leases, take
from agentic.runs.models import Run
from agentic.runtime import checkpoint
from tests.api.calling import PREFIX, access_token
from tests.console.visitor import UnscopedClient
from tests.support import factories as make
from tests.support.driving import drive, eventually, in_background, lose_lease, pending, spans
from tests.support.nodes import approval, child, company, delay, parallel, send, tool
from tests.support.refusals import refused
from tests.support.scripts import DONE, HeldModel, calls, error_codes, say


def test_a_new_rule_meets_the_next_call_and_is_in_no_prompt(admin, model):
    make.rule(
        admin,
        "crm.search",
        "deny",
        name="No zebras",
        conditions={"op": "eq", "path": "arguments.query", "value": "zebra"},
    )
    search = calls(Call("crm_search", {"query": "Acme"}))
    model.script = held = HeldModel(search, search, DONE, at_turn=1)
    run = make.start(admin, make.agent(admin, "crm.search"))
    with in_background(lambda: drive(run)):
        eventually(lambda: held.waiting)
        make.rule(admin, "crm.search", "deny")
        prompts = say(model, DONE)
        held.released.set()

    assert error_codes(prompts[0]) == [None, "policy_denied"]
    assert "zebra" not in str(prompts)


def test_a_span_is_stored_before_it_is_announced(admin, monkeypatch):
    def read_elsewhere(topic, event):
        if event["type"] == "span":
            with in_background(lambda: Span.objects.filter(pk=event["span_id"]).exists()) as is_stored:
                announced.setdefault(event["name"], is_stored.result())

    announced = {}
    monkeypatch.setattr(live, "_queue", read_elsewhere)
    drive(make.start(admin, make.workflow(admin, company("add"), send("gated"))))

    assert {"crm.create_company", "email.send"} <= announced.keys()
    assert all(announced.values())


def test_a_parked_run_has_no_heartbeat_to_miss(admin, settings, clock):
    run = drive(make.start(admin, make.workflow(admin, delay("pause", 7 * 86_400))))
    settings.LEASE_SECONDS = 0
    clock.shift(timedelta(days=6))
    reclaim_leases()
    assert (drive(run).status, run.heartbeat_at, run.crashes, run.segment) == ("waiting", None, 0, 1)

    clock.shift(timedelta(days=2))
    assert drive(run).status == "succeeded"


@pytest.mark.parametrize("beats", [True, False])
def test_a_checkpoint_without_the_lease_raises_and_stores_only_a_receipt(admin, beats):
    run = make.start(admin, make.agent(admin))
    late = take(Wakeup(run.id, run.organization_id, run.lane, timezone.now()))
    lose_lease(run)
    for name, receipt in ("thought", False), ("sent", True):
        with pytest.raises(LeaseLost):
            checkpoint.write(late, [SpanRecord(Span.Kind.TOOL, name, None)], beats=beats, receipt=receipt)

    assert [span.name for span in spans(run, "tool")] == ["sent"]
    run_manager.cancel(admin, run.id)


def test_a_run_that_goes_on_no_longer_reads_as_waiting(admin, declare):
    look = declare(lambda call: Run.objects.values("status", "waiting_on").get(pk=call.run_id), effect="read")
    workflow = make.workflow(admin, approval("ask"), tool("look", look), output={"seen": {"$from": "steps.look"}})
    run = drive(make.start(admin, workflow))
    assert (run.status, run.waiting_on) == ("waiting", "approval")
    decide(admin, pending(run)[0].id, approve=True)

    assert drive(run).result["output"] == {"seen": {"status": "running", "waiting_on": None}}


def test_a_snapshot_past_its_limit_refuses_the_start(admin, monkeypatch):
    agent = make.agent(admin, "crm.search", "email.send")
    monkeypatch.setattr(snapshot, "SNAPSHOT_BYTES", 1000)  # As if a release had made its tools' contracts longer.
    with refused(Reason.SNAPSHOT_TOO_LARGE):
        make.start(admin, agent)
    assert not Run.objects.exists()


def test_the_grant_is_in_its_own_column_and_not_in_the_snapshot(admin):
    agent = make.agent(admin, "crm.search")
    ours, theirs = (Run.objects.get(pk=make.start(actor, agent).pk) for actor in (admin, make.member(admin)))

    assert (ours.principal["user_id"], ours.principal["scopes"]) == (str(admin.user_id), ["crm.search", "run.start"])
    assert ours.snapshot == theirs.snapshot
    assert "run.start" not in str(ours.snapshot)


def test_what_stops_one_run_leaves_those_beside_it_alone(admin, model):
    model.script = held = HeldModel(DONE)
    agent = make.agent(admin)
    cancelled, failing, untouched = (make.start(admin, agent) for _ in range(3))
    with ExitStack() as threads:
        for run in cancelled, untouched:
            threads.enter_context(in_background(lambda run=run: drive(run)))
        eventually(lambda: len(held.waiting) == 2)
        say(model, Failure(400, "Refused."))
        drive(failing)
        run_manager.cancel(admin, cancelled.id)
        held.released.set()

    assert (cancelled.status, failing.status, untouched.status) == ("cancelled", "failed", "succeeded")
    assert not Span.objects.filter(status="running").exists()


def test_one_function_fits_every_stored_payload(admin, declare):
    def sized(name, size):
        return tool(name, declare(lambda call: {"large": "x" * size, "small": 1}, f"test.{name}", effect="read"))

    output = {"result": {"$from": "steps.over.small"}, "large": [{"$from": "steps.under.large"}] * 10}
    run = drive(make.start(admin, make.workflow(admin, sized("over", 40_000), sized("under", 30_000), output=output)))

    over, under = (Claim.objects.get(journal_id=run.id, step=step).result for step in ("over", "under"))
    assert (DROPPED in str(over), DROPPED in str(under)) == (True, False)
    assert spans(run, "tool")[1].output == {"large": {DROPPED: {"reason": "too_large", "bytes": 30_002}}, "small": 1}
    assert (run.result["truncated"], list(run.result["output"]["large"])) == (True, [DROPPED])


def test_a_tree_is_read_with_the_same_statements_whatever_its_size(admin):
    def sent_for(children):
        asking = make.workflow(admin, approval("ask"))
        tree = make.workflow(admin, parallel("all", *(child(f"c{number}", asking) for number in range(children))))
        run, client = drive(make.start(admin, tree)), UnscopedClient(headers={"Authorization": f"Bearer {token}"})
        sent = []
        with connection.execute_wrapper(lambda execute, *statement: sent.append(statement[:2]) or execute(*statement)):
            for path in f"/runs/{run.id}", f"/runs/{run.id}/spans?scope=tree", f"/runs/{run.id}/progress":
                assert client.get(PREFIX + path).status_code == 200, path
        return [len(re.findall("[0-9a-f-]{32,36}", str(statement))) for statement in sent]

    token = access_token(admin)
    ids_in_each = sent_for(children=2)
    assert any(ids_in_each)
    assert sent_for(children=6) == ids_in_each
