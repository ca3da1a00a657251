"""A campaign's settings and status, and the organization's stop."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization, require_fresh, save_valid
from agentic.accounts.members import acting_member
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions.installing import installed
from capabilities.outreach.definition_templates import TOUCH
from capabilities.outreach.holds import NEEDS_AN_OWNER, OWNER_GONE
from capabilities.outreach.jobs import wake_campaign
from capabilities.outreach.models import LIVE, Campaign, Ending, Enrollment, State, Status, Stop


def may_manage(actor: Member, campaign: Campaign) -> bool:
    return actor.role == Role.ADMIN or (actor.role == Role.MEMBER and actor.user_id == campaign.owner_id)


def require_manager(actor: Member, campaign: Campaign) -> None:
    """Any member may make a campaign send less. Making it send more uses its owner's mailbox and name."""
    if not may_manage(actor, campaign):
        raise Refusal(Reason.FORBIDDEN, "Only the campaign's owner or an admin can do this.")


def lock_to_manage(actor: Member, campaign_id: UUID) -> Campaign:
    campaign = _locked(campaign_id)
    require_manager(actor, campaign)
    _require_unarchived(campaign)
    return campaign


def _locked(campaign_id: UUID) -> Campaign:
    return find(Campaign.objects.select_for_update(no_key=True), campaign_id)


def _require_unarchived(campaign: Campaign) -> None:
    if campaign.status == Status.ARCHIVED:
        raise Refusal(Reason.WRONG_STATE, "This campaign is archived, which is final.")


@transaction.atomic
def create_campaign(actor: Member, **fields: Any) -> Campaign:
    actor.require(Role.MEMBER, "create campaigns")
    installed(TOUCH)  # So that the writing skill can be edited before anything is drafted.
    return _save(actor, Campaign(organization_id=actor.organization_id, owner_id=actor.user_id), fields, "created")


@transaction.atomic
def update_campaign(actor: Member, campaign_id: UUID, expected_updated_at: str = "", **fields: Any) -> Campaign:
    campaign = lock_to_manage(actor, campaign_id)
    if expected_updated_at:
        require_fresh(campaign, expected_updated_at)
    return _save(actor, campaign, fields, "updated")


def _save(actor: Member, campaign: Campaign, fields: dict[str, Any], verb: str) -> Campaign:
    for name, value in fields.items():
        setattr(campaign, name, value.strip() if isinstance(value, str) else value)
    save_valid(campaign)
    audit(actor, f"campaign.{verb}", campaign, fields=sorted(fields))
    return campaign


@transaction.atomic
def set_status(actor: Member, campaign_id: UUID, status: str) -> Campaign:
    actor.require(Role.MEMBER, "change a campaign's status")
    campaign = _locked(campaign_id)
    if status != Status.PAUSED:
        require_manager(actor, campaign)
    if campaign.status == status:
        return campaign
    _require_unarchived(campaign)
    if status == Status.PAUSED and campaign.status == Status.DRAFT:
        raise Refusal(Reason.WRONG_STATE, "This campaign has not been started, so there is nothing to pause.")
    if status == Status.ACTIVE and not acting_member(campaign.owner_id):
        raise Refusal(Reason.WRONG_STATE, NEEDS_AN_OWNER)

    campaign.status = status
    campaign.save()
    if status == Status.ARCHIVED:
        ended = {"state": State.ENDED, "ended_reason": Ending.ARCHIVED, "ended_at": timezone.now()}
        enrollments = Enrollment.objects.filter(LIVE, campaign=campaign)
        enrollments.update(**ended, problem="", next_due_at=None, version=F("version") + 1)
    audit(actor, f"campaign.{'started' if status == Status.ACTIVE else status}", campaign)
    if status != Status.PAUSED:
        wake_campaign.enqueue(campaign.id)
    return campaign


@transaction.atomic
def take_over(actor: Member, campaign_id: UUID) -> Campaign:
    """Only for oneself, since its mail then leaves from one's mailbox. Open drafts are written again."""
    actor.require(Role.ADMIN, "take a campaign over")
    campaign = lock_to_manage(actor, campaign_id)
    if campaign.owner_id == actor.user_id:
        return campaign
    if acting_member(campaign.owner_id):
        raise Refusal(Reason.WRONG_STATE, f"{campaign.owner} can still run this campaign, so it stays theirs.")
    audit(actor, "campaign.taken_over", campaign, earlier_owner_id=campaign.owner_id)
    campaign.owner_id = actor.user_id
    campaign.save()
    campaign.enrollments.filter(problem__contains=OWNER_GONE).update(problem="", next_due_at=timezone.now())
    wake_campaign.enqueue(campaign.id)
    return campaign


@transaction.atomic
def stop_all(actor: Member) -> None:
    actor.require(Role.ADMIN, "stop all campaigns")
    lock_organization()
    stop, is_new = Stop.objects.get_or_create(organization_id=actor.organization_id)
    if is_new:
        audit(actor, "outreach.stopped", stop)


@transaction.atomic
def resume_all(actor: Member) -> None:
    actor.require(Role.ADMIN, "resume all campaigns")
    lock_organization()
    if stop := Stop.objects.first():
        audit(actor, "outreach.resumed", stop)
        stop.delete()
        for campaign_id in Campaign.objects.filter(status=Status.ACTIVE).values_list("id", flat=True):
            wake_campaign.enqueue(campaign_id)


def add_counts(campaigns: list[Any]) -> list[Any]:
    """Give each campaign its `enrollment_counts`, in one query."""
    counts = {
        "live": Count("id", filter=LIVE),
        "stalled": Count("id", filter=~Q(problem="")),
        "written_to": Count("id", filter=Q(touches_sent__gt=0)),
        "replied": Count("replied_at"),
        **{state: Count("id", filter=Q(state=state)) for state in State.values},
    }
    rows: QuerySet[Any] = Enrollment.objects.filter(campaign__in=campaigns).values("campaign_id").annotate(**counts)
    by_campaign = {row["campaign_id"]: row for row in rows}
    for campaign in campaigns:
        campaign.enrollment_counts = by_campaign.get(campaign.id, dict.fromkeys(counts, 0))
    return campaigns
