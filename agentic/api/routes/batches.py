from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.http import FileResponse
from ninja import Header, Query
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.routes.tables import A_FILE, ExportQuery
from agentic.api.shapes import Input, Money, Shape
from agentic.batches import batches, results
from agentic.batches.budget import spent_cents
from agentic.batches.models import Batch, Pause, RowStatus, Status

router = api_router("batches")


class RowsFrom(Input):
    kind: str = Field(description="`upload`, or a product's source such as `crm.people`.")
    id: UUID


class NewBatch(Input):
    definition_id: UUID
    source: RowsFrom
    cap_cents: Decimal = Field(description="The most that all of its runs may cost together.")
    mapping: dict[str, str] | None = Field(None, description="A column for each input field. By name if left out.")
    fixed: dict[str, Any] = Field({}, description="Values for every row. They also stand in for empty cells.")


class Resumption(Input):
    cap_cents: Decimal | None = None


class ListedBatch(Shape):
    id: UUID
    definition_id: UUID
    definition_name: str
    source_name: str
    columns: list[str]
    actor_id: UUID
    status: Status
    pause: Pause | None
    pause_message: str
    row_count: int
    counts: dict[str, int]
    cap_cents: Money
    created_at: datetime


class BatchDetail(ListedBatch):
    spent_cents: Money


class RowQuery(PageQuery):
    status: RowStatus | None = None


class BatchResult(Shape):
    line: int
    cells: list[str]
    input: Any
    status: RowStatus
    run_id: UUID | None
    waiting_on: str | None
    output: Any
    error: str
    cost_cents: Money


def _detail(batch: Batch) -> dict[str, Any]:
    return {**vars(batch), "counts": results.counts_of([batch.id])[batch.id], "spent_cents": spent_cents(batch)}


@router.post("/batches", response={201: BatchDetail})
def start_batch(request: ApiRequest, body: NewBatch, key: str = Header("", alias="Idempotency-Key")) -> Any:
    """Run a definition for each row. The key is required, and with the same request gives the first batch again."""
    plan = batches.BatchPlan(
        body.definition_id, body.source.kind, body.source.id, body.cap_cents, body.mapping, body.fixed
    )
    return _detail(batches.start_batch(request.actor, plan, key))


@router.get("/batches", response=Page[ListedBatch])
def list_batches(request: ApiRequest, query: Query[PageQuery]) -> Any:
    """Newest first."""
    found = page(request, query, Batch.objects.all(), "-created_at")
    counts = results.counts_of([batch.id for batch in found["items"]])
    return found | {"items": [{**vars(batch), "counts": counts[batch.id]} for batch in found["items"]]}


@router.get("/batches/{batch_id}", response=BatchDetail)
def get_batch(request: ApiRequest, batch_id: UUID) -> Any:
    return _detail(find(Batch.objects, batch_id))


@router.get("/batches/{batch_id}/rows", response=Page[BatchResult])
def list_batch_rows(request: ApiRequest, batch_id: UUID, query: Query[RowQuery]) -> Any:
    """In the table's order."""
    rows = matching(find(Batch.objects, batch_id).rows, query, "status")
    found = page(request, query, results.with_runs(request.actor, rows), "line")
    return found | {"items": [results.result_of(row) for row in found["items"]]}


@router.get("/batches/{batch_id}/export", openapi_extra=A_FILE)
def export_batch(request: ApiRequest, batch_id: UUID, query: Query[ExportQuery]) -> FileResponse:
    return results.export_results(request.actor, batch_id, query.format)


@router.post("/batches/{batch_id}/cancel", response=BatchDetail)
def cancel_batch(request: ApiRequest, batch_id: UUID) -> Any:
    return _detail(batches.cancel_batch(request.actor, batch_id))


@router.post("/batches/{batch_id}/resume", response=BatchDetail)
def resume_batch(request: ApiRequest, batch_id: UUID, body: Resumption | None = None) -> Any:
    """Go on after a pause, or change the cap. Further runs act for the caller."""
    return _detail(batches.resume_batch(request.actor, batch_id, body.cap_cents if body else None))


@router.post("/batches/{batch_id}/retry", response=BatchDetail)
def retry_batch(request: ApiRequest, batch_id: UUID) -> Any:
    """Each failed row goes on from where its run stopped. Further runs act for the caller."""
    return _detail(batches.retry_failed(request.actor, batch_id))
