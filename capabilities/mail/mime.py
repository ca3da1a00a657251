"""An outgoing message's row as the email that a transport sends."""

from email.utils import format_datetime, formataddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.message import sanitize_address

from agentic.tools import ToolError
from capabilities.mail.models import Message

# It shows which message is ours, even where the provider has replaced the Message-ID.
KEY_HEADER = "X-AgencyCore-Key"


def compose(message: Message, from_line: str) -> EmailMessage:
    headers = {"Message-ID": message.message_id, "Date": format_datetime(message.created_at), KEY_HEADER: message.key}
    if message.references:
        headers |= {"In-Reply-To": message.references[-1], "References": " ".join(message.references)}
    if message.unsubscribe_token:
        headers["List-Unsubscribe"] = f"<{settings.PUBLIC_URL}/api/v1/agentic/unsubscribe/{message.unsubscribe_token}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    email = EmailMessage(message.subject, message.body, from_line, message.recipients, headers=headers)
    try:
        sanitize_address(from_line, "utf-8")
        email.message().as_bytes()
    except ValueError as error:
        raise ToolError(f"The message could not be put together: {error}") from None
    return email


def as_bytes(message: Message) -> bytes:
    """A message from a mailbox, as it goes over the wire."""
    name = message.mailbox.details.get("name") if message.mailbox else ""
    mime: Any = compose(message, formataddr((name, message.sender))).message()
    return mime.as_bytes(linesep="\r\n")
