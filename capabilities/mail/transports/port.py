"""What a mailbox's provider must be able to do."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from agentic.connections.models import Connection
from agentic.connections.providers import Account
from capabilities.mail.models import Message

TIMEOUT_SECONDS = 20
# Of each incoming message. Its text comes before its attachments.
MOST_BYTES = 1024 * 1024

Send = Callable[[Message], None]


class MailboxDown(Exception):
    """The provider cannot be used just now, and nothing went out. The message is fit for the mailbox's owner."""


class LoginRefused(MailboxDown):
    pass


class OverQuota(MailboxDown):
    def __init__(self, message: str, pause: timedelta) -> None:
        super().__init__(message)
        self.pause = pause


@dataclass(frozen=True)
class Envelope:
    """A message in a mailbox. The whole of it is fetched only if its headers show that it concerns us."""

    headers: bytes
    received_at: datetime
    fetch: Callable[[], bytes]


@dataclass(frozen=True)
class Batch:
    """`cursor` is where to go on from, once these have been dealt with."""

    envelopes: list[Envelope]
    cursor: dict[str, Any]


class Transport(Protocol):
    def verify(self, values: dict[str, Any]) -> Account: ...

    def read(self, mailbox: Connection, cursor: dict[str, Any], since: datetime) -> Generator[Batch]:
        """What is new, the copies of sent mail included. Where the cursor is no help, all from `since` on."""

    def sending(self, mailbox: Connection) -> AbstractContextManager[Send]:
        """Log in. A send raises `ToolError` or `MailboxDown` only if the message has surely not gone."""
