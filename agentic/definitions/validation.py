"""Decides whether a configuration may be published. Issues forbid it; warnings do not."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from uuid import UUID

from django.conf import settings
from pydantic import ValidationError

from agentic.context.sources import SOURCES
from agentic.contracts.refusals import Issue, Refusal, describe, issues_of
from agentic.contracts.schemas import schema_issues
from agentic.definitions.capabilities import contract_issues
from agentic.definitions.catalog import Catalog, Entry
from agentic.definitions.models import Definition, Kind, State
from agentic.definitions.snapshot import Snapshot
from agentic.definitions.workflow.data_flow import data_flow_issues
from agentic.definitions.workflow.structure import structure_issues
from agentic.definitions.workflow.warnings import workflow_warnings
from agentic.observability.pricing import has_price, no_price_message
from agentic.tools.registry import TOOLS, advice_if_remote

# Layers above this one that depend on definitions add their own.
MORE_WARNINGS: list[Callable[[Entry], Iterable[Issue]]] = []


@dataclass(frozen=True)
class Validation:
    issues: Sequence[Issue]
    warnings: Sequence[Issue] = ()

    @property
    def ok(self) -> bool:
        return not self.issues


def draft_of(definition: Definition) -> Entry:
    return replace(Entry.published(definition), source=definition.draft_config, active=True)


def validate_draft(definition: Definition) -> Validation:
    return validate(draft_of(definition))


def validate(entry: Entry, *, alone: bool = False, parts: Sequence[Entry] = ()) -> Validation:
    """`alone` leaves out what publishing would do to the definitions that refer to this one.

    `parts` are drafts that count as published, since they would be published with it.
    """
    if misshapen := _shape_issues(entry):
        return Validation(misshapen)
    coming = {part.id for part in parts}
    referrers = [] if alone else [referrer for referrer in _all_referrers(entry) if referrer.id not in coming]
    catalog = Catalog(entry, *parts, *referrers)
    issues = _issues(entry, catalog) or list(_regressions(referrers, catalog))
    return Validation(issues, [] if issues else list(_warnings(entry, catalog)))


def issues_together(definitions: Sequence[Definition]) -> dict[UUID, Sequence[Issue]]:
    """The issues of each draft that has any, were all of them published at once."""
    drafts = [draft_of(definition) for definition in definitions]
    misshapen: dict[UUID, Sequence[Issue]] = {draft.id: found for draft in drafts if (found := _shape_issues(draft))}
    if misshapen:
        return misshapen
    referrers = _all_referrers(*drafts)
    catalog = Catalog(*drafts, *referrers)
    caused: dict[UUID, list[Issue]] = defaultdict(list)
    for referrer in referrers:
        for issue in _regressions([referrer], catalog):
            for part in catalog.reachable_from(referrer.id):
                caused[part.id].append(issue)
    return {draft.id: found for draft in drafts if (found := _issues(draft, catalog) or caused[draft.id])}


def _shape_issues(entry: Entry) -> Sequence[Issue]:
    try:
        entry.config  # noqa: B018
    except ValidationError as error:
        return list(issues_of(error))
    return []


def _all_referrers(*entries: Entry) -> list[Entry]:
    found: list[Entry] = []
    level = list(entries)
    while level:
        active = Definition.objects.filter(state=State.ACTIVE).exclude(pk__in=[e.id for e in (*entries, *found)])
        level = [Entry.published(row) for row in active.filter(referenced_ids__overlap=[e.id for e in level])]
        found += level
    return found


def _regressions(referrers: list[Entry], catalog: Catalog) -> Iterator[Issue]:
    """Faults that this change would cause in others. Those that they have already are not its doing."""
    for referrer in referrers:
        if issues := _issues(referrer, catalog):
            before = _issues(referrer, Catalog(referrer))
            if new := [issue for issue in issues if issue not in before]:
                yield Issue("referrer_regression", "", f"This would break “{referrer.name}”. {describe(new)}")


def _issues(entry: Entry, catalog: Catalog) -> list[Issue]:
    issues = [*_tool_issues(entry), *_reference_issues(entry, catalog), *contract_issues(entry)]
    if entry.kind == Kind.SKILL:
        return issues
    for name in ("input_schema", "output_schema"):
        if (schema := getattr(entry.config, name)) is not None:
            issues += schema_issues(schema, name)
    if entry.kind == Kind.AGENT and not (entry.config.model or settings.MODEL):
        issues.append(Issue("missing_model", "model", "Name a model, or set AGENCYCORE_MODEL for the deployment."))
    if entry.kind == Kind.AGENT and entry.config.context:
        issues += [
            Issue("unknown_source", "context.sources", f"There is no source {name[:100]!r}. Use {', '.join(SOURCES)}.")
            for name in entry.config.context.sources
            if name not in SOURCES
        ]
    if entry.kind == Kind.WORKFLOW:
        issues += structure_issues(entry, catalog)
        issues = issues or list(data_flow_issues(entry.config, catalog))
    if not issues:
        try:
            Snapshot.freeze(catalog, entry.id)
        except Refusal as refusal:
            issues.append(Issue(refusal.reason, "", refusal.message))
    return issues


def _tool_issues(entry: Entry) -> Iterator[Issue]:
    for path, name in entry.config.tools():
        if name not in TOOLS:
            close = get_close_matches(name[:100], TOOLS, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Choose one from the list of tools."
            yield Issue("unknown_tool", path, f"There is no tool {name[:100]!r}. {advice_if_remote(name) or hint}")


def _reference_issues(entry: Entry, catalog: Catalog) -> Iterator[Issue]:
    for path, target_id, kind in entry.config.references():
        target = catalog.get(target_id)
        if target is None and (draft := Definition.objects.filter(pk=target_id).only("name").first()):
            yield Issue("unknown_reference", path, f"“{draft.name}” is still a draft. Publish it first.")
        elif target is None:
            hint = "If it is a template, fork it."
            yield Issue("unknown_reference", path, f"This organization has no published {kind} with that id. {hint}")
        elif target.kind != kind:
            yield Issue(
                "wrong_kind",
                path,
                f"“{target.name}” is of the kind {target.kind}. Choose one of kind {kind}.",
            )
        elif not target.active:
            yield Issue("disabled_reference", path, f"“{target.name}” is disabled. Enable it first.")


def _warnings(entry: Entry, catalog: Catalog) -> Iterator[Issue]:
    for warn in MORE_WARNINGS:
        yield from warn(entry)
    if entry.kind == Kind.WORKFLOW:
        yield from workflow_warnings(entry.config)
    if entry.kind != Kind.AGENT:
        return
    if not has_price(model := entry.config.model or settings.MODEL):
        yield Issue("unpriced_model", "model", no_price_message(model))
    for path, skill_id, _ in entry.config.references():
        skill = catalog[skill_id]
        if lacking := [name for name in skill.config.tool_ids if name not in entry.config.tool_ids]:
            message = f"“{skill.name}” teaches {', '.join(lacking)}, which this agent does not have."
            yield Issue("skill_without_tool", path, message)
