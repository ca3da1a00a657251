"""Marks runs as due, and tells the engine. The row is the fact; the engine's message is a hint."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.db.connection import query
from agentic.engine.port import Lane, Wakeup, engine

# The engine holds a timer only for its last minute. Until then a parked run is its row and nothing else.
TIMER_HORIZON = timedelta(minutes=1)
FIRST_RESEND = timedelta(seconds=5)
LONGEST_RESEND = timedelta(minutes=2)
SWEEP_BATCH = 500
# What `send` reads of a row. Runs and jobs both have these.
COLUMNS = "id, organization_id, lane, heartbeat_at, due_at"


def resend_time(due_at: datetime | None, now: datetime) -> datetime | None:
    """When to tell the engine next. The gap grows with the time for which the run has been overdue."""
    if due_at is None:
        return None
    if due_at > now + TIMER_HORIZON:
        return due_at - TIMER_HORIZON
    return max(due_at, now) + min(max(now - due_at, FIRST_RESEND), LONGEST_RESEND)


def send(rows: Iterable[dict[str, Any]], table: str = "runs") -> None:
    """Tell the engine of those rows that are idle and due soon. A live segment finds its own wake-ups."""
    horizon = timezone.now() + TIMER_HORIZON
    wakeups = [
        Wakeup(row["id"], row["organization_id"], Lane(row["lane"]), row["due_at"], table)
        for row in rows
        if not row["heartbeat_at"] and row["due_at"] and row["due_at"] <= horizon
    ]
    if wakeups:
        engine().deliver(wakeups)


def wake(run_id: UUID) -> bool:
    """Make a run due now, and lock it. Call this in the transaction that writes what unblocks the run."""
    now = timezone.now()
    woken = query(
        f"""
        UPDATE runs SET due_at = LEAST(due_at, %(now)s), resend_at = %(resend_at)s
        WHERE id = %(id)s AND status IN ('queued', 'running', 'waiting')
        RETURNING {COLUMNS}
        """,
        {"id": run_id, "now": now, "resend_at": resend_time(now, now)},
    )
    send(woken)
    return bool(woken)


@transaction.atomic
def resend_wakeups(table: str = "runs") -> int:
    """The wake-up sweep: send what is overdue again, and hand the engine the timers that are near."""
    now = timezone.now()
    rows = query(f"{_idle(table)} LIMIT {SWEEP_BATCH} FOR NO KEY UPDATE SKIP LOCKED", {"by": now})
    if rows:
        query(
            f"""
            UPDATE {table} SET resend_at = at FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[]) AS next (row, at)
            WHERE id = next.row
            """,
            {"ids": [row["id"] for row in rows], "times": [resend_time(row["due_at"], now) for row in rows]},
        )
    send(rows, table)
    return len(rows)


def send_all_due(table: str) -> None:
    """For an engine that may know of none of them."""
    rows = query(_idle(table), {"by": timezone.now() + LONGEST_RESEND})
    for start in range(0, len(rows), SWEEP_BATCH):
        send(rows[start : start + SWEEP_BATCH], table)


def _idle(table: str) -> str:
    return f"SELECT {COLUMNS} FROM {table} WHERE heartbeat_at IS NULL AND resend_at <= %(by)s ORDER BY resend_at"
