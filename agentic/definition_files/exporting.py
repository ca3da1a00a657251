"""Rows as the entries that would make them."""

from typing import Any
from uuid import UUID

from agentic.accounts.models import Member, Role
from agentic.contracts.yaml_text import to_yaml_document
from agentic.definition_files.entries import DefinitionEntry, FileEntry, RuleEntry, TriggerEntry
from agentic.definition_files.names import Names
from agentic.definition_files.secrets import without_secrets
from agentic.definitions.models import Definition, State
from agentic.policy.models import Rule
from agentic.policy.rules import known_actions
from agentic.triggers.models import Kind, Trigger


def export(actor: Member) -> str:
    """What is published, and the drafts of what never was. Built-in definitions come only if they differ."""
    actor.require(Role.ADMIN, "export definitions")
    names = Names()
    # A rule for a deleted draft, or for a tool that is gone, covers nothing, and could not be made anywhere else.
    actions = set(known_actions())
    rules = [
        rule
        for rule in Rule.objects.order_by("name")
        if rule.action in actions and (not rule.definition_id or str(rule.definition_id) in names.rows)
    ]
    triggers = list(Trigger.objects.filter(owner=None).order_by("name"))
    needed: set[UUID | None] = {trigger.target_definition_id for trigger in triggers}
    needed.update(key for rule in rules for key in (rule.definition_id, *rule.except_definition_ids))
    definitions = _with_parts([row for row in names.rows.values() if not row.archived_at or row.id in needed], names)
    for row in definitions:
        names.find(names.name_of(row.id), at="")  # It refuses a name that two have.
    sections: dict[str, list[Any]] = {
        "definitions": [definition_entry(row, names) for row in definitions if not _is_as_installed(row)],
        "rules": [rule_entry(rule, names) for rule in rules],
        "triggers": [trigger_entry(trigger, names) for trigger in triggers],
    }
    written = {section: list(map(exported, entries)) for section, entries in sections.items() if entries}
    return to_yaml_document({"format": 1, **written})


def _is_as_installed(row: Definition) -> bool:
    return row.platform_managed and row.state == State.ACTIVE


def _with_parts(definitions: list[Definition], names: Names) -> list[Definition]:
    """A disabled definition may refer to an archived one."""
    seen = {row.id for row in definitions}
    for row in definitions:
        definitions += [names.rows[str(key)] for key in row.referenced_ids if key not in seen]
        seen.update(row.referenced_ids)
    return sorted(definitions, key=lambda row: names.name_of(row.id))


def exported(entry: FileEntry) -> dict[str, Any]:
    return without_secrets(entry.written())


def state_of(row: Definition) -> Any:
    return "archived" if row.archived_at else row.state


def definition_entry(row: Definition, names: Names, *, draft: bool = False) -> DefinitionEntry:
    config = names.with_names(row.draft_config if draft or row.published_config is None else row.published_config)
    fields = {"name": names.name_of(row.id), "kind": row.kind, "state": state_of(row), "config": config}
    return DefinitionEntry.model_validate(fields)


def rule_entry(rule: Rule, names: Names) -> RuleEntry:
    named = {
        "definition": names.name_of(str(rule.definition_id)) if str(rule.definition_id) in names.rows else None,
        "except_definitions": [names.name_of(key) for key in rule.except_definition_ids if str(key) in names.rows],
    }
    return RuleEntry.model_validate(_fields(rule, RuleEntry) | named)


def trigger_entry(trigger: Trigger, names: Names) -> TriggerEntry:
    fields = _fields(trigger, TriggerEntry) | {"definition": names.name_of(trigger.target_definition_id)}
    return TriggerEntry.model_validate(fields | ({"event_type": ""} if trigger.kind == Kind.SCHEDULE else {}))


def _fields(row: Rule | Trigger, shape: type[FileEntry]) -> dict[str, Any]:
    return {name: value for name, value in vars(row).items() if name in shape.model_fields}
