from datetime import timedelta
from decimal import Decimal

import pytest

from agencycore.scripted import Call
from agentic.accounts.editing import write_token
from agentic.approvals.decisions import decide
from agentic.contracts.refusals import Reason
from agentic.observability.price_list import set_price
from agentic.observability.usage import spent_today, usage_of
from agentic.policy.limits import set_daily_cap
from agentic.policy.models import Rule
from agentic.policy.rules import update_rule
from agentic.tools.switches import switch_tool
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive, pending, spans
from tests.support.refusals import refused
from tests.support.scripts import DONE, calls, email, error_codes, say

CREATE = Call("crm_create_company", {"name": "Acme"})
SEARCH = Call("crm_search", {"query": "acme"})


def leaf(op, path, value):
    return {"op": op, "path": path, "value": value}


def test_a_denied_start_stays_on_record(admin):
    make.rule(admin, "run.start", "deny", name="Freeze")
    run = make.start(admin, make.agent(admin))
    assert (run.status, run.error) == ("failed", {"code": "policy_denied", "message": "Denied by the rule “Freeze”."})


@pytest.mark.parametrize(
    ("verdict", "status", "code"),
    [("approve", "succeeded", None), ("reject", "failed", "approval_rejected"), (None, "failed", "approval_expired")],
)
def test_a_gated_start_waits_for_a_person(admin, model, clock, verdict, status, code):
    make.rule(admin, "run.start", "require_approval", approval_ttl_seconds=60)
    prompts = say(model, DONE)
    run = drive(make.start(admin, make.agent(admin), {"topic": "x"}))
    [approval] = pending(run)
    assert (run.waiting_on, approval.raised_by, approval.proposed_arguments) == (
        "approval",
        "admission",
        {"topic": "x"},
    )

    if verdict:
        decide(admin, approval.id, approve=verdict == "approve")
    clock.shift(61)
    assert (drive(run).status, (run.error or {}).get("code")) == (status, code)
    assert len(prompts) == (verdict == "approve")


def test_an_admitted_run_is_not_judged_for_admission_again(admin, model, smtp):
    make.rule(admin, "run.start", "require_approval")
    say(model, calls(email()), DONE)
    run = make.start(admin, make.agent(admin, "email.send"))
    decide(admin, pending(run)[0].id, approve=True)
    drive(run)
    make.rule(admin, "run.start", "deny")
    decide(admin, pending(run)[0].id, approve=True)
    assert drive(run).status == "succeeded"


@pytest.mark.parametrize(
    ("rules", "outcome"),
    [
        ([], "made"),
        ([("crm.*", "require_approval", {}), ("crm.create_company", "allow", {})], "gated"),
        ([("crm.*", "require_approval", {}), ("crm.create_company", "deny", {})], "denied"),
        ([("crm.search", "deny", {}), ("crm.*", "deny", {"enabled": False})], "made"),
        ([("crm.*", "deny", {"conditions": leaf("eq", "arguments.name", "Other")})], "made"),
        ([("crm.*", "deny", {"conditions": leaf("eq", "arguments.name", "Acme")})], "denied"),
        ([("crm.*", "deny", {"conditions": leaf("eq", "arguments.query", "cannot be evaluated")})], "denied"),
        ([("*", "deny", {"conditions": leaf("eq", "effect", "write")})], "denied"),
        ([("crm.*", "deny", {"definition_id": "own"})], "denied"),
        ([("crm.*", "deny", {"definition_id": "other"})], "made"),
        ([("crm.*", "deny", {"except_definition_ids": "own"})], "made"),
    ],
)
def test_rules_only_restrict(admin, model, rules, outcome):
    agents = {"own": make.agent(admin, "crm.create_company"), "other": make.agent(admin)}
    for action, decision, fields in rules:
        if "definition_id" in fields:
            fields = {"definition_id": agents[fields["definition_id"]].id}
        if "except_definition_ids" in fields:
            fields = {"except_definition_ids": [agents["own"].id]}
        make.rule(admin, action, decision, **fields)
    prompts = say(model, calls(CREATE), DONE)

    run = drive(make.start(admin, agents["own"]))

    assert Company.objects.count() == (outcome == "made")
    assert run.status == ("waiting" if outcome == "gated" else "succeeded")
    assert (error_codes(prompts[-1]) == ["policy_denied"]) == (outcome == "denied")


@pytest.mark.parametrize("to", [[" Boss@RIVAL.com"], ["friend@example.com", "boss@rival.com"]])
def test_rules_see_addresses_as_the_tool_will(admin, model, to):
    rule = make.rule(admin, "email.send", "deny", conditions=leaf("ends_with", "arguments.to", "@rival.com"))
    prompts = say(model, calls(email(*to)), DONE)
    run = drive(make.start(admin, make.agent(admin, "email.send")))
    assert error_codes(prompts[1]) == ["policy_denied"]
    assert spans(run, "tool")[0].attributes["policy"] == {"decision": "deny", "rule_ids": [str(rule.id)]}


def test_the_kill_switch_reaches_a_call_that_is_already_approved(admin, model, smtp):
    prompts = say(model, calls(email()), DONE)
    run = drive(make.start(admin, make.agent(admin, "email.send")))
    decide(admin, pending(run)[0].id, approve=True)
    switch_tool(admin, "email.send", enabled=False)
    drive(run)
    assert (error_codes(prompts[1]), smtp.messages) == (["tool_disabled"], [])


def test_a_run_stops_at_its_cost_ceiling(admin, model):
    set_price(admin, "openai:gpt-4o-mini", Decimal(1000), Decimal(0))
    prompts = say(model, *[calls(SEARCH, input_tokens=6)] * 5)
    run = drive(make.start(admin, make.agent(admin, "crm.search", limits={"max_cost_cents": 1})))
    assert (run.error["code"], len(prompts), usage_of(run).cost_cents) == ("budget_exceeded", 2, Decimal("1.2"))


def test_the_daily_cap_stops_runs_in_flight_and_new_ones_until_tomorrow(admin, model, clock):
    set_price(admin, "openai:gpt-4o-mini", Decimal(1000), Decimal(0))
    set_daily_cap(admin, Decimal(1))
    agent = make.agent(admin, "crm.search")
    say(model, calls(SEARCH, input_tokens=10))

    assert drive(make.start(admin, agent)).error["code"] == "budget_exceeded"
    assert spent_today() == 1
    with refused(Reason.BUDGET_DENIED):
        make.start(admin, agent)
    clock.shift(timedelta(days=1))
    assert make.start(admin, agent).status == "queued"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"action": "email.sned"}, Reason.UNKNOWN_ACTION),
        ({"decision": "maybe"}, Reason.INVALID_INPUT),
        ({"name": "Approve every send"}, Reason.DUPLICATE_NAME),
        ({"approval_ttl_seconds": 60}, Reason.INVALID_INPUT),
        ({"conditions": leaf("eq", "arguments.too", "x")}, Reason.INVALID_INPUT),
        ({"conditions": leaf("eq", "data.to", "x")}, Reason.INVALID_INPUT),
        ({"conditions": leaf("ends_with", "arguments.to", "@Rival.com")}, Reason.INVALID_INPUT),
    ],
)
def test_a_rule_that_would_not_mean_what_it_says_is_refused(admin, fields, reason):
    rule = make.rule(admin, "email.send", "deny")
    with refused(reason):
        update_rule(admin, rule.id, write_token(rule), **fields)
    assert write_token(Rule.objects.get(pk=rule.pk)) == write_token(rule)


def test_a_rule_cannot_name_another_tenants_definition(admin, stranger):
    with refused(Reason.INVALID_INPUT):
        make.rule(admin, "*", "deny", definition_id=make.agent(stranger).id)
