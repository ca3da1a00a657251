"""Where a product that builds on mail takes part in it."""

from collections.abc import Callable

from agentic.tools import ToolInvocation
from capabilities.mail.shapes import Email

SendCheck = Callable[[ToolInvocation, Email], str | None]
Listener = Callable[[str, str | None], object]

SEND_CHECKS: list[SendCheck] = []
_LISTENERS: list[Listener] = []


def send_check(check: SendCheck) -> SendCheck:
    """Declare `check(call, email)`, which gives a reason to skip a send, or raises `ToolDeferred` or `ToolError`.

    It runs in a transaction when an attempt begins, and again in that of the claim, once the mailbox has been read.
    """
    SEND_CHECKS.append(check)
    return check


def on_news(listener: Listener) -> Listener:
    """Declare `listener(address, thread_id)`, called in the transaction that stores incoming mail or a suppression."""
    _LISTENERS.append(listener)
    return listener


def tell_news(address: str, thread_id: str | None) -> None:
    for listener in _LISTENERS:
        listener(address, thread_id)
