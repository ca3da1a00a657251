"""SMTP made all-or-nothing about recipients, and what a server's "no" means."""

import re
import smtplib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.mail.backends import smtp

from agentic.tools import ToolError, ToolUnavailable

# RFC 3463: the address does not exist, or never takes mail. A bare 550 may as well be about the sender.
_NO_SUCH_ADDRESS = re.compile(r"5\.(1\.(1|2|3|6|10)|2\.1)\b")


class NoSuchAddress(ToolError):
    def __init__(self, message: str, address: str) -> None:
        super().__init__(message, "mail_refused")
        self.address = address


class _RecipientRefused(smtplib.SMTPResponseException):
    def __init__(self, code: int, text: bytes, address: str) -> None:
        super().__init__(code, text)
        self.address = address


class EveryRecipient(smtplib.SMTP):
    """smtplib sends to whichever recipients the server accepts, and Django then reports plain success."""

    def rcpt(self, recip: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        code, text = super().rcpt(recip, options)
        if code not in (250, 251):
            raise _RecipientRefused(code, text, recip)
        return code, text


class EveryRecipientOverSSL(EveryRecipient, smtplib.SMTP_SSL):
    pass


class EmailBackend(smtp.EmailBackend):
    @property
    def connection_class(self) -> Any:
        return EveryRecipientOverSSL if self.use_ssl else EveryRecipient


def said(refusal: smtplib.SMTPResponseException) -> str:
    text = refusal.smtp_error
    return text.decode(errors="replace") if isinstance(text, bytes) else text


@contextmanager
def refusals() -> Iterator[None]:
    """If the server answers "no", nothing went out. Any other error leaves that in doubt."""
    try:
        yield
    except smtplib.SMTPResponseException as refusal:
        if refusal.smtp_code not in range(400, 600):
            raise
        address = refusal.address if isinstance(refusal, _RecipientRefused) else ""
        text = f"The mail server answered {refusal.smtp_code}{address and f' for {address}'}: {said(refusal)}"
        if refusal.smtp_code < 500:
            raise ToolUnavailable(text) from None
        if address and _NO_SUCH_ADDRESS.match(said(refusal)):
            raise NoSuchAddress(text, address) from None
        raise ToolError(text, "mail_refused") from None
