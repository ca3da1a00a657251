"""What becomes of one message in a mailbox: a row and an event if it answers one of ours, and otherwise nothing."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentic.accounts.tenancy import current_tenant
from agentic.connections.models import Connection
from agentic.db.connection import release_connection
from agentic.runs.models import Run
from agentic.runs.wakeups import wake
from agentic.triggers.router import publish
from capabilities.mail import event_types
from capabilities.mail.content import bounces, intent
from capabilities.mail.content.parsing import Mail
from capabilities.mail.content.quotes import excerpt, new_text
from capabilities.mail.hooks import tell_news
from capabilities.mail.incoming import matching
from capabilities.mail.mime import KEY_HEADER
from capabilities.mail.models import Kind, Message, Suppression
from capabilities.mail.suppression import suppress
from capabilities.mail.transports.port import Envelope

_EVENTS: dict[str, str] = {
    Kind.REPLY: event_types.EMAIL_RECEIVED,
    Kind.AUTO_REPLY: event_types.EMAIL_AUTO_REPLIED,
    Kind.BOUNCE: event_types.EMAIL_BOUNCED,
    Kind.OPT_OUT: event_types.EMAIL_OPTED_OUT,
}


def receive(address: str, mailbox: Connection | None, envelope: Envelope) -> None:
    """Safe to repeat, and to do in two places at once."""
    head = Mail(envelope.headers)
    written_at = max(envelope.received_at, min(head.date or envelope.received_at, timezone.now()))
    arrival = _Arrival(address, mailbox, envelope, head, written_at)
    if head.sender == address and (own := matching.sent_from(address).filter(key=head.header(KEY_HEADER)).first()):
        if not own.filed_as:
            matching.sent_from(address).filter(pk=own.pk).update(filed_as=head.message_id or own.message_id)
        _confirm([own])
    elif bounces.is_report(head):
        arrival.as_report()
    else:
        arrival.as_answer()


def _confirm(messages: list[Message]) -> None:
    """These have surely gone. A run that doubts it looks again, and spares a person the question."""
    for message in messages:
        if not message.confirmed and message.run_id:
            with transaction.atomic():
                Message.objects.filter(pk=message.pk).update(confirmed=True)
                wake(message.run_id)


@dataclass(frozen=True)
class _Arrival:
    address: str
    mailbox: Connection | None
    envelope: Envelope
    head: Mail
    written_at: datetime

    def _whole(self) -> Mail:
        release_connection()
        return Mail(self.envelope.fetch() or self.envelope.headers)

    def as_answer(self) -> None:
        head, ids = self.head, self.head.ids_in("In-Reply-To", "References")
        named = matching.referred_to(self.address, ids)
        lately = [] if intent.is_bulk(head) else matching.lately_to(self.address, [head.sender], self.written_at)
        in_thread = next(iter(named or matching.thread_of_reply(self.address, ids)), None)
        answered = in_thread or matching.on_topic(lately, head.subject)
        sent = answered or next(iter(lately), None)
        # The owner's own words in a thread are no reply, unless they wrote to themselves to try it out.
        if not sent or (head.sender == self.address and not (answered and self.address in sent.recipients)):
            return
        _confirm(named)
        if intent.is_absence_notice(head) or (answered and intent.is_receipt(head)):
            self._store(Kind.AUTO_REPLY, sent, self._whole())
            return
        if not answered and (intent.is_generated(head) or intent.is_receipt(head)):
            return
        mail = self._whole()
        own_subject = "" if matching.on_topic([sent], head.subject) else intent.topic(head.subject)
        if intent.asks_to_stop(new_text(mail.text)) or intent.asks_to_stop(own_subject):
            # Someone who answers from another address than the one that we wrote to means that one too.
            meant = {head.sender, *(sent.recipients if len(sent.recipients) == 1 else ())} - {""}
            self._store(Kind.OPT_OUT, sent, mail, dict.fromkeys(meant, Suppression.Reason.OPTED_OUT))
        else:
            self._store(Kind.REPLY if answered else Kind.ASIDE, sent, mail)

    def as_report(self) -> None:
        mail = self._whole()
        failures = {failure.address: failure for failure in bounces.failures(mail)}
        named = matching.quoted_in(self.address, mail.content.decode("ascii", "replace"))
        _confirm(named)
        sent = next(iter(named or matching.lately_to(self.address, failures, self.written_at)), None)
        if not (sent and failures):
            return
        failed = [failures[address] for address in sent.recipients if address in failures]
        # An address that forwards is reported under the name of its target, and may itself be sound.
        addresses = [failure.address for failure in failed] or (sent.recipients if len(sent.recipients) == 1 else [])
        hard = {failure.address: Suppression.Reason.BOUNCED for failure in failed if failure.is_hard}
        status = next(iter(failed or failures.values())).status
        self._store(Kind.BOUNCE, sent, mail, hard, recipients=addresses, status=status)

    @transaction.atomic
    def _store(
        self, kind: Kind, sent: Message, mail: Mail, suppressed: dict[str, Any] | None = None, **facts: Any
    ) -> None:
        text = "" if kind == Kind.ASIDE else new_text(mail.text)
        body = excerpt(text)
        marks = [self.address, mail.message_id or mail.text, mail.sender, mail.header("Date"), mail.subject]
        message, is_new = Message.objects.get_or_create(
            organization_id=current_tenant(),
            key=hashlib.sha256(repr(marks).encode()).hexdigest(),
            defaults={
                "kind": kind,
                "mailbox": self.mailbox,
                "thread_id": sent.thread_id,
                "message_id": "" if kind == Kind.ASIDE else mail.message_id,
                "sender": mail.sender,
                "recipients": [self.address],
                "subject": "" if kind == Kind.ASIDE else mail.subject,
                "body": body,
            },
        )
        if not is_new:
            return
        for address, reason in sorted((suppressed or {}).items()):
            suppress(address, reason, f"Status {facts['status']}." if facts.get("status") else "", sent.thread_id)
        if kind in _EVENTS:
            data = {name: getattr(message, name) for name in ("thread_id", "message_id", "subject", "body")}
            data |= {"mailbox": self.address, "from": mail.sender, "truncated": body != text, **facts}
            publish(message.organization_id, _EVENTS[kind], data, producer="mail", depth=_depth(sent))
        for address in facts.get("recipients") or [mail.sender]:
            tell_news(address, sent.thread_id)


def _depth(sent: Message) -> int:
    """A trigger that answers each reply could otherwise talk to another machine for ever."""
    depth = Run.objects.filter(Q(pk=sent.run_id)).values_list("event_depth", flat=True).first()
    return 0 if depth is None else depth + 1
