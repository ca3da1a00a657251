"""The job that moves a batch on: it notes the runs that have ended, and starts as many more as it may."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agentic.accounts.members import acting_member
from agentic.accounts.models import Member
from agentic.batches.budget import RUN_COST, Budget
from agentic.batches.models import Batch, BatchRow, Pause, RowStatus, Status
from agentic.contracts.refusals import Reason, Refusal
from agentic.engine.port import Lane
from agentic.jobs.registry import job
from agentic.lifecycle import run_manager
from agentic.policy.decisions import DAILY_CAP_REACHED
from agentic.runs import models as runs

# Runs at work at one time. One that waits, for a person say, takes no place.
AT_ONCE = 20
CANCELLED_AT_ONCE = 100
# Nothing tells a batch that a run has begun to wait, or that the daily cap has room again.
LOOK_AGAIN = timedelta(seconds=2)
LOOK_AGAIN_WHEN_PAUSED = timedelta(minutes=1)


def _give_up(batch_id: UUID) -> None:
    _set(batch_id, Status.PAUSED, Pause.CANNOT_START, "Something went wrong in the worker. Its log says what.")


@job("batches.advance", on_give_up=_give_up, no_retry="Use “Retry failed” on its batch, so that the cap holds.")
def advance(batch_id: UUID) -> datetime | None:
    batch = Batch.objects.get(id=batch_id)
    note_ends(batch)
    if batch.status == Status.CANCELLED:
        cancel_runs(batch)
        return None
    try:
        wait = _start_rows(batch)
    except Refusal as refusal:
        if refusal.reason != Reason.BUDGET_DENIED:
            _set(batch_id, Status.PAUSED, Pause.CANNOT_START, refusal.message)
            return None
        _set(batch_id, Status.PAUSED, Pause.DAILY_CAP, f"{refusal.message} The batch goes on once there is room.")
        wait = LOOK_AGAIN_WHEN_PAUSED
    return None if wait is None else timezone.now() + wait


def _set(batch_id: UUID, status: Status, pause: Pause | None = None, message: str = "") -> None:
    batches = Batch.objects.filter(id=batch_id).exclude(status=Status.CANCELLED)
    batches.update(status=status, pause=pause, pause_message=message)


def note_ends(batch: Batch) -> None:
    """A run that was stopped for money that is not its own has not failed: its row goes on from there later."""
    under_way = batch.rows.filter(status=RowStatus.RUNNING)
    ended = under_way.filter(run__status__in=runs.ENDED).annotate(cost=RUN_COST)
    for row in ended.values("id", "run_id", "allowance_cents", "is_rationed", "cost", "run__status", "run__error"):
        status, unused, error = row["run__status"], 0, row["run__error"] or {}
        if error.get("code") == "budget_exceeded" and batch.status != Status.CANCELLED:
            if DAILY_CAP_REACHED in error["message"]:
                status = RowStatus.PENDING
            elif row["is_rationed"]:
                status, unused = RowStatus.PENDING, max(row["allowance_cents"] - row["cost"], 0)
        costs = {name: F(name) + row["cost"] for name in ("cost_cents", "try_cents")}
        under_way.filter(id=row["id"], run_id=row["run_id"]).update(status=status, allowance_cents=unused, **costs)


def _start_rows(batch: Batch) -> timedelta | None:
    """Gives how long to wait before the next look, if one is needed."""
    pending, under_way = (batch.rows.filter(status=status) for status in (RowStatus.PENDING, RowStatus.RUNNING))
    if not pending.exists():
        _set(batch.id, Status.RUNNING if under_way.exists() else Status.FINISHED)
        return None
    room = AT_ONCE - under_way.exclude(run__status=runs.Status.WAITING).count()
    if room <= 0:
        return LOOK_AGAIN
    actor, budget = _actor(batch), Budget.of(batch, run_manager.runnable(batch.definition_id))
    wait: timedelta | None = LOOK_AGAIN
    for row in pending[:room]:
        if not budget.promise(row):
            if budget.is_alone:
                _set(batch.id, Status.PAUSED, Pause.COST_CAP, "The batch has reached its cost cap.")
                return None
            wait = None  # The end of a run frees what it did not spend, and calls this again.
            break
        if not _start(batch, row, actor, is_free=budget.share is None):
            return timedelta()  # What it was promised is free again.
    _set(batch.id, Status.RUNNING)
    return wait


def _actor(batch: Batch) -> Member:
    if not (actor := acting_member(batch.actor_id)):
        raise Refusal(Reason.FORBIDDEN, "The person for whom it acts may no longer start runs. Resume it to take over.")
    return actor


@transaction.atomic
def _start(batch: Batch, row: BatchRow, actor: Member, *, is_free: bool) -> bool:
    # Under the batch's lock, so that a cancellation either sees this run or prevents it.
    Batch.objects.select_for_update(no_key=True).get(id=batch.id)
    if not batch.rows.select_for_update().filter(id=row.id, status=RowStatus.PENDING).exists():
        return False
    most = None if is_free else row.allowance_cents
    try:
        if row.run_id:
            started = run_manager.retry(actor, row.run_id, by_owner=True, max_cost_cents=most)
        else:
            key = f"batch:{batch.id}:{row.line}"
            options: dict[str, Any] = {"owner": (advance, batch.id), "lane": Lane.BATCH, "max_cost_cents": most}
            started = run_manager.start(
                run_manager.StartRunCommand(actor, batch.definition_id, row.input, key, **options)
            )
        row.status, row.run_id, row.fault = RowStatus.RUNNING, started.run.id, ""
    except Refusal as refusal:
        if refusal.reason not in (Reason.INVALID_INPUT, Reason.WRONG_STATE):
            raise
        row.status, row.fault = RowStatus.FAILED, refusal.message
    row.save(update_fields=["status", "run", "fault", "allowance_cents", "is_rationed"])
    return row.status == RowStatus.RUNNING


def cancel_runs(batch: Batch) -> None:
    """Some of them, each in a transaction of its own. Their ends bring the job back for the rest.

    The batch's cancellation is their authority, so it does not matter if its person has left since.
    """
    batch.rows.filter(status=RowStatus.PENDING).update(status=RowStatus.CANCELLED)
    under_way = batch.rows.filter(status=RowStatus.RUNNING).values("run_id")
    live = runs.Run.objects.filter(id__in=under_way, status__in=runs.LIVE).order_by("status")
    for run in live[:CANCELLED_AT_ONCE]:
        run_manager.cancel_tree(run)
