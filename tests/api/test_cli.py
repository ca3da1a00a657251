"""The unmodified CLI against the real server, in its table and its JSON form."""

import json

from django.utils import timezone

from agencycore.scripted import Call, Reply, in_order
from agentic.accounts.members import seat
from agentic.accounts.models import Token
from agentic.definitions.declared import TEMPLATES
from agentic.definitions.installing import installed
from agentic.definitions.models import Definition
from agentic.policy.models import Limit, Rule
from agentic.runs.models import Run
from tests.support import factories
from tests.support.cli import Cli
from tests.support.driving import drive, pending

EMAIL = Call("email_send", {"to": ["ada@example.com"], "subject": "Hello", "body": "Hi Ada."})


def test_a_shell_session_logs_in_refreshes_and_starts_a_run(live_url, admin, agent, tmp_path):
    ac = Cli(tmp_path, live_url)
    assert "Logged in" in ac.login(admin.user.email)
    first_login = ac.config_file.read_text()
    Token.objects.filter(kind="access").update(expires_at=timezone.now())

    started = ac.json("agentic runs start --definition", agent.id)

    assert started["id"] == str(Run.objects.get().id)
    assert ac.config_file.read_text() != first_login


def test_login_whoami_and_health(ac, admin):
    assert admin.user.email in ac("whoami")
    assert ac.json("whoami")["organization_id"] == str(admin.organization_id)
    assert "ok" in ac("health check")
    assert ac.json("health check")["status"] == "ok"
    assert "password is wrong" in ac.login(admin.user.email, "not it", exit_code=1)


def test_the_anon_key_chooses_the_organization(ac, admin, stranger):
    seat(admin.organization, stranger.user, "viewer")
    ac.login(stranger.user.email)
    [other] = ac.json("whoami")["other_organizations"]

    ac.login(stranger.user.email, key=other["organization_id"])

    assert ac.json("whoami").items() >= {"organization_id": str(admin.organization_id), "role": "viewer"}.items()


def test_acting_as_someone_else_is_refused(ac, admin):
    assert "Nobody can act as" in ac("--act-as", admin.user_id, "agentic", "tools", "list", exit_code=4)


def test_a_definitions_life(ac, say):
    def token():
        return ac.json("agentic definitions get", row.id)["updated_at"]

    def after(command, *arguments):
        assert str(row.id) in say(f"definitions {command}", row.id, *arguments)
        row.refresh_from_db()
        return row

    assert "Scout" in say("definitions create --kind agent --name Scout --config", {"tool_ids": ["crm.serch"]})
    row = Definition.objects.get()
    assert "missing_field" in say("definitions validate", row.id)
    assert "instructions" in say("definitions publish", row.id, "--expected-updated-at", token(), exit_code=2)

    stale = token()
    edited = after("patch", "--expected-updated-at", stale, "--patch", {"instructions": "Look.", "tool_ids": None})
    assert edited.draft_config == {"instructions": "Look."}
    assert "has changed" in say("definitions publish", row.id, "--expected-updated-at", stale, exit_code=5)
    assert after("publish", "--expected-updated-at", token()).state == "active"
    assert after("get").state == "active"
    assert "Only a draft" in say("definitions delete", row.id, exit_code=5)

    assert after("disable").state == "disabled"
    assert after("enable").state == "active"
    assert after("archive").archived_at
    assert "Scout" not in say("definitions list")
    assert "Scout" in say("definitions list --include-archived --state disabled --origin custom")
    assert after("unarchive").archived_at is None


def test_forking_a_template_and_deleting_the_draft(ac, say):
    listed = ac.json("agentic definitions list --origin platform --kind agent")["items"]
    [template] = [row for row in listed if row["name"] == "Outreach assistant"]
    say("definitions get", template["id"], exit_code=3)

    assert "Outreach assistant" in say("definitions fork", template["id"])
    say("definitions delete", Definition.objects.get(source_definition_id=template["id"]).id)

    assert [row.kind for row in Definition.objects.all()] == ["skill"]


def test_a_built_in_definition_is_listed_once_and_its_template_can_still_be_found(ac):
    built_in = installed(TEMPLATES["company.search"])

    def ids(options=""):
        listed = ac.json(f"agentic definitions list --kind workflow {options}")["items"]
        return [row["id"] for row in listed if row["name"] == built_in.name]

    assert (ids(), ids("--origin platform")) == ([str(built_in.id)], [str(built_in.source_definition_id)])


def test_a_run_from_its_start_through_approval_to_its_cost(ac, say, agent, model, smtp):
    model.script = in_order(
        Reply(calls=[EMAIL], input_tokens=100, output_tokens=10), Reply("Sent.", input_tokens=201, output_tokens=10)
    )
    start = ("runs start --idempotency-key once --definition", agent.id, "--input", {"to": "Ada"})
    assert agent.name in say(*start)
    assert "duplicate" in say(*start).lower()
    run = drive(Run.objects.get())
    [approval] = pending(run)

    assert "approval" in say("runs get", run.id)
    assert str(approval.id) in say("approvals list")
    assert "Hi Ada." in say("approvals get", approval.id)
    assert "approved" in say("approvals approve", approval.id)
    assert str(approval.id) in say("approvals list --status approved")
    assert drive(run).status == "succeeded"
    assert smtp.recipients == ["ada@example.com"]

    assert "0.005715" in say("runs get", run.id)
    assert str(run.id) in say("runs list --status succeeded --source api --definition", agent.id)
    assert ac.json("agentic runs list --include-result")["items"][0]["result"]["output"] == {"text": "Sent."}
    assert "gated" in say("runs spans", run.id, "--scope", "tree", "--since", run.created_at.isoformat())
    spans = ac.json("agentic runs spans", run.id)["items"]
    sent = [span for span in spans if span["name"] == "email.send"][-1]
    assert "Hi Ada." in say("runs span-detail", run.id, sent["span_id"])


def test_rejecting_and_cancelling(say, run, model):
    model.script = in_order(Reply(calls=[EMAIL]))
    [approval] = pending(drive(run))

    assert "rejected" in say("approvals reject", approval.id)
    assert "rejected" in say("approvals approve", approval.id)
    assert "cancelled" in say("runs cancel", run.id)
    assert drive(run).status == "cancelled"


def test_tools(say):
    assert "crm.create_company" in say("tools list")


def test_policies(ac, say, agent):
    condition = {"op": "ends_with", "path": "arguments.to", "value": "@rival.com"}
    create = "policies create --name Rivals --action email.send --decision require_approval --ttl 60 --definition"
    assert "Rivals" in say(create, agent.id, "--conditions", condition)
    say(create, agent.id, exit_code=5)
    assert "Rivals" in say("policies list")
    [listed] = ac.json("agentic policies list --action email.send")["items"]
    changes = {"approver_role": "admin", "forbid_self_approval": True, "except_definition_ids": [str(agent.id)]}

    say("policies patch", listed["id"], "--expected-updated-at", listed["updated_at"], "--patch", changes)

    [patched] = ac.json("agentic policies list --action email.send")["items"]
    assert patched == listed | changes | {"updated_at": patched["updated_at"]}
    assert (patched["conditions"], patched["approval_ttl_seconds"]) == (condition, 60)
    say("policies delete", listed["id"])
    assert not Rule.objects.filter(name="Rivals").exists()


def test_limits(say, agent):
    assert "2000" in (shown := say("limits get"))
    assert "2000.0" not in shown
    say("limits set --value-cents 0")
    assert "daily cost cap" in say("runs start --definition", agent.id, exit_code=1)
    say("limits clear")
    assert not Limit.objects.exists()
    assert "queued" in say("runs start --definition", agent.id)


def test_an_api_token_in_a_written_configuration(ac, api, admin):
    secret = api.post("/tokens", json={"name": "CI"}).json()["token"]
    local = {"api_url": ac.url, "access_token": secret}
    ac.config_file.write_text(json.dumps({"active": "local", "environments": {"local": local}}))

    assert ac.json("whoami").items() >= {"email": admin.user.email, "can_decide": False}.items()


def test_an_error_keeps_its_code(ac, admin):
    ac.login(factories.member(admin, "viewer").user.email)

    assert ac.json("agentic limits clear", exit_code=4)["context"]["code"] == "forbidden"
