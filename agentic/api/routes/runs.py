from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from ninja import Header, Query
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.run_reading import ListedRun, RunDetail, StartedRun, listed_runs, run_detail, run_rows, started_run
from agentic.api.shapes import Input, Shape
from agentic.api.streaming import STREAMS, for_token
from agentic.contracts.refusals import Reason, Refusal
from agentic.lifecycle import run_manager
from agentic.memory.privacy import closed_to
from agentic.observability.run_stream import RunStream
from agentic.runs.models import Run, Source, Status
from agentic.runtime.progress import Stage, stages_of

router = api_router("runs")


class NewRun(Input):
    definition_id: UUID
    input: dict[str, Any] = {}


class RunQuery(PageQuery):
    parent_run_id: UUID | None = None
    definition_id: UUID | None = None
    trigger_id: UUID | None = None
    status: Status | None = None
    source: Source | None = None
    capability_id: list[str] = []
    saved_search_id: UUID | None = None
    root_only: bool | None = Field(None, description="True by default, unless a parent is named.")
    include_result: bool = Field(False, exclude=True)


class Progress(Shape):
    run_id: UUID
    status: Status
    stages: list[Stage]


@router.post("/runs", response=StartedRun)
def start_run(request: ApiRequest, body: NewRun, key: str = Header("", alias="Idempotency-Key")) -> StartedRun:
    """The key is required. The same key with the same request gives the first run again."""
    return started_run(
        request.actor,
        run_manager.start(run_manager.StartRunCommand(request.actor, body.definition_id, body.input, key)),
    )


@router.get("/runs", response=Page[ListedRun])
def list_runs(request: ApiRequest, query: Query[RunQuery]) -> Any:
    """Newest first."""
    if query.root_only and query.parent_run_id:
        raise Refusal(Reason.MALFORMED, "A root run has no parent. Drop root_only or parent_run_id.")
    rows = run_rows().defer("input").annotate(withheld=closed_to(request.actor.user_id))
    rows = matching(rows, query, "parent_run_id", "definition_id", "trigger_id", "status", "source")
    if query.root_only is not False and not query.parent_run_id:
        rows = rows.filter(parent_run_id=None)
    if query.capability_id:
        rows = rows.filter(capability_id__in=query.capability_id)
    if query.saved_search_id:
        rows = rows.filter(owner_id=query.saved_search_id)
    found = page(request, query, rows if query.include_result else rows.defer("result"), "-created_at")
    for run in () if query.include_result else found["items"]:
        run.result = None
    return found | {"items": listed_runs(found["items"])}


@router.get("/runs/{run_id}", response=RunDetail)
def get_run(request: ApiRequest, run_id: UUID) -> RunDetail:
    return run_detail(request.actor, run_id)


@router.post("/runs/{run_id}/cancel", response=RunDetail)
def cancel_run(request: ApiRequest, run_id: UUID) -> RunDetail:
    """Stop the run and its descendants. One that has ended comes back as it is."""
    return run_detail(request.actor, run_manager.cancel(request.actor, run_id).id)


@router.post("/runs/{run_id}/retry", response=StartedRun)
def retry_run(request: ApiRequest, run_id: UUID) -> StartedRun:
    """A new run that goes on from where this root run failed. Asking again gives the same new run."""
    return started_run(request.actor, run_manager.retry(request.actor, run_id))


@router.get("/runs/{run_id}/progress", response=Progress)
def get_progress(request: ApiRequest, run_id: UUID) -> Progress:
    """Of a root run: a stage for each node of a workflow, or one for an agent."""
    run = find(Run.objects, run_id)
    return Progress(run_id=run.id, status=Status(run.status), stages=stages_of(run))


@router.get("/runs/{run_id}/stream", openapi_extra=STREAMS)
def stream_run(request: ApiRequest, run_id: UUID) -> StreamingHttpResponse:
    """Server-sent events: `run`, then `status`, `span` and `text` as they happen, and last `end` or `error`."""
    return RunStream(run_id, read=partial(run_detail, request.actor), **for_token(request)).response()
