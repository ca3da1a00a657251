"""Replies to the deployment's own address, which a mail provider hands to a signed webhook."""

from typing import Any

from capabilities.mail.content.intent import asks_to_stop
from capabilities.mail.content.parsing import printable
from capabilities.mail.content.quotes import excerpt, new_text
from capabilities.mail.models import Kind, Message, Suppression
from capabilities.mail.suppression import suppress


def take_reply(data: dict[str, Any]) -> dict[str, Any]:
    """The event's data, with its text treated as that of a reply in a mailbox is."""
    if not isinstance(data.get("body"), str):
        return data
    text = new_text(printable(data["body"]))
    if asks_to_stop(text):
        sent = Message.objects.filter(kind=Kind.OUTGOING, thread_id=str(data.get("thread_id"))).first()
        if sent and len(sent.recipients) == 1:
            suppress(sent.recipients[0], Suppression.Reason.OPTED_OUT, thread_id=sent.thread_id)
    return {**data, "body": excerpt(text), "truncated": excerpt(text) != text}
