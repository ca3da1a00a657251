"""Every tool that an agent can call, for every caller, with arguments that name the admin's rows."""

import json

import pytest

from agencycore.scripted import Call, by_turn
from agentic.accounts.members import change_role, remove_member
from agentic.accounts.tenancy import tenant
from agentic.contracts.limits import CALLS_PER_TURN
from agentic.contracts.refusals import Refusal
from agentic.policy.models import Rule
from agentic.provider_jobs.models import ProviderJob
from agentic.tools.registry import DECLARED
from agentic.tools.spec import wire_name
from tests.support import factories as make
from tests.support.driving import drive
from tests.support.scripts import DONE, calls, results
from tests.tenancy.rows import rows_of

# Calls search for its first word. Its second can come only from a row.
MARK, TELLTALE = "hush classified", "classified"
FOR_ADMINS = {"builder.browse", "builder.describe_tool", "builder.read", "builder.save_draft"}
# These answer with no text of a row, even to its owner. For the rest, that shows that a leak would be seen.
QUOTE_NO_ROW = {
    *("company.discover", "company.find_signals", "people.discover", "people.find_signals", "research.start_deep"),
    *("crm.add_to_list", "crm.create_activity", "crm.create_company", "memory.remember", "memory.forget"),
    *("email.send", "prospects.plan", "prospects.plan_people", "web.read_page", "web.search"),
}


def arguments_for(ids):
    def ref(kind):
        return {"kind": kind, "id": ids[f"{kind.replace('.', '_').removeprefix('crm_')}_id"]}

    companies = [ref("intel.company"), ref("crm.company"), ref("crm.list")]
    people = [ref("intel.person"), ref("crm.person"), ref("crm.list")]
    known, brief = [companies[0], people[0]], {"icp": "hush", "within_days": 730}
    return {
        "builder.browse": {"name": "hush"},
        "builder.describe_tool": {"name": "mcp.desk0.open"},
        "builder.read": {"definition_id": ids["definition_id"]},
        "builder.save_draft": {"kind": "agent", "name": "New", "config": {}, "definition_id": ids["definition_id"]},
        "company.discover": {"query": "hush"},
        "company.find_signals": {"companies": companies},
        "company.gather": {"query": "hush", "companies": companies},
        "company.research": {"companies": companies},
        "company.resolve": {"companies": companies},
        "company.shortlist": {"search": {}, "found": [{"refs": known}]},
        "crm.add_to_list": {"list_id": ids["list_id"], "company_ids": [ids["company_id"]]},
        "crm.create_activity": {"type": "note", "title": "New", "company_id": ids["company_id"]},
        "crm.create_company": {"name": "New"},
        "crm.list": {"kind": "company"},
        "crm.search": {"query": "hush"},
        "crm.update_company": {"id": ids["company_id"], "industry": "New"},
        "crm.upsert_person": {"full_name": "New", "company_id": ids["company_id"]},
        "email.send": {"to": ["ada@example.com"], "subject": "New", "body": "New"},
        "knowledge.search": {"query": "hush"},
        "memory.recall": {"query": "hush"},
        "memory.remember": {"text": "New", "about": [ref("crm.company")]},
        "memory.forget": {"id": ids["memory_id"]},
        "people.discover": {"query": "hush", "companies": companies},
        "people.find_signals": {"people": people},
        "people.gather": {"people": people, "companies": companies},
        "people.research": {"people": people},
        "people.resolve": {"people": people},
        "people.shortlist": {"search": {}, "found": [{"refs": known}]},
        "prospects.plan": {"search": {"brief": brief, "companies": companies}},
        "prospects.plan_people": {"search": {"brief": brief, "people": people}},
        "prospects.save": {"brief": brief, "subjects": known},
        "prospects.shortlist": {"brief": brief, "subjects": known},
        "provider_job.get": {"job_id": ids["job_id"]},
        "research.report": {"refs": known, "job_id": ids["job_id"]},
        "research.start_deep": {"refs": known},
        "web.read_page": {"url": "https://quillpay.example/"},
        "web.search": {"query": "Quillpay"},
    }


@pytest.fixture
def arguments(admin, furnish):
    ids = furnish(admin, MARK) | {"job_id": ProviderJob.objects.get().id}
    return arguments_for({name: str(value) for name, value in ids.items()})


@pytest.fixture
def answers(model, vendors, arguments):
    """Have an agent of this admin's call each tool for `actor`. `meanwhile` happens once the run has its grant."""

    def answers(admin, actor, tools=tuple(arguments), meanwhile=lambda: None):
        prompts, made = [], [Call(wire_name(name), arguments[name]) for name in tools]
        turns = [calls(*made[at : at + CALLS_PER_TURN]) for at in range(0, len(made), CALLS_PER_TURN)]
        script = by_turn(*turns, DONE)
        model.script = lambda prompt: prompts.append(prompt) or script(prompt)
        with tenant(admin.organization_id):
            Rule.objects.all().delete()
            run = make.start(actor, make.agent(admin, *tools))
            meanwhile()
        drive(run)
        told = results(prompts[-1]) if prompts else [{"error": run.error}] * len(tools)
        return dict(zip(tools, told, strict=True))

    return answers


def refused(answers):
    return {name: answer["error"]["code"] for name, answer in answers.items() if "error" in answer}


def test_who_may_call(admin, stranger, callers, vendors, arguments, answers):
    assert arguments.keys() == DECLARED.keys()
    for owner in admin, stranger:
        vendors.connect(owner)

    before, theirs = rows_of(admin), answers(stranger, stranger)
    assert [name for name, answer in theirs.items() if TELLTALE in json.dumps(answer)] == []
    assert TELLTALE not in f"{rows_of(stranger)} {vendors.requests}"
    assert rows_of(admin) == before

    with pytest.raises(Refusal, match="member role"):
        answers(admin, callers["viewer"])
    for lose_seat in remove_member, lambda *whose: change_role(*whose, "viewer"):
        leaver = make.member(admin, "admin")
        lost = answers(admin, leaver, meanwhile=lambda: lose_seat(admin, leaver.id))  # noqa: B023
        assert refused(lost) == dict.fromkeys(arguments, "policy_denied")

    demoted = make.member(admin, "admin")
    as_member = answers(admin, demoted, meanwhile=lambda: change_role(admin, demoted.id, "member"))
    assert refused(as_member) == dict.fromkeys(FOR_ADMINS, "policy_denied") | {"memory.forget": "forbidden"}

    ours = answers(admin, admin)
    assert refused(ours) == {}
    assert {name for name, answer in ours.items() if TELLTALE not in json.dumps(answer)} == QUOTE_NO_ROW
