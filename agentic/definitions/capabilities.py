"""The capability registry: what each stable id resolves to in this tenant, and whether a person may start it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any
from uuid import UUID

from agentic.accounts.models import Member
from agentic.accounts.tenancy import current_tenant
from agentic.contracts.refusals import Issue, Reason, Refusal
from agentic.definitions.catalog import Catalog, Entry, tools_in
from agentic.definitions.declared import CAPABILITIES, Capability
from agentic.definitions.models import Definition
from agentic.definitions.workflow.rewriting import rewrite_children, with_key
from agentic.policy.principal import RUN_START, has_right


class Unavailable(StrEnum):
    NOT_INSTALLED = auto()
    INACTIVE_EXECUTOR = auto()
    INVALID_BINDING = auto()
    UNAUTHORIZED = auto()


EXPLANATIONS = {
    Unavailable.NOT_INSTALLED: "It is not installed in this organization. An operator must run the release command.",
    Unavailable.INACTIVE_EXECUTOR: "Its workflow is disabled. An admin can enable it.",
    Unavailable.INVALID_BINDING: "Its edited workflow no longer fits its contract. An admin can restore it.",
    Unavailable.UNAUTHORIZED: "Your role lacks a right that it needs.",
}


@dataclass(frozen=True)
class Binding:
    """A capability as one member finds it. `reason` is None if they may start it."""

    capability: Capability
    definition_id: UUID
    required_scopes: list[str]
    reason: Unavailable | None

    def require_available(self) -> None:
        if self.reason:
            code = Reason.CAPABILITY_UNAUTHORIZED if self.reason == Unavailable.UNAUTHORIZED else None
            message = f"{self.capability.id} is unavailable. {EXPLANATIONS[self.reason]}"
            raise Refusal(code or Reason.CAPABILITY_UNAVAILABLE, message)


def bindings(actor: Member, capabilities: Iterable[Capability] | None = None) -> list[Binding]:
    wanted = {
        found.template.installed_id(actor.organization_id): found for found in capabilities or CAPABILITIES.values()
    }
    catalog = Catalog(*map(Entry.published, Definition.objects.filter(pk__in=wanted).defer("draft_config")))
    return [_binding(actor, capability, definition_id, catalog) for definition_id, capability in wanted.items()]


def binding(actor: Member, capability_id: str) -> Binding:
    if capability_id not in CAPABILITIES:
        known = ", ".join(CAPABILITIES) or "none"
        raise Refusal(Reason.CAPABILITY_NOT_FOUND, f"There is no such capability. The ids are: {known}.")
    return bindings(actor, [CAPABILITIES[capability_id]])[0]


def _binding(actor: Member, capability: Capability, definition_id: UUID, catalog: Catalog) -> Binding:
    if definition_id not in catalog:
        return Binding(capability, definition_id, [RUN_START], Unavailable.NOT_INSTALLED)
    tree = catalog.reachable_from(definition_id)
    scopes = [RUN_START, *sorted(tools_in(tree))]
    faults = {
        Unavailable.INACTIVE_EXECUTOR: not all(entry.active for entry in tree),
        Unavailable.INVALID_BINDING: any(contract_issues(tree[0])),
        Unavailable.UNAUTHORIZED: not all(has_right(actor.role, scope) for scope in scopes),
    }
    return Binding(capability, definition_id, scopes, next((fault for fault in faults if faults[fault]), None))


def contract_issues(entry: Entry) -> Iterator[Issue]:
    if capability := CAPABILITIES.get(entry.capability_id or ""):
        for name, schema in capability.schemas.items():
            if entry.source.get(name) != schema:
                message = f"Callers of {capability.id} rely on this schema. To change it, fork the template."
                yield Issue("capability_contract", name, message)


def with_capabilities_resolved(config: dict[str, Any]) -> dict[str, Any]:
    """A node may name a capability. That always means the one installed workflow, so it is stored by that id."""

    def resolved(node: dict[str, Any], at: str) -> dict[str, Any]:
        if "definition_id" in node or not (named := CAPABILITIES.get(str(node.get("capability_id")))):
            return node
        return with_key(node, "capability_id", "definition_id", str(named.template.installed_id(current_tenant())))

    return rewrite_children(config, resolved)
