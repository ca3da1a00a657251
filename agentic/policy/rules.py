"""Admins' changes to rules. Each applies from the next checkpoint of every run."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from agentic.accounts.audit import audit
from agentic.accounts.editing import require_fresh, save_valid
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.conditions import Condition, condition_issues
from agentic.contracts.limits import CONDITION_BYTES
from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.schemas import Paths, Schema, allows_path, declared_paths
from agentic.contracts.values import require_storable
from agentic.policy.live import patterns_for
from agentic.policy.models import Decision, Rule
from agentic.policy.principal import RUN_START
from agentic.tools.registry import TOOLS, advice_if_remote

SENDS: Condition = {"op": "eq", "path": "effect", "value": "send"}
# Layers above this one check the fields that name their rows.
MORE_CHECKS: list[Callable[[dict[str, Any]], Iterable[Issue]]] = []


def known_actions() -> list[str]:
    return sorted({pattern for action in (RUN_START, *TOOLS) for pattern in patterns_for(action)})


def paths_for(pattern: str) -> Paths:
    """The declared paths that a rule on this action can test."""
    paths: Paths = {"effect": "string"}
    for schema in _argument_schemas(pattern):
        paths |= declared_paths(schema, "arguments")
    return paths


def _argument_schemas(pattern: str) -> list[Schema]:
    return [tool.contract.input_schema for name, tool in TOOLS.items() if pattern in patterns_for(name)]


def create_default_rules(actor: Member) -> None:
    """The rule names no tool, so that a send tool installed later is gated from its first call."""
    create_rule(actor, name="Approve every send", action="*", decision=Decision.REQUIRE_APPROVAL, conditions=SENDS)


@transaction.atomic
def create_rule(actor: Member, **fields: Any) -> Rule:
    actor.require(Role.ADMIN, "change rules")
    return _save(actor, Rule(organization_id=actor.organization_id), fields, "rule.created")


@transaction.atomic
def update_rule(actor: Member, rule_id: UUID, expected_updated_at: str, **fields: Any) -> Rule:
    actor.require(Role.ADMIN, "change rules")
    rule = find(Rule.objects.select_for_update(), rule_id)
    require_fresh(rule, expected_updated_at)
    if fields.get("decision", rule.decision) != Decision.REQUIRE_APPROVAL:
        rule.approval_ttl_seconds = None
    return _save(actor, rule, fields, "rule.updated")


@transaction.atomic
def delete_rule(actor: Member, rule_id: UUID) -> None:
    actor.require(Role.ADMIN, "change rules")
    rule = find(Rule.objects, rule_id)
    audit(actor, "rule.deleted", rule, covered=rule.action, decision=rule.decision)
    rule.delete()


def _save(actor: Member, rule: Rule, fields: dict[str, Any], audited_as: str) -> Rule:
    for name, value in fields.items():
        setattr(rule, name, value)
    if rule.conditions == {}:
        rule.conditions = None
    require_storable(rule.conditions, "conditions", CONDITION_BYTES)
    # A rule whose tool was uninstalled can still be switched off or renamed.
    if "action" in fields and rule.action not in (known := known_actions()):
        advice = advice_if_remote(rule.action) or f"Choose one of {', '.join(known)}."
        issue = Issue("unknown_action", "action", f"No such action. {advice}")
        raise Refusal(Reason.UNKNOWN_ACTION, str(issue), [issue])
    refuse_issues(list(_issues(rule, fields)))
    save_valid(rule)
    audit(actor, audited_as, rule, fields=fields)
    return rule


def _issues(rule: Rule, fields: dict[str, Any]) -> Iterator[Issue]:
    if rule.conditions is not None and fields.keys() & {"conditions", "action"}:
        yield from condition_issues(rule.conditions, "conditions", partial(_leaf_issues, rule.action))
    if rule.approval_ttl_seconds is not None and rule.decision != Decision.REQUIRE_APPROVAL:
        yield Issue("invalid_value", "approval_ttl_seconds", "Only a rule that requires approval takes this.")
    for check in MORE_CHECKS:
        yield from check(fields)


def _leaf_issues(pattern: str, leaf: Condition, at: str) -> Iterator[Issue]:
    """A misspelt path or a capital letter in an address would make a rule mean something else, silently."""
    start, *rest = leaf["path"].split(".")
    if leaf["path"] != "effect" and start != "arguments":
        yield Issue("invalid_path", at, "A rule's path is `effect`, or starts with `arguments.`.")
    elif start == "arguments" and pattern not in patterns_for(RUN_START):
        schemas = _argument_schemas(pattern)
        if not any(allows_path(schema, rest) for schema in schemas):
            yield Issue("invalid_path", at, f"{pattern} has no argument {'.'.join(rest)}.")
    values = leaf.get("value")
    for value in values if isinstance(values, list) else [values]:
        if isinstance(value, str) and "@" in value and " " not in value and value != value.lower():
            yield Issue("invalid_value", at, f"Addresses are compared in lower case. Write {value.lower()}.")
