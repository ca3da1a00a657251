"""A run's live events as server-sent events. Events may be lost, so the row is read again every few seconds."""

import time
from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol
from uuid import UUID

from agentic.observability.event_stream import KEEP_ALIVE, EventStream
from agentic.observability.listener import Subscription
from agentic.runs.models import ENDED, Run, Status

CHECK_SECONDS = 5.0
# A run's last events are sent a moment after its row shows that it has ended.
GRACE_SECONDS = 1.0


class RunState(Protocol):
    """What a surface shows of a run. It is sent again whenever it no longer equals the last one."""

    id: UUID
    root_run_id: UUID
    parent_run_id: UUID | None
    status: Status
    withheld: bool


class RunStream(EventStream):
    def __init__(self, run_id: UUID, *, read: Callable[[UUID], RunState], **surface: Any) -> None:
        self._read_state, self._run = read, read(run_id)
        self._in_subtree: dict[str, bool] = {}
        self._heard_the_end = False
        self._turns: set[str] = set()
        super().__init__(self._run.root_run_id, **surface)

    async def _frames(self, subscription: Subscription) -> AsyncIterator[bytes]:
        yield self._frame("run", shown := self._run)
        while shown.status not in ENDED:
            async for frame in self._relay(subscription, CHECK_SECONDS):
                yield frame
            await self._read()
            if self._run.status not in ENDED:
                yield KEEP_ALIVE if self._run == shown else self._frame("run", self._run)
            elif not self._heard_the_end:
                async for frame in self._relay(subscription, GRACE_SECONDS):
                    yield frame
            shown = self._run
        yield self._frame("end", shown)

    async def _relay(self, subscription: Subscription, seconds: float) -> AsyncIterator[bytes]:
        """Forward events for so long, or until one says that the row is worth reading."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for event in await subscription.receive(left):
                if not await self._covers(event["run_id"]) or await self._withholds(event):
                    continue
                yield self._frame(event["type"], event)
                if event["type"] == "status" and event["status"] != Status.RUNNING:
                    self._heard_the_end |= event["run_id"] == str(self._run.id) and event["status"] in ENDED
                    deadline = 0

    async def _covers(self, run_id: str) -> bool:
        if self._run.parent_run_id is None:
            return True
        if run_id not in self._in_subtree:
            await self._read()
        return self._in_subtree.get(run_id, False)

    async def _withholds(self, event: dict[str, Any]) -> bool:
        """A run turns private before its model is asked, so one look at the start of each turn is enough."""
        if event["type"] != "text":
            return False
        if event["span_id"] not in self._turns:
            self._turns.add(event["span_id"])
            await self._read()
        return self._run.withheld

    def _load(self) -> None:
        self._run = self._read_state(self._run.id)
        if self._run.parent_run_id:
            paths = dict(Run.objects.filter(root_run_id=self._run.root_run_id).values_list("id", "path"))
            self._in_subtree = {str(key): path.startswith(paths[self._run.id]) for key, path in paths.items()}
