from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import JSONObject
from ninja import Query, Status
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.offset_paging import OffsetPage, OffsetQuery, offset_page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Items, Shape
from capabilities.outreach import enrollments
from capabilities.outreach.models import Campaign, Draft, Ending, Enrollment, PersonKind, State
from capabilities.outreach.timeline import timeline

router = api_router("outreach")


class EnrollmentQuery(OffsetQuery):
    limit: int = Field(100, ge=1, le=200)
    state: State | None = None
    search: str = Field("", max_length=100, description="Part of the name or the address.")


class TimelineQuery(Input):
    limit: int = Field(50, ge=1, le=100, description="Of each kind.")
    order: Literal["desc", "asc"] = "desc"


class NewEnrollment(Input):
    person_kind: PersonKind
    person_id: UUID


class EvaluationRequest(Input):
    request_id: str | None = Field(None, description="A repeat of it does nothing, and gives the same `event_id`.")


_UNNAMED = EvaluationRequest()


class EnrollmentRow(Shape, NewEnrollment):
    id: UUID
    campaign_id: UUID
    person_name: str
    email: str | None
    state: State
    ended_reason: Ending | None
    problem: str = Field(description="Why it has stopped until someone calls `evaluate`. Empty if it has not.")
    next_due_at: datetime | None
    active_run_id: UUID | None
    touches_sent: int
    replied_at: datetime | None
    version: int
    enrolled_at: datetime
    ended_at: datetime | None


class LastDecision(Shape):
    id: UUID
    action_type: str
    outcome: str


class ListedEnrollment(EnrollmentRow):
    last_decision: LastDecision | None


class TimelineItem(Shape):
    """Each kind sets its own fields."""

    kind: Literal["decision", "email", "activity", "ended"]
    at: datetime
    id: UUID | None = None
    action_type: str | None = None
    outcome: str | None = None
    direction: str | None = None
    status: str | None = None
    subject: str | None = None
    activity_type: str | None = None
    title: str | None = None
    ended_reason: str | None = None


class Timeline(Items[TimelineItem]):
    campaign_name: str


class Evaluation(Shape):
    event_id: UUID = Field(validation_alias="id")


@router.get("/outreach/campaigns/{campaign_id}/enrollments", response=OffsetPage[ListedEnrollment])
def list_enrollments(request: ApiRequest, campaign_id: UUID, query: Query[EnrollmentQuery]) -> Any:
    """Newest first."""
    drafts: QuerySet[Any] = Draft.objects.filter(enrollment=OuterRef("pk")).order_by("-id")
    last = drafts.values(shown=JSONObject(id="id", action_type="kind", outcome="outcome"))[:1]
    rows = enrollments.enrollments_of(find(Campaign.objects, campaign_id), query.state, query.search)
    return offset_page(query, rows.annotate(last_decision=Subquery(last)))


@router.post("/outreach/campaigns/{campaign_id}/enrollments", response={201: EnrollmentRow})
def enroll(request: ApiRequest, campaign_id: UUID, body: NewEnrollment) -> Any:
    return Status(201, enrollments.enroll(request.actor, campaign_id, body.person_kind, body.person_id))


@router.get("/outreach/enrollments/{enrollment_id}", response=EnrollmentRow)
def get_enrollment(request: ApiRequest, enrollment_id: UUID) -> Enrollment:
    return find(Enrollment.objects, enrollment_id)


@router.get("/outreach/enrollments/{enrollment_id}/timeline", response=Timeline)
def get_timeline(request: ApiRequest, enrollment_id: UUID, query: Query[TimelineQuery]) -> Any:
    enrollment = find(Enrollment.objects.select_related("campaign"), enrollment_id)
    items = timeline(enrollment, query.limit, newest_first=query.order == "desc")
    return {"campaign_name": enrollment.campaign.name, "items": items}


@router.post("/outreach/enrollments/{enrollment_id}/evaluate", response=Evaluation)
def evaluate(request: ApiRequest, enrollment_id: UUID, body: EvaluationRequest = _UNNAMED) -> Any:
    """Draft the next email now, without the rest of the wait. While a draft is open this changes nothing."""
    return enrollments.evaluate(request.actor, enrollment_id, body.request_id)


@router.post("/outreach/enrollments/{enrollment_id}/exit", response=EnrollmentRow)
def exit_enrollment(request: ApiRequest, enrollment_id: UUID) -> Enrollment:
    return enrollments.exit_enrollment(request.actor, enrollment_id)
