"""What the CRM and the mailbox say of an enrollment right now. Its job and the last check before a send both ask."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from capabilities.mail.models import Kind as MailKind
from capabilities.mail.models import Message
from capabilities.mail.outbox import mail_is_kept
from capabilities.mail.suppression import suppression_of
from capabilities.outreach.contacts import Contact, contacts
from capabilities.outreach.models import Draft, Ending, Enrollment


@dataclass(frozen=True)
class Standing:
    contact: Contact | None
    # The latest thing that they wrote. An out-of-office notice is not one.
    reply: Message | None
    ending: str | None

    def why_stale(self, draft: Draft) -> str | None:
        """Why this draft must no longer go out."""
        if self.ending:
            return f"The enrollment ended: {Ending(self.ending).label.lower()}."
        if self.reply and self.reply.id != draft.reply_id:
            return "They wrote after this was drafted."
        if self.contact and self.contact.email != draft.enrollment.email:
            return "Their address changed after this was drafted."
        return None


def correspondence(enrollment: Enrollment) -> QuerySet[Message]:
    """The thread, and whatever else has come from their address since they were enrolled. Oldest first."""
    theirs = Q(sender=enrollment.email or "", created_at__gte=enrollment.enrolled_at) & ~Q(kind=MailKind.OUTGOING)
    in_thread = Q(thread_id=enrollment.thread_id) if enrollment.thread_id else Q()
    return Message.objects.filter(theirs | in_thread).order_by("created_at", "id")


def would_miss_a_reply(enrollment: Enrollment) -> bool:
    """Nobody reads an earlier owner's revoked mailbox, or the deployment's own address. Nothing leaves the Outbox."""
    unwatched = Q(mailbox__revoked_at__isnull=False) & ~Q(mailbox__owner=enrollment.campaign.owner_id)
    if not mail_is_kept():
        unwatched |= Q(mailbox=None)
    return correspondence(enrollment).filter(unwatched, kind=MailKind.OUTGOING).exists()


def standing_of(enrollment: Enrollment) -> Standing:
    contact = next(iter(contacts(enrollment.person_kind, [enrollment.person_id])), None)
    messages = list(correspondence(enrollment).defer("body"))
    reply = next((row for row in reversed(messages) if row.kind in (MailKind.REPLY, MailKind.ASIDE)), None)
    ending = enrollment.ended_reason or _unwelcome(enrollment, messages) or _overtaken(enrollment, contact, reply)
    return Standing(contact, reply, ending)


def _unwelcome(enrollment: Enrollment, messages: list[Message]) -> str | None:
    if enrollment.email and (suppression := suppression_of(enrollment.email)):
        return suppression.reason if suppression.reason in Ending.values else Ending.SUPPRESSED
    # Not every bounce puts the address on the list.
    return Ending.BOUNCED if any(row.kind == MailKind.BOUNCE for row in messages) else None


def _overtaken(enrollment: Enrollment, contact: Contact | None, reply: Message | None) -> str | None:
    if contact is None:
        return Ending.PERSON_DELETED
    if enrollment.thread_id and contact.email != enrollment.email:
        return Ending.ADDRESS_CHANGED
    if reply and (reply.kind == MailKind.ASIDE or reply.thread_id != enrollment.thread_id):
        return Ending.REPLIED  # Outside the campaign's thread, so the answer is not the campaign's to draft.
    return None
