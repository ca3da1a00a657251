"""What a person does to a batch."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.batches.inputs import InputMaker, guess_mapping
from agentic.batches.jobs import advance, cancel_runs, note_ends
from agentic.batches.models import Batch, BatchRow, RowStatus, Status
from agentic.batches.sources import read_source
from agentic.contracts.keys import fingerprint, require_key
from agentic.contracts.limits import BATCH_ROWS
from agentic.contracts.refusals import Reason, Refusal
from agentic.db.bulk import store_rows
from agentic.definitions.catalog import Entry
from agentic.lifecycle.run_manager import runnable
from agentic.tables.reading import Row

HIGHEST_CAP_CENTS = 100_000_000


@dataclass(frozen=True)
class BatchPlan:
    definition_id: UUID
    source_kind: str
    source_id: UUID
    cap_cents: Decimal
    # With none, columns are matched to fields by name.
    mapping: dict[str, str] | None = None
    fixed: dict[str, Any] = field(default_factory=dict)


def start_batch(actor: Member, plan: BatchPlan, key: str) -> Batch:
    """The rows are copied now, so later changes to their source do not count. The same key gives the first batch."""
    actor.require(Role.MEMBER, "start runs")
    require_key(key)
    _require_cap(plan.cap_cents)
    known_as = {"actor_id": actor.user_id, "idempotency_key": f"{actor.user_id} {key}"}
    request_hash = fingerprint(plan)
    with transaction.atomic():
        lock_organization()  # So that a repeat waits for the first, and then finds it.
        if earlier := Batch.objects.filter(idempotency_key=known_as["idempotency_key"]).first():
            if earlier.request_hash != request_hash:
                raise Refusal(Reason.IDEMPOTENCY_CONFLICT, "This Idempotency-Key was used for a different request.")
            return earlier
        batch, rows = _laid_out(
            plan, Batch(organization_id=actor.organization_id, request_hash=request_hash, **known_as)
        )
        batch.save()
        for start in range(0, len(rows), 1000):
            store_rows(BatchRow, [vars(row) for row in rows[start : start + 1000]])
        audit(actor, "batch.started", batch, rows=batch.row_count, cap_cents=batch.cap_cents)
        advance.enqueue(batch.id)
    return batch


def _laid_out(plan: BatchPlan, batch: Batch) -> tuple[Batch, list[BatchRow]]:
    definition = runnable(plan.definition_id)
    schema = Entry.published(definition).config.input_schema
    batch.source_name, table = read_source(plan.source_kind, plan.source_id)
    mapping = guess_mapping(schema, table.columns) if plan.mapping is None else plan.mapping
    maker = InputMaker(schema, table.columns, mapping, plan.fixed)
    maker.check()
    rows = [_row(batch, maker, row) for row in islice(table.rows, BATCH_ROWS + 1)]
    if len(rows) > BATCH_ROWS:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"A batch has at most {BATCH_ROWS:,} rows. Split the table.")
    if all(row.fault for row in rows):
        why = f"Line {rows[0].line}: {rows[0].fault}" if rows else "It has none."
        raise Refusal(Reason.INVALID_INPUT, f"No row of {batch.source_name} can be run. {why}")
    batch.definition_id, batch.definition_name = definition.id, definition.name
    batch.columns, batch.row_count, batch.cap_cents = table.columns, len(rows), plan.cap_cents
    return batch, rows


def _row(batch: Batch, maker: InputMaker, given: Row) -> BatchRow:
    row = BatchRow(organization_id=batch.organization_id, batch_id=batch.id, **given._asdict())
    try:
        row.input = None if row.fault else maker.make(row.cells)
    except Refusal as refusal:
        row.fault = refusal.message
    row.status = RowStatus.FAILED if row.fault else RowStatus.PENDING
    return row


def _require_cap(cap_cents: Decimal) -> None:
    if not (cap_cents.is_finite() and 0 <= cap_cents <= HIGHEST_CAP_CENTS):
        raise Refusal.at("cap_cents", "Give a cap between nothing and a million dollars.")


def cancel_batch(actor: Member, batch_id: UUID) -> Batch:
    """No further row starts, and runs under way stop before their next call. One that has ended is left as it is."""
    with transaction.atomic():
        batch = _taken(actor, batch_id)
        if batch.status in (Status.FINISHED, Status.CANCELLED):
            return batch
        batch.rows.filter(status=RowStatus.PENDING).update(status=RowStatus.CANCELLED)
        _go_on(actor, batch, "batch.cancelled", Status.CANCELLED)
    cancel_runs(batch)  # Without waiting for the job, which may stand in a queue.
    note_ends(batch)
    return batch


@transaction.atomic
def resume_batch(actor: Member, batch_id: UUID, cap_cents: Decimal | None = None) -> Batch:
    """Go on, for this member, and perhaps under another cap. Runs under way keep what they were promised."""
    batch = _taken(actor, batch_id)
    if batch.status not in (Status.PAUSED, Status.RUNNING):
        raise Refusal(Reason.WRONG_STATE, f"This batch is {batch.status}.")
    if cap_cents is not None:
        _require_cap(cap_cents)
        batch.cap_cents = cap_cents
    return _go_on(actor, batch, "batch.resumed", Status.RUNNING, cap_cents=batch.cap_cents)


@transaction.atomic
def retry_failed(actor: Member, batch_id: UUID) -> Batch:
    """Each failed row goes on from where its run stopped, under the same cap. One with a bad cell cannot."""
    batch = _taken(actor, batch_id)
    if batch.status == Status.CANCELLED:
        raise Refusal(Reason.WRONG_STATE, "This batch is cancelled.")
    note_ends(batch)
    if not (count := retriable(batch).update(status=RowStatus.PENDING, try_cents=0, allowance_cents=0)):
        raise Refusal(Reason.WRONG_STATE, "No row has a failed run to retry.")
    return _go_on(actor, batch, "batch.retried", Status.RUNNING, rows=count)


def retriable(batch: Batch) -> QuerySet[BatchRow]:
    """Also a row whose run could not start, as when a version of the definition asked for another input."""
    return batch.rows.filter(status=RowStatus.FAILED, input__isnull=False)


def _taken(actor: Member, batch_id: UUID) -> Batch:
    actor.require(Role.MEMBER, "change batches")
    return find(Batch.objects.select_for_update(no_key=True), batch_id)


def _go_on(actor: Member, batch: Batch, action: str, status: Status, **detail: Any) -> Batch:
    batch.actor_id, batch.status, batch.pause, batch.pause_message = actor.user_id, status, None, ""
    batch.save()
    audit(actor, action, batch, **detail)
    advance.enqueue(batch.id)
    return batch
