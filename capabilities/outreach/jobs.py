"""Where campaigns meet the rest: the job that owns their runs, their review, and the hooks of mail and prospects."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agentic.approvals.reviews import Review, require_review
from agentic.jobs.registry import job
from agentic.runs.models import Run
from agentic.tools import ToolDeferred, ToolError, ToolInvocation
from capabilities.mail.hooks import on_news, send_check
from capabilities.mail.shapes import Email
from capabilities.outreach import advancing
from capabilities.outreach.briefing import facts
from capabilities.outreach.following import SEND, email_of, release
from capabilities.outreach.holds import why_held
from capabilities.outreach.models import LIVE, Campaign, Ending, Enrollment, Rejection
from capabilities.outreach.pacing import in_line, next_in_line, successors
from capabilities.outreach.standing import standing_of
from capabilities.signals.merging import on_contact_merge

# A held send must name a time. A resume wakes it at once.
HOLD = timedelta(days=1)


def _give_up(enrollment_id: UUID) -> None:
    problem = "It could not be moved on. The server's log says why."
    Enrollment.objects.filter(LIVE, pk=enrollment_id).update(problem=problem, next_due_at=None)
    _pass_on_turn(enrollment_id)


@job("outreach.enrollment", on_give_up=_give_up, no_retry="Its campaign drafts again. See the person's page there.")
def advance(enrollment_id: UUID) -> datetime | None:
    again = advancing.advance(enrollment_id, advance)
    _pass_on_turn(enrollment_id)
    return again


def _pass_on_turn(enrollment_id: UUID) -> None:
    for successor in successors(enrollment_id):
        advance.enqueue(successor)


@job("outreach.campaign")
def wake_campaign(campaign_id: UUID) -> None:
    """After whatever concerns many of its enrollments at once, so that the request need not wait."""
    unfinished = Enrollment.objects.filter(LIVE | Q(active_run_id__isnull=False), campaign=campaign_id)
    awake = unfinished.filter(~in_line() | Q(id__in=next_in_line(Campaign.objects.get(pk=campaign_id))))
    for enrollment_id, run_id in awake.order_by("enrolled_at", "id").values_list("id", "active_run_id"):
        advance.enqueue(enrollment_id)
        if run_id:
            release(run_id)


require_review(
    advance,
    Review(
        action=SEND,
        reason="Every campaign email is reviewed.",
        editable=("subject", "body"),
        rejections=dict(Rejection.choices),
        note_hint="If you do not approve, the agent reads it for its next draft.",
        facts=facts,
        subject_page="admin:enrollment",
    ),
)


@on_news
def hear(address: str, thread_id: str | None) -> None:
    concerned = Q(email=address) | (Q(thread_id=thread_id) if thread_id else Q())
    for enrollment_id in Enrollment.objects.filter(LIVE, concerned).order_by("id").values_list("id", flat=True):
        advance.enqueue(enrollment_id)


@on_contact_merge
def follow_contact(gone_id: UUID, kept_id: UUID) -> None:
    """Of two live enrollments, the one that is further along stays. Ended ones follow too, as they bar a new one."""
    both = advancing.lockable().filter(LIVE, prospect_person_id__in=[gone_id, kept_id]).order_by("id")
    live = sorted(both, key=lambda enrollment: (-enrollment.touches_sent, not enrollment.active_run_id))
    for double in live[1:]:
        double.end(Ending.DUPLICATE)
        double.save()
    Enrollment.objects.filter(prospect_person_id=gone_id).update(prospect_person_id=kept_id)
    for enrollment in live:
        advance.enqueue(enrollment.id)


@send_check
def check_send(call: ToolInvocation, email: Email) -> str | None:
    """The last word on a campaign's email. It goes by the run's owner, which no edit of a draft or workflow changes."""
    owner_id = Run.objects.filter(pk=call.root_run_id, owner=advance.name).values_list("owner_id", flat=True).first()
    if not owner_id:
        return None
    enrollment = advancing.lockable().filter(pk=owner_id).first()
    draft = enrollment and advancing.open_draft(enrollment)
    if not (enrollment and draft and draft.run_id == call.root_run_id):
        return "Its campaign no longer waits for this email."
    if stale := standing_of(enrollment).why_stale(draft):
        return stale
    if email.to != [enrollment.email]:
        raise ToolError("A campaign's run may write only to the enrolled person.", "wrong_recipient")
    if (earlier := email_of(draft)) and earlier.key != call.key:
        return "A campaign's run sends one email, and this one has."
    if held := why_held(enrollment.campaign):
        raise ToolDeferred(held, timezone.now() + HOLD)
    return None
