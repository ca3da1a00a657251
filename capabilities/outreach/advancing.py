"""An enrollment's one step: read what has happened, and then end, wait, or start the next draft."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agentic.accounts.members import acting_member
from agentic.approvals.decisions import with_status
from agentic.approvals.models import Status as Decision
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions.installing import installed
from agentic.jobs.registry import Job
from agentic.lifecycle import run_manager
from agentic.runs.models import Source
from capabilities.outreach.activities import log_correspondence
from capabilities.outreach.briefing import run_input
from capabilities.outreach.contacts import Contact, rivals
from capabilities.outreach.definition_templates import TOUCH
from capabilities.outreach.following import RETRY_AFTER, follow
from capabilities.outreach.holds import NEEDS_AN_OWNER, why_held
from capabilities.outreach.models import OPEN, Draft, Ending, Enrollment, Kind, Outcome, State
from capabilities.outreach.standing import Standing, standing_of, would_miss_a_reply

LOOK_FOR_ADDRESS = timedelta(days=1)


def lockable() -> QuerySet[Enrollment]:
    return Enrollment.objects.select_for_update(no_key=True, of=["self"])


def open_draft(enrollment: Enrollment) -> Draft | None:
    return enrollment.drafts.filter(outcome__in=OPEN).first()


@transaction.atomic
def advance(enrollment_id: UUID, owner: Job) -> datetime | None:
    """Safe to call at any time, and as often as one likes. Returns when there is next something to do."""
    if not (enrollment := lockable().filter(pk=enrollment_id).first()):
        return None
    draft = catch_up(enrollment)
    if draft or enrollment.ended or why_held(enrollment.campaign):
        return None  # The run's end or a resume calls again.
    if enrollment.is_due:
        _save(enrollment, _next_draft(enrollment, owner))
    return enrollment.next_due_at


def catch_up(enrollment: Enrollment) -> Draft | None:
    """Record what has happened to a locked enrollment. Returns its draft, if one is still open."""
    if draft := open_draft(enrollment):
        follow(draft)
        draft = draft if draft.is_open else None
    standing = standing_of(enrollment)
    if standing.reply and not enrollment.replied_at:
        enrollment.replied_at = standing.reply.created_at
    if standing.ending:
        enrollment.end(standing.ending)
    elif not draft:
        _take_in(enrollment, standing)
    log_correspondence(enrollment)
    _save(enrollment, draft)
    return draft


def _take_in(enrollment: Enrollment, standing: Standing) -> None:
    assert standing.contact
    if standing.reply:
        answers = enrollment.drafts.filter(reply_id=standing.reply.id)
        if answers.filter(outcome__in=[Outcome.SENT, Outcome.UNKNOWN]).exists():
            enrollment.end(Ending.REPLIED)
        elif not answers.exists():
            enrollment.go_on()
    enrollment.person_name = standing.contact.person_name
    _identify(enrollment, standing.contact)


def _identify(enrollment: Enrollment, contact: Contact) -> None:
    """An address that is found later, or a promotion to the CRM, may show them to be enrolled already."""
    found = {"email": contact.email, **dict(contact.identities)}
    if found.items() <= vars(enrollment).items():
        return
    # If another takes the address at this very moment, the database refuses one, whose job then finds its rival.
    if rivals(enrollment.campaign_id, [contact], but=enrollment.id):
        enrollment.end(Ending.DUPLICATE)
    else:
        vars(enrollment).update(found)


def _next_draft(enrollment: Enrollment, owner: Job) -> Draft | None:
    reply = standing_of(enrollment).reply
    if not enrollment.email:
        enrollment.go_on(after=LOOK_FOR_ADDRESS)
    elif not reply and enrollment.touches_sent >= enrollment.campaign.touches:
        enrollment.end(Ending.FINISHED)
    elif not reply and would_miss_a_reply(enrollment):
        enrollment.end(Ending.NO_MAILBOX)
    elif not (actor := acting_member(enrollment.campaign.owner_id)):
        enrollment.stall(NEEDS_AN_OWNER)
    else:
        kind = Kind.ANSWER if reply else Kind.NUDGE if enrollment.touches_sent else Kind.FIRST
        key = f"outreach:{enrollment.id}:{enrollment.drafts.count() + 1}"
        command = run_manager.StartRunCommand(
            actor, installed(TOUCH).id, run_input(enrollment, kind), key, Source.TRIGGER, owner=(owner, enrollment.id)
        )
        try:
            run = run_manager.start(command).run
        except Refusal as refusal:
            _not_started(enrollment, refusal)
            return None
        enrollment.next_due_at = None
        fields = {"kind": kind, "run_id": run.id, "reply_id": reply and reply.id}
        return enrollment.drafts.create(organization_id=enrollment.organization_id, **fields)
    return None


def _not_started(enrollment: Enrollment, refusal: Refusal) -> None:
    if refusal.reason == Reason.BUDGET_DENIED:  # The daily cap clears by itself.
        enrollment.go_on(after=RETRY_AFTER)
    else:
        enrollment.stall(f"Its next email could not be drafted. {refusal.message}")


def _save(enrollment: Enrollment, draft: Draft | None) -> None:
    enrollment.active_run_id = draft.run_id if draft else None
    if not enrollment.ended:
        asking = draft and with_status(Decision.PENDING).filter(root_run_id=draft.run_id).exists()
        idle = State.ACTIVE if enrollment.email else State.NEEDS_CONTACT_DATA
        enrollment.state = State.AWAITING_APPROVAL if asking else idle
    enrollment.version += 1
    enrollment.save()
