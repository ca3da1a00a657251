"""Files onto an organization: all of their entries, or none. Nothing that they do not name is touched."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from agentic.accounts.editing import lock_organization, write_token
from agentic.accounts.models import Member, Role
from agentic.contracts.refusals import Reason, Refusal, refuse_issues
from agentic.definition_files.changes import Change
from agentic.definition_files.definitions import apply_definitions
from agentic.definition_files.entries import RuleEntry, TriggerEntry, comparable
from agentic.definition_files.exporting import exported, rule_entry, trigger_entry
from agentic.definition_files.names import Names
from agentic.definition_files.reading import read_files
from agentic.definition_files.secrets import gaps_in
from agentic.definitions.catalog import Entry
from agentic.policy.models import Rule
from agentic.policy.rules import create_rule, update_rule
from agentic.triggers import authoring as triggers
from agentic.triggers.models import Kind, Trigger
from agentic.triggers.validation import tools_of


def apply(
    actor: Member, files: Mapping[str, str], *, publish: bool, overwrite_drafts: bool = False, dry_run: bool = False
) -> list[Change]:
    """`files` maps each file's name to its text. A `dry_run` does all of it, and then takes it back."""
    actor.require(Role.ADMIN, "apply definitions")
    entries = read_files(files)
    with transaction.atomic():
        lock_organization()
        names = Names()
        definitions = [placed for placed in entries if placed.entry.section == "definitions"]
        changes = list(apply_definitions(actor, definitions, names, publish=publish, overwrite_drafts=overwrite_drafts))
        unpublished = {comparable(change.name) for change in changes if change.note}
        rules, listening = _by_name(Rule.objects.all()), _by_name(Trigger.objects.all())
        for placed in entries:
            with placed.place.blamed():
                match entry := placed.entry:
                    case RuleEntry():
                        changes.append(_apply_rule(actor, entry, rules.get(comparable(entry.name)), names))
                    case TriggerEntry() if comparable(entry.definition) in unpublished:
                        note = "It is applied once its definition is published."
                        changes.append(Change(entry.section, entry.name, "unchanged", [], note))
                    case TriggerEntry():
                        changes.append(_apply_trigger(actor, entry, listening.get(comparable(entry.name)), names))
        transaction.set_rollback(dry_run)
    return [change for change in changes if change.action != "unchanged" or change.note]


def _by_name(rows: Iterable[Any]) -> dict[str, Any]:
    return {comparable(row.name): row for row in rows}


def _differs(entry: Any, stored: Any) -> bool:
    if stored and entry.written() in (stored.written(), exported(stored)):
        return False
    refuse_issues(list(gaps_in(entry.written())))
    return True


def _apply_rule(actor: Member, entry: RuleEntry, rule: Rule | None, names: Names) -> Change:
    fields = entry.model_dump(exclude={"definition", "except_definitions"})
    fields["definition_id"] = entry.definition and names.id_of(entry.definition, "definition")
    fields["except_definition_ids"] = [names.id_of(name, "except_definitions") for name in entry.except_definitions]
    before = rule_entry(rule, names) if rule else None
    if _differs(entry.model_copy(update={"conditions": entry.conditions or None}), before) and rule:
        rule = update_rule(actor, rule.id, write_token(rule), **fields)
    return Change.between(before, rule_entry(rule or create_rule(actor, **fields), names))


def _apply_trigger(actor: Member, entry: TriggerEntry, trigger: Trigger | None, names: Names) -> Change:
    target = names.rows[str(names.id_of(entry.definition, "definition"))]
    before = trigger_entry(trigger, names) if trigger else None
    wanted = entry.model_copy(
        update={
            "enabled": bool(trigger and trigger.enabled),
            "cron": " ".join(entry.cron.split()),
            "conditions": entry.conditions or None,
            "scopes": tools_of(Entry.published(target))
            if entry.scopes is None and target.published_at
            else entry.scopes,
        }
    )
    fields = wanted.model_dump(exclude={"definition", "enabled"})
    fields |= {"kind": Kind.SCHEDULE if entry.cron else Kind.EVENT, "target_definition_id": target.id}
    if _differs(wanted, before) and trigger:
        trigger = triggers.update_trigger(actor, trigger.id, write_token(trigger), **fields)
    trigger, note = trigger or triggers.create_trigger(actor, **fields), ""
    try:
        trigger = (triggers.enable_trigger if entry.enabled else triggers.disable_trigger)(actor, trigger.id)
    except Refusal as refusal:
        # A webhook holds a secret, so it is in no file, and its trigger may have to wait for it.
        if refusal.reason not in (Reason.WRONG_STATE, Reason.NOT_RUNNABLE):
            raise
        note = f"It is left disabled. {refusal.message}"
    return Change.between(before, trigger_entry(trigger, names), note)
