"""Every change that an admin can make to a definition. The console and the API both call these."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization, require_fresh, save_valid, write_token
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.limits import CONFIG_BYTES
from agentic.contracts.refusals import Reason, Refusal, refuse_issues
from agentic.contracts.values import require_storable
from agentic.definitions.capabilities import with_capabilities_resolved
from agentic.definitions.catalog import Entry
from agentic.definitions.models import Definition, State
from agentic.definitions.references import drafts_needed_by
from agentic.definitions.validation import draft_of, issues_together, validate


@transaction.atomic
def create(actor: Member, kind: str, name: str, config: dict[str, Any], **fields: Any) -> Definition:
    """A new draft. It may be incomplete: only publishing needs a valid configuration."""
    actor.require(Role.ADMIN, "author definitions")
    definition = Definition(organization_id=actor.organization_id, kind=kind, name=name.strip(), **fields)
    return _save_draft(actor, definition, config, "definition.created")


@transaction.atomic
def save_draft(
    actor: Member,
    definition_id: UUID,
    expected_updated_at: str,
    patch: dict[str, Any],
    name: str | None = None,
    drafted_by: str = "",
) -> Definition:
    """Replace each named key of the draft whole. None removes the key."""
    definition = _locked(actor, definition_id)
    require_fresh(definition, expected_updated_at)
    definition.drafted_by = drafted_by
    definition.name = definition.name if name is None else name.strip()
    return _save_draft(actor, definition, {**definition.draft_config, **patch}, "definition.edited")


def replace_draft(
    actor: Member, definition: Definition, config: dict[str, Any], expected_updated_at: str | None = None, **fields: Any
) -> Definition:
    """Make this the whole draft. By default it is refused if the row has changed since `definition` was read."""
    token = write_token(definition) if expected_updated_at is None else expected_updated_at
    return save_draft(actor, definition.id, token, dict.fromkeys(definition.draft_config) | config, **fields)


@transaction.atomic
def publish(actor: Member, definition_id: UUID, expected_updated_at: str) -> Definition:
    """Make the draft what new runs use. A disabled definition stays disabled."""
    definition = _locked(actor, definition_id)
    require_fresh(definition, expected_updated_at)
    _refuse_if_archived(definition)
    refuse_issues(validate(draft_of(definition)).issues, Reason.INVALID_DEFINITION)
    return _make_published(actor, definition)


@transaction.atomic
def publish_together(actor: Member, definition_ids: Collection[UUID]) -> list[Definition]:
    """For drafts that fit one another, but not what is published of the others: a renamed field, say."""
    _take_turn(actor)
    rows = Definition.objects.in_bulk(definition_ids)
    definitions = [rows.get(key) or find(Definition.objects, key) for key in definition_ids]
    for issues in issues_together(definitions).values():
        refuse_issues(issues, Reason.INVALID_DEFINITION)
    for definition in definitions:
        _refuse_if_archived(definition)
        _make_published(actor, definition)
    return definitions


@transaction.atomic
def publish_with_parts(actor: Member, definition_id: UUID, expected_updated_at: str) -> Definition:
    """Publish the never-published drafts that it leads to, and then it. If one is refused, none is published."""
    for part in drafts_needed_by(_locked(actor, definition_id)):
        try:
            publish(actor, part.id, write_token(part))
        except Refusal as refusal:
            raise Refusal(refusal.reason, f"“{part.name}” cannot be published. {refusal.message}") from None
    return publish(actor, definition_id, expected_updated_at)


@transaction.atomic
def disable(actor: Member, definition_id: UUID) -> Definition:
    """Refuse new runs. Those under way go on. It takes no write token, since it must never answer "stale"."""
    definition = _locked(actor, definition_id)
    _refuse_if_draft(definition)
    if definition.state == State.DISABLED:
        return definition
    _deactivate(definition)
    return _save(actor, definition, "definition.disabled")


@transaction.atomic
def enable(actor: Member, definition_id: UUID) -> Definition:
    definition = _locked(actor, definition_id)
    _refuse_if_draft(definition)
    _refuse_if_archived(definition)
    if definition.state == State.ACTIVE:
        return definition
    definition.state = State.ACTIVE
    refuse_issues(validate(Entry.published(definition)).issues, Reason.INVALID_DEFINITION)
    return _save(actor, definition, "definition.enabled")


@transaction.atomic
def archive(actor: Member, definition_id: UUID) -> Definition:
    definition = _locked(actor, definition_id)
    if definition.archived_at:
        return definition
    if definition.state == State.ACTIVE:
        _deactivate(definition)
    definition.archived_at = timezone.now()
    return _save(actor, definition, "definition.archived")


@transaction.atomic
def unarchive(actor: Member, definition_id: UUID) -> Definition:
    definition = _locked(actor, definition_id)
    if not definition.archived_at:
        return definition
    definition.archived_at = None
    return _save(actor, definition, "definition.unarchived")


@transaction.atomic
def delete_draft(actor: Member, definition_id: UUID) -> None:
    definition = _locked(actor, definition_id)
    if definition.state != State.DRAFT:
        raise Refusal(Reason.WRONG_STATE, "Only a draft can be deleted. Archive this instead.")
    audit(actor, "definition.deleted", definition)
    definition.delete()


def _make_published(actor: Member, definition: Definition) -> Definition:
    definition.published_config = definition.draft_config
    definition.referenced_ids = draft_of(definition).referenced_ids
    definition.published_at = timezone.now()
    if definition.state == State.DRAFT:
        definition.state = State.ACTIVE
    return _save(actor, definition, "definition.published")


def _take_turn(actor: Member) -> None:
    actor.require(Role.ADMIN, "author definitions")
    lock_organization()  # Each change is checked against the definitions around it.


def _locked(actor: Member, definition_id: UUID) -> Definition:
    _take_turn(actor)
    return find(Definition.objects, definition_id)


def _refuse_if_draft(definition: Definition) -> None:
    if definition.state == State.DRAFT:
        raise Refusal(Reason.WRONG_STATE, "This is a draft, which has never been published.")


def _refuse_if_archived(definition: Definition) -> None:
    if definition.archived_at:
        raise Refusal(Reason.WRONG_STATE, "This is archived. Unarchive it first.")


def _deactivate(definition: Definition) -> None:
    referrers = Definition.objects.filter(state=State.ACTIVE, referenced_ids__contains=[definition.id])
    if names := [f"“{referrer.name}”" for referrer in referrers[:5]]:
        raise Refusal(Reason.IN_USE, f"This is used by {', '.join(names)}. Change or disable those first.")
    definition.state = State.DISABLED


def _save_draft(actor: Member, definition: Definition, config: dict[str, Any], audited_as: str) -> Definition:
    require_storable(config, "config", CONFIG_BYTES)
    given = {key: value for key, value in config.items() if value is not None}
    definition.draft_config = with_capabilities_resolved(given)
    definition.platform_managed &= not definition.has_unpublished_changes
    return _save(actor, definition, audited_as)


def _save(actor: Member, definition: Definition, audited_as: str) -> Definition:
    save_valid(definition)
    audit(actor, audited_as, definition)
    return definition
