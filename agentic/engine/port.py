"""What the platform asks of an engine. Rows decide what happens; an engine only says when to look."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from threading import Event
from typing import Any, Protocol, Self
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 2


class Lane(StrEnum):
    INTERACTIVE = auto()
    BATCH = auto()


@dataclass(frozen=True)
class Wakeup:
    """A hint that a run or a job may have work to do from `at`. It may be lost, repeated or stale."""

    id: UUID
    organization_id: UUID
    lane: Lane
    at: datetime
    table: str = "runs"

    def as_json(self) -> dict[str, str]:
        ids = {"id": str(self.id), "organization_id": str(self.organization_id)}
        return {**ids, "lane": self.lane, "at": self.at.isoformat(), "table": self.table}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        ids = UUID(data["id"]), UUID(data["organization_id"])
        return cls(*ids, Lane(data["lane"]), datetime.fromisoformat(data["at"]), data["table"])


@dataclass(frozen=True)
class Cron:
    name: str
    schedule: str
    run: Callable[[], object]
    # Each worker also runs it by itself every few seconds, whatever the state of the engine.
    eager: bool = False


@dataclass(frozen=True)
class Service:
    """What a worker offers to its engine, and the flags through which the two follow each other."""

    handle: Callable[[Wakeup], None]
    crons: Sequence[Cron]
    ready: Event
    stopping: Event

    def stay_connected(self, listen: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Listen again whenever the connection is lost. Segments go on meanwhile, and are not waited for."""
        while not self.stopping.is_set():
            try:
                asyncio.run(listen())
            except Exception as error:
                logger.error("The engine is out of reach (%r). Trying again.", error)
            self.ready.clear()
            self.stopping.wait(RECONNECT_SECONDS)


class Engine(Protocol):
    def deliver(self, wakeups: Sequence[Wakeup]) -> None:
        """Send wake-ups if the current transaction commits. An engine that is down raises nothing."""

    def serve(self, service: Service) -> None:
        """Hand wake-ups and crons to the service until it is stopping, and wait for work in hand."""


def engine() -> Engine:
    return import_string(f"agentic.engine.{settings.ENGINE}.ENGINE")


def organization_share() -> int:
    """The slots of a lane that one organization may fill. The rest stay free for the others."""
    return max(1, settings.LANE_SLOTS * 4 // 5)
