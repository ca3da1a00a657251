from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Header, Query
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.run_reading import StartedRun, started_run
from agentic.api.shapes import Edit, Editable, Input, Shape
from agentic.contracts.refusals import Reason, Refusal
from capabilities.signals import news, saved_searches
from capabilities.signals.models import SavedSearch
from capabilities.signals.routes.shapes import ProspectRow

router = api_router("saved searches")
ONE = "/saved-searches/{search_id}"

Searchable = Literal["signals.search", "people.signals", "people.search", "company.search"]


class SavedSearchQuery(PageQuery):
    capability: list[Searchable] = []


class SavedSearchFields(Input):
    name: str = ""
    description: str = ""
    brief: dict[str, Any] = Field({}, description="The capability's whole input.")
    watch_list_id: UUID | None = Field(None, description="A CRM list. Each run looks at its companies and no others.")


class NewSavedSearch(SavedSearchFields):
    capability_id: Searchable


class SavedSearchEdit(Edit, SavedSearchFields):
    """A field that is left out keeps its value."""


class NewSchedule(Input):
    cron: str
    timezone: str = "UTC"


class Schedule(Shape):
    cron: str
    timezone: str
    enabled: bool = Field(description="False if an admin has disabled its trigger.")
    next_fire_at: datetime | None


class Scheduled(Shape):
    schedule: Schedule | None


class SavedSearchRow(Editable, Scheduled, NewSavedSearch):
    id: UUID
    last_run_id: UUID | None
    last_run_at: datetime | None
    created_at: datetime


class ProspectChange(Shape):
    prospect: ProspectRow
    change_kinds: list[Literal["new", "new_signals"]]
    first_seen_at: datetime
    last_seen_at: datetime


class Diff(Page[ProspectChange]):
    run_id: UUID | None


def _read(search_id: UUID) -> SavedSearch:
    return find(saved_searches.with_state(), search_id)


@router.get("/saved-searches", response=Page[SavedSearchRow])
def list_saved_searches(request: ApiRequest, query: Query[SavedSearchQuery]) -> Any:
    """Newest first."""
    rows = saved_searches.with_state()
    return page(
        request, query, rows.filter(capability_id__in=query.capability) if query.capability else rows, "-created_at"
    )


@router.post("/saved-searches", response={201: SavedSearchRow})
def create_saved_search(request: ApiRequest, body: NewSavedSearch) -> SavedSearch:
    return _read(saved_searches.create(request.actor, **body.model_dump()).id)


@router.get(ONE, response=SavedSearchRow)
def get_saved_search(request: ApiRequest, search_id: UUID) -> SavedSearch:
    return _read(search_id)


@router.patch(ONE, response=SavedSearchRow)
def patch_saved_search(request: ApiRequest, search_id: UUID, body: SavedSearchEdit) -> SavedSearch:
    """If it has a schedule, its runs then act for you."""
    return _read(saved_searches.update(request.actor, search_id, **body.model_dump(exclude_unset=True)).id)


@router.delete(ONE, response={204: None})
def delete_saved_search(request: ApiRequest, search_id: UUID) -> None:
    saved_searches.delete(request.actor, search_id)


@router.post(f"{ONE}/runs", response=StartedRun)
def start_saved_search(
    request: ApiRequest, search_id: UUID, key: str = Header("", alias="Idempotency-Key")
) -> StartedRun:
    """The key is required. The same key gives the first run again."""
    return started_run(request.actor, saved_searches.start(request.actor, search_id, key))


@router.get(f"{ONE}/diff", response=Diff)
def get_saved_search_diff(request: ApiRequest, search_id: UUID, query: Query[PageQuery]) -> Any:
    """What the last finished run of a `signals.search` returned that no earlier one had."""
    search = find(SavedSearch.objects, search_id)
    if search.capability_id != "signals.search":
        raise Refusal(Reason.WRONG_STATE, "Only a saved signals.search has a diff.")
    return page(request, query, news.changes(search), "-first_seen_at") | {"run_id": search.published_run_id}


@router.get(f"{ONE}/schedule", response=Scheduled)
def get_schedule(request: ApiRequest, search_id: UUID) -> SavedSearch:
    return _read(search_id)


@router.put(f"{ONE}/schedule", response=Scheduled)
def set_schedule(request: ApiRequest, search_id: UUID, body: NewSchedule) -> SavedSearch:
    """Its runs act for you."""
    saved_searches.set_schedule(request.actor, search_id, body.cron, body.timezone)
    return _read(search_id)


@router.delete(f"{ONE}/schedule", response={204: None})
def clear_schedule(request: ApiRequest, search_id: UUID) -> None:
    saved_searches.clear_schedule(request.actor, search_id)
