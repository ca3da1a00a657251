from datetime import date
from typing import Any
from uuid import UUID

from ninja import Query
from pydantic import Field

from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.shapes import Money, Shape
from agentic.contracts.refusals import Refusal
from agentic.observability.models import UsageRollup

router = api_router("usage")


class UsageQuery(PageQuery):
    since: date | None = Field(None, description="The first UTC day.")
    until: date | None = Field(None, description="The last UTC day, which is included.")
    definition_id: UUID | None = None
    model: str | None = None


class DailyUsage(Shape):
    day: date
    definition_id: UUID
    model: str
    requests: int
    input_tokens: int
    output_tokens: int
    cost_cents: Money


@router.get("/usage", response=Page[DailyUsage])
def list_usage(request: ApiRequest, query: Query[UsageQuery]) -> Any:
    """One row for each day, definition and model, latest day first. The sums lag the runs."""
    first, last = query.since or date.min, query.until or date.max
    if first > last:
        raise Refusal.at("until", "This must not be before `since`.")
    rows = UsageRollup.objects.filter(day__range=(first, last))
    return page(request, query, matching(rows, query, "definition_id", "model"), "-day")
