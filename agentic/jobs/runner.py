"""Turns a job's wake-up into one call, under a lease."""

import logging
from datetime import datetime, timedelta
from threading import Event
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from agentic.accounts.tenancy import all_tenants, tenant
from agentic.contracts.log_context import logging_for
from agentic.db.connection import query, release_connection
from agentic.engine.port import Wakeup
from agentic.jobs.models import PendingJob
from agentic.jobs.registry import JOBS
from agentic.runs import lease, wakeups
from agentic.runs.backoff import MOST_ATTEMPTS, retry_time

logger = logging.getLogger(__name__)


class JobRunner:
    def __init__(self, stopping: Event) -> None:
        self._stopping = stopping
        self._held: set[PendingJob] = set()

    def handle(self, wakeup: Wakeup) -> None:
        try:
            with tenant(wakeup.organization_id):
                if not self._stopping.is_set() and (pending := _take(wakeup)):
                    with logging_for(subject_id=pending.subject_id, organization_id=wakeup.organization_id):
                        self._serve(pending)
        finally:
            release_connection()

    def renew(self) -> None:
        if held := self._held.copy():
            lease.renew(held, "jobs")

    def _serve(self, pending: PendingJob) -> None:
        self._held.add(pending)
        try:
            again = _call(pending)
            pending.attempts = 0
        except Exception:
            logger.exception("The job %s failed on %s", pending.name, pending.subject_id)
            release_connection()  # It may be the connection that broke.
            again = retry_time(pending.attempts)
        finally:
            self._held.discard(pending)
        _release(pending, again)


def _take(wakeup: Wakeup) -> PendingJob | None:
    rows = query(
        """
        UPDATE jobs SET segment = segment + 1, attempts = attempts + 1, heartbeat_at = now(),
            due_at = NULL, resend_at = NULL
        WHERE id = %(id)s AND organization_id = %(organization_id)s
            AND heartbeat_at IS NULL AND due_at <= GREATEST(%(now)s::timestamptz, %(at)s)
        RETURNING id, name, subject_id, segment, attempts
        """,
        {"id": wakeup.id, "organization_id": wakeup.organization_id, "now": timezone.now(), "at": wakeup.at},
    )
    return PendingJob(**rows[0]) if rows else None


def _call(pending: PendingJob) -> datetime | None:
    job = JOBS[pending.name]
    if pending.attempts <= MOST_ATTEMPTS:
        return job.work(pending.subject_id)
    job.on_give_up(pending.subject_id)
    return None


@transaction.atomic
def _release(pending: PendingJob, again: datetime | None) -> None:
    """An `enqueue` that came in meanwhile keeps the job due."""
    rows: list[dict[str, Any]] = query(
        f"""
        UPDATE jobs SET heartbeat_at = NULL, attempts = %(attempts)s,
            due_at = LEAST(due_at, %(again)s), resend_at = LEAST(resend_at, %(resend_at)s)
        WHERE {lease.HELD} RETURNING {wakeups.COLUMNS}
        """,
        {**vars(pending), "again": again, "resend_at": wakeups.resend_time(again, timezone.now())},
    )
    if rows and not rows[0]["due_at"]:
        PendingJob.objects.filter(pk=pending.id).delete()
    wakeups.send(rows, table="jobs")


def sweep_jobs() -> int:
    """Free the jobs whose worker has gone quiet, and send what is overdue again."""
    now = timezone.now()
    with all_tenants():
        lapsed = PendingJob.objects.filter(heartbeat_at__lt=Now() - timedelta(seconds=settings.LEASE_SECONDS))
        lapsed.update(heartbeat_at=None, due_at=now, resend_at=now)
    return wakeups.resend_wakeups("jobs")
