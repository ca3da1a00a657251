from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Query, Status
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.offset_paging import OffsetQuery, Position, offset_page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Shape
from capabilities.outreach import campaigns
from capabilities.outreach.models import MOST_LIVE, Campaign, Stop
from capabilities.outreach.models import Status as CampaignStatus

router = api_router("outreach")


class CampaignQuery(OffsetQuery):
    status: CampaignStatus | None = None


class NewCampaign(Input):
    name: str
    description: str = Field("", description="Who it is for and what you want. The agent drafts from this.")
    touches: int = Field(3, description="The first email and its nudges.")
    wait_days: int = Field(3, description="For a reply, after each email.")


class CampaignEdit(NewCampaign):
    """A field that is left out keeps its value."""

    name: str = ""


class StatusChange(Input):
    status: Literal["active", "paused", "archived"]


class CampaignRow(Shape, NewCampaign):
    id: UUID
    status: CampaignStatus
    created_by: UUID = Field(validation_alias="owner_id", description="Its mail leaves from this person's mailbox.")
    created_at: datetime
    updated_at: datetime


class EnrollmentCounts(Shape):
    live: int
    cap: int = MOST_LIVE
    active: int
    awaiting_approval: int
    needs_contact_data: int
    ended: int
    stalled: int
    written_to: int
    replied: int


class CountedCampaign(CampaignRow):
    enrollment_counts: EnrollmentCounts


class CampaignPage(Position):
    items: list[CountedCampaign] = Field(validation_alias="data")


class OutreachStop(Shape):
    stopped: bool
    stopped_at: datetime | None


@router.get("/outreach/campaigns", response=CampaignPage)
def list_campaigns(request: ApiRequest, query: Query[CampaignQuery]) -> Any:
    """Newest first."""
    rows = Campaign.objects.filter(**query.model_dump(include={"status"}, exclude_none=True))
    page = offset_page(query, rows.order_by("-created_at", "-id"))
    campaigns.add_counts(page["data"])
    return page


@router.post("/outreach/campaigns", response={201: CampaignRow})
def create_campaign(request: ApiRequest, body: NewCampaign) -> Any:
    return Status(201, campaigns.create_campaign(request.actor, **body.model_dump()))


@router.get("/outreach/campaigns/{campaign_id}", response=CountedCampaign)
def get_campaign(request: ApiRequest, campaign_id: UUID) -> Any:
    return campaigns.add_counts([find(Campaign.objects, campaign_id)])[0]


@router.patch("/outreach/campaigns/{campaign_id}", response=CampaignRow)
def update_campaign(request: ApiRequest, campaign_id: UUID, body: CampaignEdit) -> Campaign:
    return campaigns.update_campaign(request.actor, campaign_id, **body.model_dump(exclude_unset=True))


@router.post("/outreach/campaigns/{campaign_id}/status", response=CampaignRow)
def set_campaign_status(request: ApiRequest, campaign_id: UUID, body: StatusChange) -> Campaign:
    """Archiving is final, and ends every live enrollment."""
    return campaigns.set_status(request.actor, campaign_id, body.status)


@router.post("/outreach/campaigns/{campaign_id}/reassign", response=CampaignRow)
def reassign_campaign(request: ApiRequest, campaign_id: UUID) -> Campaign:
    """Become its owner in place of one who can no longer start runs. Its mail then leaves from your mailbox."""
    return campaigns.take_over(request.actor, campaign_id)


@router.get("/outreach/organization", response=OutreachStop)
def get_stop(request: ApiRequest) -> Any:
    stop = Stop.objects.first()
    return {"stopped": bool(stop), "stopped_at": stop and stop.stopped_at}


@router.post("/outreach/organization/stop", response=OutreachStop)
def stop_outreach(request: ApiRequest) -> Any:
    """No campaign drafts or sends until the resume. Drafts that were approved are held."""
    campaigns.stop_all(request.actor)
    return get_stop(request)


@router.post("/outreach/organization/resume", response=OutreachStop)
def resume_outreach(request: ApiRequest) -> Any:
    campaigns.resume_all(request.actor)
    return get_stop(request)
