"""The reasons not to send, looked for at the moment of sending."""

from contextlib import suppress

from django.db.models import Subquery

from agentic.connections.models import Connection
from agentic.events.models import PlatformEvent
from agentic.tools import ToolError, ToolInvocation
from capabilities.mail.event_types import EMAIL_RECEIVED
from capabilities.mail.hooks import SEND_CHECKS
from capabilities.mail.mailboxes import MAILBOX
from capabilities.mail.models import Kind, Message
from capabilities.mail.shapes import Email
from capabilities.mail.suppression import suppressions_of

_REPLIED = "The thread has had a reply."
_ANSWERS: dict[str, str] = {
    Kind.REPLY: _REPLIED,
    Kind.ASIDE: "The recipient has written since, outside the thread.",
    Kind.OPT_OUT: "The recipient has opted out.",
    Kind.BOUNCE: "An earlier email of the thread bounced.",
}


class Skip(Exception):
    pass


def check(call: ToolInvocation, email: Email) -> None:
    """Call it in a transaction."""
    for reason_to_skip in (*SEND_CHECKS, _suppressed, _answered):
        if reason := reason_to_skip(call, email):
            raise Skip(reason)


def why_needless(call: ToolInvocation, email: Email) -> str | None:
    """By what is known already. An email that only some may get is still reviewed, since an edit can mend it."""
    with suppress(ToolError):
        return _suppressed(call, email) or _answered(call, email)
    return None


def _suppressed(call: ToolInvocation, email: Email) -> str | None:
    found = suppressions_of(email.to)
    listed = ", ".join(f"{address} ({row.get_reason_display().lower()})" for address, row in found.items())
    if 0 < len(found) < len(email.to):  # The others expect it, so this must not pass unnoticed.
        raise ToolError(f"Nothing was sent. Leave out those on the suppression list: {listed}.", "recipient_suppressed")
    return f"On the suppression list: {listed}." if found else None


def _answered(call: ToolInvocation, email: Email) -> str | None:
    if not email.unless_replied:
        return None
    thread = Message.objects.filter(thread_id=str(email.thread_id))
    if kind := thread.filter(kind__in=_ANSWERS).values_list("kind").first():
        return _ANSWERS[kind[0]]
    began = Subquery(thread.order_by("created_at").values("created_at")[:1])
    if Message.objects.filter(sender__in=email.to, kind__in=[Kind.REPLY, Kind.ASIDE], created_at__gt=began).exists():
        return _ANSWERS[Kind.ASIDE]
    by_webhook = PlatformEvent.objects.filter(type=EMAIL_RECEIVED, data__contains={"thread_id": email.thread_id})
    return _REPLIED if by_webhook.exists() else None


def other_mailboxes(email: Email) -> list[Connection]:
    """A thread that was begun from another mailbox gets its replies there."""
    if not email.unless_replied:
        return []
    earlier = Message.objects.filter(thread_id=str(email.thread_id), kind=Kind.OUTGOING, mailbox__isnull=False)
    addresses = set(earlier.exclude(sender=email.sender).values_list("sender", flat=True))
    live = list(Connection.objects.filter(kind=MAILBOX, display_name__in=addresses, revoked_at=None))
    if unreadable := addresses - {mailbox.display_name for mailbox in live}:
        message = f"Replies would have gone to {min(unreadable)}, and that connection has been revoked."
        raise ToolError(message, "connection_revoked")
    return live
