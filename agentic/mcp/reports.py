"""A run as an MCP caller sees it. Every tool answers with one."""

import time
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from pydantic import Field

from agentic.accounts.models import Member
from agentic.api.run_reading import run_rows
from agentic.api.shapes import Fault, Shape
from agentic.approvals.models import Approval
from agentic.contracts.refusals import Reason, Refusal
from agentic.mcp.callers import Caller
from agentic.memory.privacy import run_for
from agentic.observability.listener import subscribe
from agentic.runs.models import ENDED

# Live events may be lost, so the row is read again this often.
CHECK_SECONDS = 2


class OpenApproval(Shape):
    summary: str
    url: str = Field(description="Where a person decides it.")
    expires_at: datetime


class Report(Shape):
    run_id: UUID
    url: str
    status: str = Field(description="queued, running or waiting; and at last succeeded, failed or cancelled.")
    waiting_on: Literal["approval", "event", "delay"] | None
    approval: OpenApproval | None
    output: Any = Field(description="Null until the run has succeeded.")
    truncated: bool = Field(description="Whether parts of the output were too large, and were left out.")
    refs: list[dict[str, Any]] = Field(description="Records that the run made or changed.")
    error: Fault | None
    next_step: str | None
    duplicate: bool = Field(description="Whether an earlier call with the same key started this run.")

    @property
    def ended(self) -> bool:
        return self.status in ENDED


def report_of(viewer: Member, run_id: UUID, *, duplicate: bool = False) -> Report:
    run = run_for(viewer.user_id, run_rows().defer("input"), run_id)
    approval = Approval.objects.get(pk=run.pending_approval_id) if run.pending_approval_id else None
    advice = "A person must decide, and you cannot. Give your user the approval's url. " if approval else ""
    return Report(
        run_id=run.id,
        url=settings.PUBLIC_URL + run.get_absolute_url(),
        status=run.status,
        waiting_on=run.waiting_on,
        approval=approval and _shown(approval),
        error=run.error,
        duplicate=duplicate,
        next_step=None if run.ended else f"{advice}Do not start it again: call get_run for its result.",
        **run.result or {"output": None, "truncated": False, "refs": []},
    )


def _shown(approval: Approval) -> OpenApproval:
    url = settings.PUBLIC_URL + reverse("admin:approval", args=[approval.id])
    return OpenApproval(summary=approval.target_summary, url=url, expires_at=approval.expires_at)


async def follow(caller: Caller, report: Report, seconds: float, *, while_parked: bool) -> Report:
    """The run once it has ended, or as it is when the time is up. The wait holds no thread and no connection."""
    deadline = time.monotonic() + seconds

    def is_settled() -> bool:
        return report.ended or bool(report.waiting_on and not while_parked) or time.monotonic() >= deadline

    if is_settled():
        return report
    async with subscribe(report.run_id) as subscription:
        while True:
            report = await _again(caller, report)
            if is_settled():
                return report
            look_again = min(deadline, time.monotonic() + CHECK_SECONDS)
            while (left := look_again - time.monotonic()) > 0:
                if any(event["type"] == "status" for event in await subscription.receive(left)):
                    break


async def _again(caller: Caller, last: Report) -> Report:
    try:
        return await caller.do(lambda actor: report_of(actor, last.run_id, duplicate=last.duplicate))
    except Refusal as refusal:
        if refusal.reason != Reason.UNAVAILABLE:
            raise
        return last  # The run has started, and an error would invite a second one.
