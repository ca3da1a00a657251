"""How a run reaches its final status, and takes what is left of its tree with it."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.approvals.models import Approval
from agentic.approvals.requests import withdraw
from agentic.contracts.limits import RUN_RESULT_BYTES, TOOL_RESULT_BYTES
from agentic.contracts.outcomes import Failed, Succeeded
from agentic.contracts.payloads import bound, fit
from agentic.contracts.values import clean, encode
from agentic.db.connection import query
from agentic.events.models import Wait
from agentic.jobs.registry import tell_owner
from agentic.observability import live
from agentic.observability.spans import close_spans
from agentic.runs.lease import HELD, LeaseLost
from agentic.runs.models import Run, Status
from agentic.runs.tree import lock_tree
from agentic.runs.wakeups import wake

CANCELLED = Failed("cancelled", "The run was cancelled.")


@transaction.atomic
def end(run: Run, outcome: Succeeded | Failed) -> None:
    """Finish a run whose lease the caller holds."""
    if run.parent_run_id or isinstance(outcome, Failed):
        lock_tree(run)
    if isinstance(outcome, Succeeded):
        output, truncated = fit(outcome.output, RUN_RESULT_BYTES, authored=True)
        refs, refs_truncated = bound(list(outcome.refs), TOOL_RESULT_BYTES)
        result = {
            "output": output,
            "refs": refs,
            "truncated": truncated or refs_truncated or outcome.truncated,
        }
        ended = _close(run, HELD, Status.SUCCEEDED, result=result)
    elif ended := _close(run, HELD, Status.FAILED, failure=Failed(outcome.code, clean(outcome.message))):
        cancel_subtree(run)
    if not ended:
        raise LeaseLost
    if run.parent_run_id:
        wake(run.parent_run_id)


@transaction.atomic
def cancel(actor: Member, run_id: UUID) -> Run:
    """Stop a run and its descendants before their next call. A run that has ended is left as it is."""
    actor.require(Role.MEMBER, "cancel runs")
    run = find(Run.objects, run_id)
    lock_tree(run)
    if cancel_subtree(run):
        audit(actor, "run.cancelled", run)
        if run.parent_run_id:
            wake(run.parent_run_id)
    run.refresh_from_db()
    return run


@transaction.atomic
def cancel_tree(root: Run) -> bool:
    """Cancel a whole tree for what owns it, such as a batch, on no person's rights."""
    lock_tree(root)
    return cancel_subtree(root)


def cancel_subtree(run: Run) -> bool:
    """Cancel whatever is live from this run down. The caller has locked the tree."""
    return _close(run, "root_run_id = %(root)s AND starts_with(path, %(path)s)", Status.CANCELLED, failure=CANCELLED)


def _close(run: Run, which: str, status: Status, *, result: Any = None, failure: Failed | None = None) -> bool:
    rows = query(
        f"""
        UPDATE runs SET status = %(status)s, result = %(result)s::json, error = %(error)s::json,
            ended_at = %(now)s, waiting_on = NULL, blocked_on = NULL, heartbeat_at = NULL,
            due_at = NULL, resend_at = NULL
        WHERE {which} AND status IN ('queued', 'running', 'waiting') RETURNING id
        """,
        {
            "id": run.id,
            "segment": run.segment,
            "root": run.root_run_id,
            "path": run.path,
            "status": str(status),
            "result": result and encode(result).decode(),
            "error": encode(failure.error).decode() if failure and status == Status.FAILED else None,
            "now": timezone.now(),
        },
    )
    if not (run_ids := [row["id"] for row in rows]):
        return False
    close_spans(run.root_run_id, run_ids, failure, run_too=True)
    if failure:  # A run that succeeded has nothing left open.
        withdraw(Approval.objects.filter(run_id__in=run_ids))
        Wait.objects.filter(run_id__in=run_ids, event_id=None).delete()
    for run_id in run_ids:
        live.publish("status", run.root_run_id, run_id, status=status, waiting_on=None)
    if run.root_run_id in run_ids:
        tell_owner(run)
    return True
