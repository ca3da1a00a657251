import re
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentic.accounts.editing import write_token
from agentic.accounts.models import AuditEntry
from agentic.accounts.tenancy import tenant
from agentic.contracts.refusals import Refusal
from agentic.definition_files.applying import apply
from agentic.definition_files.exporting import export
from agentic.definitions import authoring
from agentic.definitions.declared import TEMPLATES
from agentic.definitions.installing import installed
from agentic.definitions.models import Definition
from agentic.policy.models import Rule
from agentic.triggers.models import Trigger
from agentic.triggers.webhooks import create_webhook
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support.driving import drive
from tests.support.scripts import DONE, say

MANUAL = (Path(__file__).parents[2] / "docs" / "files.md").read_text()
DIGEST = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]


def applied(actor, text=DIGEST, publish=True, **options):
    with tenant(actor.organization_id):
        return [str(change) for change in apply(actor, {"a.yaml": text}, publish=publish, **options)]


def exported(actor):
    with tenant(actor.organization_id):
        return export(actor)


def edit_draft(admin, name, **patch):
    row = Definition.objects.get(name=name)
    return authoring.save_draft(admin, row.id, write_token(row), patch)


def test_an_export_runs_the_same_in_an_empty_organization(admin, stranger, model, smtp):
    applied(admin)
    text = exported(admin)
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}", text)
    applied(stranger, text)
    assert exported(stranger) == text

    prompts = say(model, DONE, DONE)
    for actor in admin, stranger:
        with tenant(actor.organization_id):
            assert drive(make.start(actor, Definition.objects.get(name="Weekly digest"))).status == "succeeded"
            assert Trigger.objects.get().next_fire_at
    assert prompts[0].body == prompts[1].body
    assert len(smtp.messages) == 2  # The rule's exception came along, or each would wait for a person.


def test_every_state_and_an_edited_built_in_come_along(admin, stranger):
    part = make.agent(admin, name="Old part")
    old = make.workflow(admin, {"type": "agent", "id": "a", "definition_id": str(part.id)}, name="Old")
    authoring.disable(admin, old.id)
    authoring.archive(admin, part.id)
    authoring.archive(admin, make.agent(admin, name="Forgotten").id)
    authoring.create(admin, "workflow", "Half done", {"root": 7})
    deleted = authoring.create(admin, "agent", "Deleted", {})
    make.rule(admin, "*", "deny", definition_id=deleted.id)
    authoring.delete_draft(admin, deleted.id)
    built_in = installed(TEMPLATES["mail.sequence"])
    drafter = edit_draft(admin, "Email drafter", instructions="Be brief.")
    authoring.publish(admin, drafter.id, write_token(drafter))
    create_webhook(admin, "Leads", "form", "webhook.lead")
    make.trigger(admin, built_in, event_type="webhook.lead", input_config={"company": "A", "email": "a@example.com"})

    text = exported(admin)
    said = applied(stranger, text)
    assert "It is left disabled" in said[-1]
    assert exported(stranger) == text.replace("    enabled: true\n", "")
    assert ("builtin:mail.drafter" in text, "Forgotten" in text, "deny" in text) == (True, False, False)


def test_a_built_in_that_is_switched_off_stays_off(admin, stranger):
    authoring.disable(admin, installed(TEMPLATES["mail.sequence"]).id)
    applied(stranger, exported(admin))
    with tenant(stranger.organization_id):
        copy = installed(TEMPLATES["mail.sequence"])
    assert (copy.state, copy.platform_managed) == ("disabled", True)


def test_the_second_time_nothing_changes(admin):
    applied(admin)
    edit_draft(admin, "Digest writer", instructions="Not yet published.")
    audited = AuditEntry.objects.count()
    assert applied(admin) == applied(admin, exported(admin)) == applied(admin, publish=False) == []
    assert AuditEntry.objects.count() == audited


def test_a_name_that_only_looks_the_same_makes_no_second_entry(admin):
    applied(admin, DIGEST.replace("House style", "Café style"))
    applied(admin, DIGEST.replace("House style", "Cafe\u0301\xa0style").replace("every send", "every\xa0send"))
    assert (Definition.objects.count(), Rule.objects.count()) == (3, 1)


def test_without_publishing_what_runs_stays_as_it_was(admin):
    said = applied(admin, publish=False)
    assert said[-1] == "Trigger “Monday morning”: unchanged. It is applied once its definition is published."
    assert ({row.state for row in Definition.objects.all()}, Trigger.objects.count()) == ({"draft"}, 0)
    applied(admin)
    applied(admin, DIGEST.replace("Sum up", "List"), publish=False)
    writer = Definition.objects.get(name="Digest writer")
    assert [config["instructions"][:4] for config in (writer.published_config, writer.draft_config)] == ["Sum ", "List"]


def test_a_child_and_its_caller_change_in_one_step(admin):
    applied(admin)
    ids = set(Definition.objects.values_list("id"))
    schema = "      output_schema: {type: object, properties: {digest: {type: string}}}\n      tool_ids:"
    changed = DIGEST.replace("      tool_ids:", schema)
    with pytest.raises(Refusal, match=r"a\.yaml:\d+: config: This would break “Weekly digest”"):
        applied(admin, changed)
    assert len(applied(admin, changed.replace("write.text", "write.digest"))) == 2
    assert set(Definition.objects.values_list("id")) == ids


def test_the_queries_for_each_new_definition(admin):
    def queries(prefix, count):
        agents = (f"{{name: {prefix}{n}, kind: agent, config: {{instructions: Help.}}}}" for n in range(count))
        with CaptureQueriesContext(connection) as made:
            applied(admin, f"definitions: [{', '.join(agents)}]")
        return sum("SAVEPOINT" not in query["sql"] for query in made)

    assert queries("many", 6) - queries("one", 1) == 5 * 4  # It is stored and published, and both are audited.


def test_someones_unpublished_edit_is_not_lost(admin):
    applied(admin)
    edit_draft(admin, "Digest writer", instructions="Mine.")
    with pytest.raises(Refusal, match=r"a\.yaml:6: Its draft has edits"):
        applied(admin, DIGEST.replace("Sum up", "List"))
    assert applied(admin, DIGEST.replace("Sum up", "List"), overwrite_drafts=True) == [
        "Definition “Digest writer”: updated."
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[House style]",
            "[House stile]",
            "a.yaml:12: config.skills.0: No definition is called “House stile”. Did you",
        ),
        ("[crm.search]", "[crm.serch]", "a.yaml:11: config.tool_ids.0: There is no tool 'crm.serch'"),
        ("write.text", "write.txt", "a.yaml:24: config.root.steps.1.arguments.body"),
        ("definition: Digest writer", "definition: House style", "a.yaml:20: config.root.steps.0.definition: “House"),
        ("    kind: agent", "    kind: agent\n    state: disabled", "a.yaml:6: This is used by “Weekly digest”"),
        ("    decision:", "    decison:", "a.yaml:28: rules.0.decison: Unknown field"),
        ("0 9 * * 1", "0 25 * * 1", "a.yaml:34: cron:"),
        ('action: "*"', "action: *", "a.yaml:27:"),
        ("name: Digest writer", "name: House style", "a.yaml:6: name: a.yaml:2 has this too."),
        ("definitions:\n", "format: 2\ndefinitions:\n", "a.yaml:1: format:"),
    ],
)
def test_a_fault_gives_its_line_and_nothing_is_applied(admin, old, new, message):
    audited = AuditEntry.objects.count()
    with pytest.raises(Refusal, match=re.escape(message)):
        applied(admin, DIGEST.replace(old, new, 1))
    assert (Definition.objects.count(), Rule.objects.get().except_definition_ids) == (0, [])
    assert AuditEntry.objects.count() == audited


def test_a_secret_stays_out_and_is_never_written_over(admin, stranger):
    schema = {"type": "object", "properties": {"api_key": {"type": "string"}}}
    make.trigger(admin, make.agent(admin, input_schema=schema), input_config={"api_key": "hunter2"})
    text = exported(admin)
    assert "hunter2" not in text
    assert applied(admin, text) == []
    with pytest.raises(Refusal, match=r"input_config\.api_key: The export left a secret out"):
        applied(stranger, text)


def test_a_secret_inside_a_text_is_not_written_over_either(admin, monkeypatch):
    monkeypatch.setattr("agentic.definition_files.secrets.deployment_secrets", lambda: ("sk-0123456789abcdef",))
    make.agent(admin, instructions="Quote sk-0123456789abcdef, and write [redacted] for names.")
    text = exported(admin)
    assert ("sk-0123" in text, applied(admin, text)) == (False, [])
    with pytest.raises(Refusal, match=r"config\.instructions: The export left a secret out"):
        applied(admin, text.replace("for names", "for people"))


def test_two_of_one_name_are_refused(admin):
    for _ in range(2):
        make.agent(admin, name="Twin")
    with pytest.raises(Refusal, match="2 definitions are called “Twin”"):
        export(admin)


def test_the_command(admin, tmp_path):
    def run(*arguments):
        call_command("definitions", *arguments, "--org", admin.organization.name, stdout=(out := StringIO()))
        return out.getvalue()

    definitions, _, rest = DIGEST.partition("rules:")
    (tmp_path / "a.yml").write_text(f"rules:{rest}", encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "b.yaml").write_text(definitions)
    assert "+cron: 0 9 * * 1" in run("diff", tmp_path)
    with pytest.raises(CommandError, match="differs"):
        run("diff", tmp_path, "--exit-code")
    assert "Trigger “Monday morning”: created." in run("apply", tmp_path, "--publish")
    assert run("diff", tmp_path, "--exit-code") == "No changes.\n"
    assert run("export") == exported(admin)
    (tmp_path / "b.yaml").write_bytes(b"\n# caf\xe9")
    with pytest.raises(CommandError, match=r"b\.yaml:2: This is not UTF-8"):
        run("apply", tmp_path)
    make.member(admin, "admin")
    with pytest.raises(CommandError, match="choose with --admin"):
        run("apply", tmp_path)


def test_the_api(api):
    def post(verb, text=DIGEST, **options):
        return api.post(f"/definition-files/{verb}", json={"files": {"a.yaml": text}, **options}).json()

    assert post("diff") == post("apply", publish=True) != post("diff") == {"items": []}
    assert post("diff", api.get("/definition-files").text) == {"items": []}
    assert [issue["path"] for issue in post("apply", "rules:\n  - 7")["context"]["issues"]] == ["a.yaml:2"]


def test_the_console_reviews_before_it_applies(admin):
    visitor, file = Visitor(admin), BytesIO(DIGEST.replace("crm.search", "crm.serch").encode())
    file.name = "a.yaml"
    refused = visitor.press("/admin/files/", "Review", file=file, publish="on")
    assert "Line 11: config.tool_ids.0" in refused.beside("text")
    review = visitor.press(refused, "Review", text=DIGEST)
    assert ("Definition “Weekly digest”: created." in review.text, Definition.objects.count()) == (True, 0)
    for edit in {"text": DIGEST.replace("Sum up", "List")}, {"overwrite_drafts": "on"}:
        review = visitor.press(review, "Apply", **edit)
        assert ("Nothing was applied" in review.text, Definition.objects.count()) == (True, 0)
    visitor.press(review, "Apply")
    assert Definition.objects.filter(state="active").count() == 3
    assert visitor.post("/admin/files/export/").text == exported(admin)
