"""Brings definitions into line with their entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from agentic.accounts.models import Member
from agentic.contracts.refusals import Refusal, refuse_issues
from agentic.definition_files.changes import Change
from agentic.definition_files.entries import DefinitionEntry
from agentic.definition_files.exporting import definition_entry, state_of
from agentic.definition_files.names import BUILT_IN, Names
from agentic.definition_files.reading import Place, Placed
from agentic.definition_files.secrets import gaps_in, without_secrets
from agentic.definitions import authoring
from agentic.definitions.capabilities import with_capabilities_resolved
from agentic.definitions.catalog import Entry
from agentic.definitions.models import Definition, State
from agentic.definitions.validation import issues_together, validate

FILE = "file"


@dataclass
class _Item:
    entry: DefinitionEntry
    place: Place
    row: Definition
    is_new: bool
    # Whether the entry differs from what is published, and is meant to be.
    awaits_publishing: bool = False


def apply_definitions(
    actor: Member, entries: Sequence[Placed], names: Names, *, publish: bool, overwrite_drafts: bool
) -> Iterator[Change]:
    items = [_item(placed, names) for placed in entries]  # All have an id before any refers to another.
    before = [None if item.is_new else definition_entry(item.row, names, draft=not publish) for item in items]
    for item in items:
        _write_draft(actor, item, names, overwrite_drafts)
    coming = [item for item in items if item.awaits_publishing]
    found = issues_together([item.row for item in coming])
    refuse_issues([issue for item in coming for issue in item.place.located(found.get(item.row.id, ()), "config")])
    if publish:
        _publish(actor, items, coming)
    for item, old in zip(items, before, strict=True):
        is_behind = not publish and (item.awaits_publishing or state_of(item.row) != item.entry.state)
        new = definition_entry(item.row, names, draft=not publish)
        yield Change.between(old, new, "It takes effect once it is published." if is_behind else "")


def _item(placed: Placed, names: Names) -> _Item:
    entry = placed.entry
    with placed.place.blamed():
        if row := names.find(entry.name):
            if row.kind != entry.kind:
                raise Refusal.at("kind", f"“{row}” is of the kind {row.kind}. Use another name.", "wrong_kind")
            if entry.state == "draft" and row.published_at:
                raise Refusal.at("state", "This has been published. Use active or disabled.", "wrong_state")
            return _Item(entry, placed.place, row, is_new=False)
        if entry.name.startswith(BUILT_IN):
            raise Refusal.at("name", "This deployment has no such built-in definition.", "unknown_reference")
        row = names.add(Definition(kind=entry.kind, name=entry.name, drafted_by=FILE))
        return _Item(entry, placed.place, row, is_new=True)


def _write_draft(actor: Member, item: _Item, names: Names, overwrite: bool) -> None:
    row = item.row
    with item.place.blamed("config"):
        given = {key: value for key, value in item.entry.config.items() if value is not None}
        config = with_capabilities_resolved(names.with_ids(given))
    is_published = _says(config, row.published_config)
    item.awaits_publishing = item.entry.state != "draft" and not is_published
    if item.is_new:
        with item.place.blamed():
            refuse_issues(list(gaps_in(config, "config")))
            _take_over(row, authoring.create(actor, row.kind, row.name, config, id=row.id, drafted_by=FILE))
        return
    # An export holds what is published, so applying it must leave someone's edits of the draft alone.
    if _says(config, row.draft_config) or (is_published and row.holds_work_of_others(FILE) and not overwrite):
        return
    with item.place.blamed():
        if row.holds_work_of_others(FILE) and not overwrite:
            advice = (
                "Its draft has edits that were made elsewhere and would be lost. Publish them, or overwrite drafts."
            )
            raise Refusal.at("", advice, "unpublished_edits")
        if is_published and row.published_config:
            config = row.published_config  # With its secrets.
        refuse_issues(list(gaps_in(config, "config")))
        _take_over(row, authoring.replace_draft(actor, row, config, drafted_by=FILE))


def _take_over(row: Definition, saved: Definition) -> None:
    """In place, since `Names` holds the row too."""
    vars(row).update(vars(saved))


def _says(config: dict[str, Any], stored: dict[str, Any] | None) -> bool:
    return config in (stored, without_secrets(stored))


def _publish(actor: Member, items: list[_Item], coming: list[_Item]) -> None:
    for item in items:
        if item.row.archived_at and (item.awaits_publishing or item.entry.state != "archived"):
            _take_over(item.row, authoring.unarchive(actor, item.row.id))
    for item, saved in zip(coming, authoring.publish_together(actor, [item.row.id for item in coming]), strict=True):
        _take_over(item.row, saved)

    # What is switched on needs its parts first, and what is switched off must not be needed any more.
    by_id = {item.row.id: item for item in items}
    order = TopologicalSorter({key: item.row.referenced_ids for key, item in by_id.items()}).static_order()
    parts_first = [by_id[key] for key in order if key in by_id]
    steps = [(item, authoring.enable) for item in parts_first if item.entry.state == "active"]
    stops = {"disabled": authoring.disable, "archived": authoring.archive}
    steps += [(item, stops[item.entry.state]) for item in reversed(parts_first) if item.entry.state in stops]
    for item, step in steps:
        if state_of(item.row) != item.entry.state:
            with item.place.blamed():
                _take_over(item.row, step(actor, item.row.id))

    # Published together, each counted the others as active.
    disabled = {item.row.id for item in coming if item.row.state == State.DISABLED}
    for item in coming:
        if item.row.state == State.ACTIVE and disabled.intersection(item.row.referenced_ids):
            refuse_issues(item.place.located(validate(Entry.published(item.row)).issues, "config"))
