"""Brings what a conversation's runs ask and find back into it."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet, Subquery

from agentic.approvals.models import Approval, Status
from agentic.conversations.markup import link, plain
from agentic.conversations.models import Conversation, Message
from agentic.conversations.output import reword, say
from agentic.conversations.reports import report_on
from agentic.engine.port import Lane
from agentic.jobs.registry import job
from agentic.memory.privacy import closed_to
from agentic.runs.models import Run


def runs_of(conversation_id: UUID, person_id: UUID | None = None) -> QuerySet[Run]:
    """But for one that a colleague has retried with private memories of their own. Naming its person saves a look."""
    person = person_id or Subquery(Conversation.objects.filter(pk=conversation_id).values("created_by_id"))
    runs = Run.objects.filter(~closed_to(person), owner_id=conversation_id, parent_run_id=None)
    return runs.defer("snapshot", "input", "principal")


@job("conversations.follow", lane=Lane.INTERACTIVE)
def follow(conversation_id: UUID) -> datetime | None:
    """Nothing tells an owner that an approval has expired, so this comes back when the first one does."""
    said = Message.objects.filter(conversation_id=conversation_id)
    reported = said.filter(kind=Message.Kind.REPORT).values("run_id")
    deadlines = []
    for run in runs_of(conversation_id).exclude(pk__in=reported).order_by("created_at"):
        # A retry answers the message that began the work.
        if not (start := said.filter(run_id=run.journal_id, kind=Message.Kind.REPLY).first()) or not start.turn:
            continue
        deadlines += _show_approvals(start.turn, run)
        if run.ended:
            say(start.turn, Message.Kind.REPORT, f"report:{run.id}", run_id=run.id, **report_on(run))
    return min(deadlines, default=None)


def _show_approvals(turn: Message, run: Run) -> list[datetime]:
    asked = Message.objects.filter(turn=turn, run_id=run.id, kind=Message.Kind.APPROVAL)
    shown = {message.approval_id: message for message in asked}
    approvals = Approval.objects.filter(root_run_id=run.id).select_related("resolved_by").order_by("created_at")
    deadlines = []
    for approval in approvals.defer("proposed_arguments", "preview"):
        is_open = approval.current_status == Status.PENDING
        subject = link(approval.target_summary[:300], f"/inbox/{approval.id}/")
        text = f"{subject} needs approval." if is_open else f"{subject} was {plain(approval.outcome)}."
        if approval.id not in shown:
            say(turn, Message.Kind.APPROVAL, f"approval:{approval.id}", text, run_id=run.id, approval_id=approval.id)
        elif shown[approval.id].text != text:
            reword(shown[approval.id], text)
        deadlines += [approval.expires_at] * is_open
    return deadlines
