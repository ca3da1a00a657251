"""What all streams of server-sent events share."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from django.db import OperationalError
from django.http import StreamingHttpResponse

from agentic.accounts.tenancy import tenant
from agentic.contracts.refusals import Refusal
from agentic.observability.listener import Subscription, subscribe

KEEP_ALIVE = b": keep-alive\n\n"
RETRY_SECONDS = 1.0


class EventStream(ABC):
    """It outlives its request's view, so each read authenticates and enters the tenant's scope anew."""

    def __init__(
        self,
        topic: UUID,
        *,
        authenticate: Callable[[], UUID],
        render: Callable[[Any], bytes],
        error_of: Callable[[Refusal], Any],
    ) -> None:
        """`authenticate` gives the viewer's organization, and refuses once their access has ended."""
        self._topic, self._authenticate, self._render, self._error_of = topic, authenticate, render, error_of

    def response(self) -> StreamingHttpResponse:
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingHttpResponse(self._until_refused(), content_type="text/event-stream", headers=headers)

    @abstractmethod
    def _load(self) -> None:
        """Read the rows that the stream shows."""

    @abstractmethod
    def _frames(self, subscription: Subscription) -> AsyncIterator[bytes]: ...

    async def _until_refused(self) -> AsyncIterator[bytes]:
        try:
            async with subscribe(self._topic) as subscription:
                await self._read()  # After subscribing, so that nothing falls between the state and the events.
                async for frame in self._frames(subscription):
                    yield frame
        except Refusal as refusal:
            yield self._frame("error", self._error_of(refusal))

    async def _read(self) -> None:
        """It waits for the database. Events still come while the pool is full, and none may pass unchecked."""
        while True:
            try:
                return await self._read_once()
            except OperationalError:
                await asyncio.sleep(RETRY_SECONDS)

    @database_sync_to_async
    def _read_once(self) -> None:
        with tenant(self._authenticate()):
            self._load()

    def _frame(self, name: str, data: Any) -> bytes:
        return b"event: %b\ndata: %b\n\n" % (name.encode(), self._render(data))
