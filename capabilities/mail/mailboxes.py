"""A mailbox is a person's connection. Its display name is its address."""

from importlib import import_module
from uuid import UUID

from agentic.connections.lookup import latest_connection
from agentic.connections.models import Connection
from capabilities.mail.transports.port import Transport

MAILBOX = "mailbox"  # The kind of connection.
BUDGET_CLASS = "email.messages"


def mailbox_of(user_id: UUID) -> Connection | None:
    """It may be broken or revoked. None means that this person's mail goes from the deployment's address."""
    return latest_connection(MAILBOX, user_id)


def transport(provider: str) -> Transport:
    return import_module(f"capabilities.mail.transports.{provider}")  # Only when needed, as an SDK is slow to load.
