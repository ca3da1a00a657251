"""Events for open pages and streams. They follow the durable write, and one that is lost is not resent.

Each has a topic, which is a root run or a conversation. A process gathers its events, and sends them together.
"""

import atexit
import time
from collections import deque
from functools import cache
from threading import Event, Lock, Thread
from typing import Any
from uuid import UUID

from django.db import transaction

from agentic.contracts.values import encode
from agentic.db.connection import release_connection
from agentic.db.notifications import notify

CHANNEL = "agentic_run_events"
GATHER_SECONDS = 0.05
TEXT_CHARACTERS = 1000

_events: deque[bytes] = deque(maxlen=20_000)
_pending = Event()
_sending = Lock()


def publish(event_type: str, root_run_id: UUID, run_id: UUID, **data: Any) -> None:
    """Announce a run's `status` or `span`."""
    announce(root_run_id, event_type, root_run_id=root_run_id, run_id=run_id, **data)


def publish_text(root_run_id: UUID, run_id: UUID, span_id: UUID, text: str) -> None:
    announce_text(root_run_id, text, root_run_id=root_run_id, run_id=run_id, span_id=span_id)


def announce(topic: UUID, event_type: str, **data: Any) -> None:
    """Tell those who follow the topic, once the current transaction commits."""
    transaction.on_commit(lambda: _queue(topic, {"type": event_type, **data}))


def announce_text(topic: UUID, text: str, **data: Any) -> None:
    """Announce part of a model's answer. This touches no connection, so it is safe in mid-stream."""
    for start in range(0, len(text), TEXT_CHARACTERS):
        _queue(topic, {"type": "text", **data, "text": text[start : start + TEXT_CHARACTERS]})


def _queue(topic: UUID, event: dict[str, Any]) -> None:
    _events.append(encode([topic, event]))
    _start_sender()
    if not _pending.is_set():
        _pending.set()


@cache
def _start_sender() -> None:
    atexit.register(flush)
    Thread(target=_send_forever, name="live-events", daemon=True).start()


def _send_forever() -> None:
    while _pending.wait():
        time.sleep(GATHER_SECONDS)
        _pending.clear()
        flush()


def flush() -> None:
    """Send what has gathered: a topic and its event to a line."""
    with _sending:
        try:
            notify(CHANNEL, [_events.popleft() for _ in range(len(_events))])
        finally:
            release_connection()
