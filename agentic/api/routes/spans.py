from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.shapes import Fault, Moment, Shape
from agentic.memory.privacy import run_for, withhold_span
from agentic.observability.models import Span
from agentic.runs.models import Run

router = api_router("runs")


class SpanQuery(PageQuery):
    since: Moment | None = Field(None, description="Only spans updated at or after this, in order of update.")
    scope: Literal["run", "tree"] = "run"


class SpanRow(Shape):
    span_id: UUID = Field(validation_alias="id")
    run_id: UUID
    parent_span_id: UUID | None
    kind: str
    name: str
    status: str
    no_call_reason: str | None
    error: Fault | None
    usage_id: UUID | None
    duration_ms: int | None
    started_at: datetime
    ended_at: datetime | None
    updated_at: datetime


class SpanDetail(SpanRow):
    input: Any
    output: Any
    attributes: dict[str, Any]


def _spans_of_tree(request: ApiRequest, run_id: UUID) -> tuple[QuerySet[Span], bool]:
    """And whether their words are withheld from the caller."""
    run = run_for(request.actor.user_id, Run.objects.only("root_run_id"), run_id)
    return Span.objects.filter(root_run_id=run.root_run_id), run.withheld


@router.get("/runs/{run_id}/spans", response=Page[SpanRow])
def list_spans(request: ApiRequest, run_id: UUID, query: Query[SpanQuery]) -> Any:
    """Oldest first. `scope=tree` gives the spans of the whole tree, from any run in it."""
    rows, withheld = _spans_of_tree(request, run_id)
    rows = rows.defer("input", "output", "attributes")
    if query.scope == "run":
        rows = rows.filter(run_id=run_id)
    if query.since:
        rows = rows.filter(updated_at__gte=query.since)
    found = page(request, query, rows, "updated_at" if query.since else "started_at")
    return found | {"items": [withhold_span(span) if withheld else span for span in found["items"]]}


@router.get("/runs/{run_id}/spans/{span_id}", response=SpanDetail)
def get_span(request: ApiRequest, run_id: UUID, span_id: UUID) -> Span:
    """Any span of the run's tree, with its input and output."""
    rows, withheld = _spans_of_tree(request, run_id)
    span = find(rows, span_id)
    return withhold_span(span) if withheld else span
