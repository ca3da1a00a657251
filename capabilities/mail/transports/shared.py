"""The deployment's own address, behind EMAIL_URL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core import mail

from agentic.tools import ToolError, ToolUnavailable
from capabilities.mail.mime import compose
from capabilities.mail.models import Message
from capabilities.mail.smtp import refusals
from capabilities.mail.transports.port import Send


@contextmanager
def sending() -> Iterator[Send]:
    def send(message: Message) -> None:
        email = compose(message, settings.DEFAULT_FROM_EMAIL)
        with refusals():
            backend.send_messages([email])

    if not settings.EMAIL_BACKEND:
        raise ToolError("Mail cannot be sent: connect a mailbox, or have EMAIL_URL set.", "mail_not_configured")
    backend = mail.get_connection()
    try:
        try:
            with refusals():
                backend.open()
        except OSError as error:
            raise ToolUnavailable(f"The mail server is out of reach: {error}") from None
        yield send
    finally:
        with suppress(OSError):
            backend.close()
