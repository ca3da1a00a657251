"""Which of a mailbox's own emails an incoming one is about, if any. All other mail is its owner's business."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from capabilities.mail.content.intent import topic
from capabilities.mail.mime import KEY_HEADER
from capabilities.mail.models import Kind, Message
from capabilities.mail.shapes import MESSAGE_ID

# For this long after an email, what its recipient writes is taken to follow from it. A nudge can be months later.
MEMORY = timedelta(days=180)
CLOCK_SKEW = timedelta(minutes=10)


def sent_from(address: str) -> QuerySet[Message]:
    """By address, so that threads outlive a connection that was revoked and made again."""
    return Message.objects.filter(kind=Kind.OUTGOING, sender=address).order_by("-created_at")


def referred_to(address: str, ids: Collection[str]) -> list[Message]:
    """Our emails with these Message-IDs, the latest first."""
    return list(sent_from(address).filter(Q(message_id__in=ids) | Q(filed_as__in=ids))) if ids else []


def quoted_in(address: str, report: str) -> list[Message]:
    """A bounce returns our email's headers, in a part of their own or in its text."""
    keys = re.findall(rf"{KEY_HEADER}: *(\w+)", report, re.IGNORECASE)[:10]
    return list(sent_from(address).filter(key__in=keys)) or referred_to(address, re.findall(MESSAGE_ID, report)[:500])


def thread_of_reply(address: str, ids: Collection[str]) -> list[Message]:
    """Some programs name only the message that they answer, which may be someone else's reply."""
    replies = Message.objects.filter(kind=Kind.REPLY, message_id__in=ids).values("thread_id")
    return list(sent_from(address).filter(thread_id__in=replies)[:1]) if ids else []


def lately_to(address: str, recipients: Collection[str], written_at: datetime) -> list[Message]:
    lately = sent_from(address).filter(created_at__range=(written_at - MEMORY, written_at + CLOCK_SKEW))
    return list(lately.filter(recipients__overlap=list(recipients))[:50])


def on_topic(candidates: list[Message], subject: str) -> Message | None:
    return next((sent for sent in candidates if topic(sent.subject) == topic(subject)), None)
