"""One attempt to send: wait for its turn, read the mailbox, log in, check once more, claim, and only then send."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from email.utils import parseaddr
from threading import Lock
from uuid import UUID

from django.conf import settings
from django.db import OperationalError, transaction
from django.utils import timezone

from agentic.connections import pacing
from agentic.connections.connecting import mark_needs_reauth
from agentic.connections.models import Connection
from agentic.db.connection import release_connection
from agentic.tools import ToolDeferred, ToolError, ToolInvocation
from capabilities.mail import suppression
from capabilities.mail.incoming.reading import read_mailbox
from capabilities.mail.mailboxes import BUDGET_CLASS, mailbox_of, transport
from capabilities.mail.models import Message, Suppression
from capabilities.mail.outgoing.checks import Skip, check, other_mailboxes, why_needless
from capabilities.mail.outgoing.composing import draft, message_id
from capabilities.mail.shapes import Email, Sent
from capabilities.mail.smtp import NoSuchAddress
from capabilities.mail.transports import shared
from capabilities.mail.transports.port import LoginRefused, MailboxDown, OverQuota, Send

QUEUE_SECONDS = 10
OUTAGE_PATIENCE = timedelta(minutes=5)

# Providers allow an account few sessions, and many runs wake when its window opens. Nothing else rests on these.
_turns: dict[UUID, Lock] = {}


def _address_of(mailbox: Connection | None) -> str:
    return mailbox.display_name if mailbox else parseaddr(settings.DEFAULT_FROM_EMAIL)[1]


def complete(user_id: UUID, email: Email) -> Email:
    """A later message's id is easily given for its thread's, and no reply would be found under that."""
    known = Message.objects.filter(message_id=email.thread_id or "").order_by("created_at")
    thread_id = email.thread_id and (known.values_list("thread_id", flat=True).first() or email.thread_id)
    return email.model_copy(update={"sender": _address_of(mailbox_of(user_id)), "thread_id": thread_id})


def send(call: ToolInvocation, email: Email) -> Sent:
    mailbox = mailbox_of(call.user_id)
    if _address_of(mailbox) != email.sender:
        raise ToolDeferred("The sender has changed since policy was asked.", timezone.now())
    if sent := _on_record(call):
        return sent
    try:
        with transaction.atomic():
            check(call, email)
        if mailbox:
            return _from_mailbox(call, email, mailbox)
        _read(other_mailboxes(email))
        with shared.sending() as deliver:
            return _claim_and_deliver(call, email, None, deliver)
    except Skip as skip:
        return _skipped(call, email, str(skip))


def if_needless(call: ToolInvocation, email: Email) -> Sent | None:
    return _skipped(call, email, reason) if (reason := why_needless(call, email)) else None


def _skipped(call: ToolInvocation, email: Email, reason: str) -> Sent:
    return Sent(message_id=None, thread_id=email.thread_id or message_id(call, email), skipped=True, reason=reason)


def _from_mailbox(call: ToolInvocation, email: Email, mailbox: Connection) -> Sent:
    with _turn(mailbox):
        pacing.await_turn(mailbox.id, BUDGET_CLASS, call.run_id)
        _read([mailbox, *other_mailboxes(email)])
        if sent := _on_record(call):
            return sent
        release_connection()
        with _deferring(mailbox), transport(mailbox.provider).sending(mailbox) as deliver:
            return _claim_and_deliver(call, email, mailbox, deliver)


def _read(mailboxes: list[Connection]) -> None:
    for mailbox in mailboxes:
        try:
            if not read_mailbox(mailbox):
                raise ToolDeferred(f"{mailbox} is still being read for replies.", timezone.now())
        except MailboxDown as fault:
            patience = timedelta() if isinstance(fault, LoginRefused) and mailbox.works else OUTAGE_PATIENCE
            raise ToolDeferred(f"{mailbox} cannot be read for replies. {fault}", timezone.now() + patience) from None
    release_connection()


def _claim_and_deliver(call: ToolInvocation, email: Email, mailbox: Connection | None, deliver: Send) -> Sent:
    with call.claim():
        check(call, email)
        reservation = pacing.reserve(mailbox.id, BUDGET_CLASS) if mailbox else None
        message = draft(call, email, mailbox)
        # An earlier attempt that is in doubt has left a row, and the link in its email must go on working.
        if earlier := Message.objects.filter(key=call.key).first():
            message.id, message.unsubscribe_token = earlier.id, earlier.unsubscribe_token
            message.created_at, message._state.adding = earlier.created_at, False
        message.save()
    try:
        deliver(message)
    except (ToolError, MailboxDown) as refusal:
        with transaction.atomic():
            if reservation:
                reservation.delete()
            if not earlier:
                message.delete()
            if isinstance(refusal, NoSuchAddress):
                suppression.suppress(refusal.address, Suppression.Reason.BOUNCED, str(refusal))
        raise
    with suppress(OperationalError):  # The call's receipt outlasts an outage, and this row only says "may have gone".
        confirm(call, email)
    return Sent(message_id=message.message_id, thread_id=message.thread_id)


@contextmanager
def _turn(mailbox: Connection) -> Iterator[None]:
    lock = _turns.setdefault(mailbox.id, Lock())
    release_connection()
    if not lock.acquire(timeout=QUEUE_SECONDS):
        later = timezone.now() + timedelta(seconds=random.uniform(1, 6) * QUEUE_SECONDS)
        raise ToolDeferred(f"{mailbox} is busy with other emails.", later)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _deferring(mailbox: Connection) -> Iterator[None]:
    """The first two go round again at once, to wait for the connection as any other call then does."""
    try:
        yield
    except LoginRefused as fault:
        mark_needs_reauth(mailbox, str(fault))
        raise ToolDeferred(str(fault), timezone.now()) from None
    except OverQuota as fault:
        pacing.hold(mailbox, str(fault), timezone.now() + fault.pause)
        raise ToolDeferred(str(fault), timezone.now()) from None
    except MailboxDown as fault:
        raise ToolDeferred(str(fault), timezone.now() + OUTAGE_PATIENCE) from None


def confirm(call: ToolInvocation, email: Email) -> Sent:
    """The provider, or a person, says that it went. A trial has no row, and gets the result alone."""
    Message.objects.filter(key=call.key).update(confirmed=True)
    own_id = message_id(call, email)
    return _on_record(call) or Sent(message_id=own_id, thread_id=email.thread_id or own_id)


def look_up(call: ToolInvocation, email: Email) -> Sent | None:
    """Its copy in the mailbox shows that an interrupted send went, and so does any answer to it."""
    in_doubt = Message.objects.select_related("mailbox").filter(key=call.key, confirmed=False).first()
    if in_doubt and in_doubt.mailbox:
        with suppress(MailboxDown):
            read_mailbox(in_doubt.mailbox)
    return _on_record(call)


def _on_record(call: ToolInvocation) -> Sent | None:
    ids = Message.objects.filter(key=call.key, confirmed=True).values("message_id", "thread_id").first()
    return Sent(**ids) if ids else None
