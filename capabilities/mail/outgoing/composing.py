"""From a call to its row."""

from agentic.connections.models import Connection
from agentic.tools import ToolInvocation
from capabilities.mail.addresses import digest
from capabilities.mail.models import Kind, Message, new_token
from capabilities.mail.shapes import Email

MOST_REFERENCES = 20


def message_id(call: ToolInvocation, email: Email) -> str:
    """The same on every attempt, so that a mailbox can tell a repeat from a new message."""
    return f"<{call.key}@{email.sender.rpartition('@')[2]}>"


def draft(call: ToolInvocation, email: Email, mailbox: Connection | None) -> Message:
    own_id, is_personal = message_id(call, email), len(email.to) == 1
    return Message(
        organization_id=call.organization_id,
        kind=Kind.OUTGOING,
        key=call.key,
        run_id=call.run_id,
        root_run_id=call.root_run_id,
        mailbox=mailbox,
        thread_id=email.thread_id or own_id,
        message_id=own_id,
        references=_references(email.thread_id, call.key) if email.thread_id else [],
        sender=email.sender,
        recipients=email.to,
        subject=email.subject,
        body=email.body,
        unsubscribe_token=new_token() if is_personal else None,
        recipient_digest=digest(email.to[0]) if is_personal else "",
    )


def _references(thread_id: str, key: str) -> list[str]:
    said = Message.objects.filter(thread_id=thread_id, kind__in=[Kind.OUTGOING, Kind.REPLY]).exclude(key=key)
    pairs = said.exclude(message_id="").order_by("created_at").values_list("filed_as", "message_id")
    first, *others = [filed_as or own for filed_as, own in pairs] or [thread_id]
    return [first, *others[1 - MOST_REFERENCES :]]
