"""Admins' changes to triggers, and the schedules that products keep for their members."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import require_fresh, save_valid
from agentic.accounts.members import active_members
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.limits import CONDITION_BYTES, INPUT_BYTES
from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.values import require_storable
from agentic.definitions.catalog import Entry
from agentic.definitions.models import State, agents_and_workflows
from agentic.events.matching import match_columns
from agentic.events.sources import why_never_produced
from agentic.events.types import WEBHOOK_PREFIX
from agentic.jobs.registry import Job
from agentic.policy.principal import has_right
from agentic.triggers.cron import firings
from agentic.triggers.event_types import SCHEDULE_FIRED
from agentic.triggers.matcher import required_fields
from agentic.triggers.models import Kind, Trigger
from agentic.triggers.validation import tools_of, trigger_issues

_WHAT_IT_DOES = ("target_definition_id", "input_builder", "input_config", "scopes")


@transaction.atomic
def create_trigger(actor: Member, **fields: Any) -> Trigger:
    """It is saved disabled. With no `scopes`, it gets the tools that its target has today."""
    actor.require(Role.ADMIN, "change triggers")
    trigger = Trigger(organization_id=actor.organization_id, authored_by_id=actor.user_id)
    return _edit(actor, trigger, {"scopes": None, **fields}, "trigger.created")


@transaction.atomic
def update_trigger(actor: Member, trigger_id: UUID, expected_updated_at: str, **fields: Any) -> Trigger:
    """Whoever changes what a trigger does becomes its author: nobody acts in a colleague's name."""
    trigger = _locked(actor, trigger_id)
    require_fresh(trigger, expected_updated_at)
    if fields.get("kind", trigger.kind) != trigger.kind:
        raise Refusal.at("kind", "A trigger keeps its kind. Create another.")
    if any(name in fields and fields[name] != getattr(trigger, name) for name in _WHAT_IT_DOES):
        if trigger.owner:
            raise Refusal(Reason.WRONG_STATE, "This is the schedule of something else. Change what it runs there.")
        trigger.authored_by_id = actor.user_id
    return _edit(actor, trigger, fields, "trigger.updated")


@transaction.atomic
def enable_trigger(actor: Member, trigger_id: UUID) -> Trigger:
    """It fires for what happens from now on."""
    trigger = _locked(actor, trigger_id)
    if trigger.enabled:
        return trigger
    if not _target(trigger).active:
        raise Refusal(Reason.NOT_RUNNABLE, "Its definition is disabled. Enable that first.")
    if trigger.event_type.startswith(WEBHOOK_PREFIX) and (reason := why_never_produced(trigger.event_type)):
        raise Refusal(Reason.WRONG_STATE, reason)
    trigger.enabled, trigger.enabled_at = True, timezone.now()
    return _edit(actor, trigger, {}, "trigger.enabled")


@transaction.atomic
def disable_trigger(actor: Member, trigger_id: UUID) -> Trigger:
    trigger = _locked(actor, trigger_id)
    if trigger.enabled:
        trigger.enabled, trigger.next_fire_at = False, None
        trigger.save()
        audit(actor, "trigger.disabled", trigger)
    return trigger


@transaction.atomic
def reassign_trigger(actor: Member, trigger_id: UUID) -> Trigger:
    """The actor takes the trigger over, as when its author has left."""
    trigger = _locked(actor, trigger_id)
    audit(actor, "trigger.reassigned", trigger, previous_author=trigger.authored_by.email)
    trigger.authored_by = actor.user
    trigger.save()
    return trigger


@transaction.atomic
def delete_trigger(actor: Member, trigger_id: UUID) -> None:
    trigger = _locked(actor, trigger_id)
    audit(actor, "trigger.deleted", trigger)
    trigger.delete()


@transaction.atomic
def set_schedule(actor: Member, owner: tuple[Job, UUID], *, enable: bool, **fields: Any) -> Trigger:
    """Make or change the one schedule of a product's row, which the caller has locked. Its runs act for the actor."""
    actor.require(Role.MEMBER, "schedule runs")
    job, owner_id = owner
    trigger = Trigger.objects.select_for_update(no_key=True).filter(owner_id=owner_id).first() or Trigger(
        organization_id=actor.organization_id, kind=Kind.SCHEDULE, owner=job.name, owner_id=owner_id
    )
    trigger.authored_by_id = actor.user_id
    if enable and not trigger.enabled:
        trigger.enabled, trigger.enabled_at = True, timezone.now()
    return _edit(actor, trigger, {**fields, "scopes": None}, "trigger.scheduled")


@transaction.atomic
def clear_schedule(actor: Member, owner_id: UUID) -> None:
    actor.require(Role.MEMBER, "schedule runs")
    for trigger in Trigger.objects.filter(owner_id=owner_id):
        audit(actor, "trigger.deleted", trigger)
        trigger.delete()


def _locked(actor: Member, trigger_id: UUID) -> Trigger:
    actor.require(Role.ADMIN, "change triggers")
    return find(Trigger.objects.select_for_update(no_key=True), trigger_id)


def _target(trigger: Trigger) -> Entry:
    runnable = agents_and_workflows().exclude(state=State.DRAFT)
    if not (target := runnable.filter(pk=trigger.target_definition_id).first()):
        raise Refusal.at("target_definition_id", "Choose a published agent or workflow.", "unknown_definition")
    return Entry.published(target)


def _edit(actor: Member, trigger: Trigger, fields: dict[str, Any], audited_as: str) -> Trigger:
    schedule_before = trigger.cron, trigger.timezone
    require_storable(fields.get("conditions"), "conditions", CONDITION_BYTES)
    require_storable(fields.get("input_config"), "input_config", INPUT_BYTES)
    for name, value in fields.items():
        setattr(trigger, name, value)
    trigger.name = trigger.name.strip()
    trigger.conditions = None if trigger.conditions == {} else trigger.conditions
    trigger.cron = " ".join((trigger.cron or "").split())
    trigger.event_type = trigger.event_type or (SCHEDULE_FIRED if trigger.kind == Kind.SCHEDULE else "")

    target = _target(trigger)
    if fields.get("scopes", ()) is None:
        trigger.scopes = tools_of(target)
    _require_rights(trigger)
    refuse_issues(list(trigger_issues(trigger, target)))

    is_schedule = trigger.kind == Kind.SCHEDULE
    listens_for = {"trigger_id": str(trigger.id)} if is_schedule else required_fields(trigger.conditions)
    vars(trigger).update(match_columns(listens_for))
    has_moved = trigger.next_fire_at is None or schedule_before != (trigger.cron, trigger.timezone)
    if is_schedule and trigger.enabled and has_moved:
        trigger.next_fire_at = next(firings(trigger.cron, trigger.timezone, timezone.now()))
    save_valid(trigger)
    audit(actor, audited_as, trigger, fields=sorted(fields))
    return trigger


def _require_rights(trigger: Trigger) -> None:
    if not (author := active_members().filter(user_id=trigger.authored_by_id).first()):
        raise Refusal(Reason.FORBIDDEN, "Its author has left the organization. Take the trigger over first.")
    if lacking := [scope for scope in trigger.scopes if not has_right(author.role, scope)]:
        issue = Issue("invalid_scope", "scopes", f"{lacking[0]!r} is not a tool that its author may use.")
        raise Refusal.of([issue], Reason.FORBIDDEN)
