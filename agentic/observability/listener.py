"""The receiving end of live events: one LISTEN connection for a web process, fanned out by topic."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

import orjson
from channels.layers import InMemoryChannelLayer

from agentic.db.notifications import listen
from agentic.observability.live import CHANNEL

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.5
FIRST_CONNECT_SECONDS = 2

LiveEvent = dict[str, Any]


@dataclass
class Subscription:
    layer: InMemoryChannelLayer
    channel: str
    groups: frozenset[str] = frozenset()

    async def follow(self, topics: Iterable[UUID]) -> None:
        """Hear these topics from now on, and no others."""
        before, self.groups = self.groups, frozenset(map(str, topics))
        for group in before - self.groups:
            await self.layer.group_discard(group, self.channel)
        await self._join()

    async def _join(self) -> None:
        for group in self.groups:
            await self.layer.group_add(group, self.channel)

    async def receive(self, seconds: float) -> list[LiveEvent]:
        """The next events, or none once the time is up."""
        await self._join()  # The layer drops members that are slow or old.
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return (await self.layer.receive(self.channel))["events"]
        return []


@asynccontextmanager
async def subscribe(topic: UUID) -> AsyncIterator[Subscription]:
    """This checks no rights, so first find the run or conversation in the viewer's tenant."""
    listener = _listener(asyncio.get_running_loop())
    subscription = Subscription(listener.layer, await listener.layer.new_channel())
    await subscription.follow([topic])
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(listener.listening.wait(), FIRST_CONNECT_SECONDS)
        yield subscription
    finally:
        await subscription.follow([])


class _Listener:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        # Every process hears every event, so a layer shared between processes would deliver each many times.
        self.layer = InMemoryChannelLayer(capacity=1000)
        self.listening = asyncio.Event()
        self._task = loop.create_task(self._listen_forever(), context=Context())

    async def _listen_forever(self) -> None:
        while True:
            try:
                await self._listen()
            except Exception as error:
                if self.listening.is_set():
                    logger.warning("Live events are paused until the listener reconnects: %r", error)
            self.listening.clear()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _listen(self) -> None:
        async with asyncio.TaskGroup() as deliveries:
            await listen(CHANNEL, lambda lines: deliveries.create_task(self._fan_out(lines)), self.listening.set)

    async def _fan_out(self, lines: list[str]) -> None:
        topics = defaultdict(list)
        for topic, event in map(orjson.loads, lines):
            topics[topic].append(event)
        for topic in topics.keys() & self.layer.groups.keys():
            await self.layer.group_send(topic, {"type": "live.events", "events": topics[topic]})


_listener = cache(_Listener)
