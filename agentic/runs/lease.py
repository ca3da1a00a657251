"""The lease: one worker at a time executes a run, and the segment number fences off any earlier holder."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agentic.contracts.outcomes import WaitingOn
from agentic.db.connection import query
from agentic.db.rows import columns_of, loaded
from agentic.engine.port import Wakeup
from agentic.runs import wakeups
from agentic.runs.models import Run, Status

HELD = "id = %(id)s AND segment = %(segment)s AND heartbeat_at IS NOT NULL"


class LeaseLost(Exception):
    """The run was cancelled or went to another worker. The holder must write nothing more."""


def take(wakeup: Wakeup) -> Run | None:
    """The run, leased to the caller. None if the wake-up was stale or a duplicate."""
    rows = query(
        f"""
        UPDATE runs SET status = 'running', waiting_on = NULL, blocked_on = NULL, segment = segment + 1,
            heartbeat_at = now(), due_at = NULL, resend_at = NULL, started_at = COALESCE(started_at, %(now)s)
        WHERE id = %(id)s AND organization_id = %(organization_id)s
            AND heartbeat_at IS NULL AND due_at <= GREATEST(%(now)s::timestamptz, %(at)s)
        RETURNING {columns_of(Run)}
        """,
        {
            "id": wakeup.id,
            "organization_id": wakeup.organization_id,
            "now": timezone.now(),
            "at": wakeup.at,
        },
    )
    return loaded(Run, rows[0]) if rows else None


def _update_held(run: Run, changes: str, returning: str = "id", **params: Any) -> list[dict[str, Any]]:
    sql = f"UPDATE runs SET {changes} WHERE {HELD} RETURNING {returning}"
    if rows := query(sql, {"id": run.id, "segment": run.segment, **params}):
        return rows
    raise LeaseLost


def give_up(run: Run, status: Status, waiting_on: WaitingOn | None, until: datetime | None) -> None:
    """End the segment and leave the run idle. A wake-up that came in meanwhile keeps it due."""
    wakeups.send(
        _update_held(
            run,
            """status = %(status)s, waiting_on = %(waiting_on)s, blocked_on = %(waiting_on)s, heartbeat_at = NULL,
            due_at = LEAST(due_at, %(until)s), resend_at = LEAST(resend_at, %(resend_at)s),
            active_seconds = %(active_seconds)s, crashes = %(crashes)s, retries = %(retries)s""",
            returning=wakeups.COLUMNS,
            status=str(status),
            waiting_on=waiting_on and str(waiting_on),
            until=until,
            resend_at=wakeups.resend_time(until, timezone.now()),
            active_seconds=run.active_seconds,
            crashes=run.crashes,
            retries=run.retries,
        )
    )


def take_wakeup(run: Run) -> bool:
    """Whether the run was woken while this segment worked. If so, the segment must look at its rows again."""
    sql = f"UPDATE runs SET due_at = NULL, resend_at = NULL WHERE {HELD} AND due_at IS NOT NULL RETURNING id"
    return bool(query(sql, {"id": run.id, "segment": run.segment}))


def mark_admitted(run: Run) -> None:
    _update_held(run, "admitted = true")


def renew(rows: Collection[Any], table: str = "runs") -> None:
    """A row that is locked is being written by its holder or its canceller, and needs no renewal."""
    query(
        f"""
        UPDATE {table} SET heartbeat_at = now() WHERE id IN (
            SELECT id FROM {table} JOIN unnest(%(ids)s::uuid[], %(segments)s::int[]) AS held (id, segment)
            USING (id, segment) WHERE heartbeat_at IS NOT NULL FOR NO KEY UPDATE OF {table} SKIP LOCKED
        ) RETURNING id
        """,
        {"ids": [row.id for row in rows], "segments": [row.segment for row in rows]},
    )


@transaction.atomic
def reclaim_leases() -> int:
    """The lease sweep: queue again the runs whose worker has gone quiet."""
    now = timezone.now()
    reclaimed = query(
        f"""
        UPDATE runs SET status = 'queued', heartbeat_at = NULL, crashes = crashes + 1,
            due_at = %(now)s, resend_at = %(resend_at)s
        WHERE id IN (
            SELECT id FROM runs
            WHERE status = 'running' AND heartbeat_at < now() - make_interval(secs => %(seconds)s)
            FOR NO KEY UPDATE SKIP LOCKED
        ) RETURNING {wakeups.COLUMNS}
        """,
        {"now": now, "resend_at": wakeups.resend_time(now, now), "seconds": settings.LEASE_SECONDS},
    )
    wakeups.send(reclaimed)
    return len(reclaimed)
