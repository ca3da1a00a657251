"""Brings an open draft into line with its run, its approval and the mail log, and says what follows from its end."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q

from agentic.approvals.models import Approval, RaisedBy
from agentic.approvals.models import Status as Decision
from agentic.contracts.outcomes import WaitingOn
from agentic.lifecycle import run_manager
from agentic.runs.models import Run
from agentic.runs.models import Status as RunStatus
from agentic.runs.wakeups import wake
from capabilities.mail.models import Kind as MailKind
from capabilities.mail.models import Message
from capabilities.outreach.models import Draft, Ending, Kind, Outcome, Rejection
from capabilities.outreach.standing import standing_of

SEND = "email.send"
RETRY_AFTER = timedelta(hours=1)
MOST_FAILURES = 3


def email_of(draft: Draft) -> Message | None:
    """The log has a row from just before the mail server is called, and none if the email surely did not go."""
    return Message.objects.filter(root_run_id=draft.run_id, kind=MailKind.OUTGOING).first()


def latest_approval(draft: Draft) -> Approval | None:
    asked = Approval.objects.filter(root_run_id=draft.run_id, raised_by=RaisedBy.ACTION, action=SEND)
    return asked.order_by("created_at").last()


def follow(draft: Draft) -> None:
    """The caller has locked the enrollment, so no send of it can begin meanwhile."""
    # The run is read first: whatever it wrote before it ended is then seen too.
    run = Run.objects.defer("snapshot", "principal", "input", "result").get(pk=draft.run_id)
    approval = draft.approval = latest_approval(draft)
    if email := email_of(draft):
        _follow_send(draft, run, email)
    elif approval and approval.status == Decision.REJECTED:
        _rejected(draft, approval.answer or Rejection.SKIP)
    elif stale := standing_of(draft.enrollment).why_stale(draft):
        _withdraw(draft, run, stale)
    elif run.actor_id != draft.enrollment.campaign.owner_id:
        _withdraw(draft, run, "The campaign has another owner.")
    elif run.ended:
        _failed(draft, run)
    elif approval:
        draft.outcome = Outcome.APPROVED if approval.status == Decision.APPROVED else Outcome.PROPOSED
    draft.save()


def release(root_run_id: UUID) -> None:
    """Have a send that was held look again. So too one that is being held this very moment."""
    maybe_held = Run.objects.filter(
        Q(blocked_on=WaitingOn.DELAY) | Q(heartbeat_at__isnull=False), root_run_id=root_run_id
    )
    for run_id in maybe_held.values_list("id", flat=True):
        wake(run_id)


def _follow_send(draft: Draft, run: Run, email: Message) -> None:
    enrollment = draft.enrollment
    if not (email.confirmed or run.ended):
        draft.outcome = Outcome.APPROVED  # It cannot be called back, so its result is awaited.
        return
    draft.outcome = Outcome.SENT if email.confirmed else Outcome.UNKNOWN
    enrollment.thread_id = enrollment.thread_id or email.thread_id
    enrollment.touches_sent += draft.kind != Kind.ANSWER
    # Counted from now and not from the log's row, which is older than the send if that was tried again.
    enrollment.go_on(after=enrollment.campaign.wait)


def _rejected(draft: Draft, way: str) -> None:
    draft.outcome, enrollment = Outcome.REJECTED, draft.enrollment
    if way == Rejection.EXIT:
        enrollment.end(Ending.EXITED)
    elif way == Rejection.SKIP and draft.kind == Kind.ANSWER:
        enrollment.end(Ending.REPLIED)
    else:
        enrollment.go_on(after=enrollment.campaign.wait if way == Rejection.SKIP else timedelta())


def _withdraw(draft: Draft, run: Run, why: str) -> None:
    draft.outcome, draft.explanation = Outcome.WITHDRAWN, why
    draft.enrollment.go_on()
    run_manager.cancel_tree(run)


def _failed(draft: Draft, run: Run) -> None:
    """Nothing went out. It is drafted again by itself only where that wastes nobody's review and undoes no cancel."""
    enrollment = draft.enrollment
    cancelled = {"code": "cancelled", "message": "Someone cancelled its run."}
    unsent = {"code": "not_sent", "message": "Its run ended without sending it."}
    error = run.error or (cancelled if run.status == RunStatus.CANCELLED else unsent)
    earlier = enrollment.drafts.exclude(pk=draft.pk).order_by("-id").values_list("outcome", flat=True)
    is_last_try = list(earlier[: MOST_FAILURES - 1]) == [Outcome.FAILED] * (MOST_FAILURES - 1)
    was_approved = draft.approval and draft.approval.status == Decision.APPROVED

    draft.outcome, draft.failure_code, draft.explanation = Outcome.FAILED, error["code"], error["message"]
    if run.error and not (was_approved or is_last_try):
        enrollment.go_on(after=RETRY_AFTER)
    else:
        enrollment.stall(f"The last email was not sent. {error['message']}")
