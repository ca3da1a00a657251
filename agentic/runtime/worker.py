"""A worker process: serves the engine, keeps its own leases, and picks up after other workers."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from threading import Event, Thread

from django.conf import settings

from agentic.db.background import in_the_background
from agentic.db.connection import release_connection
from agentic.engine.port import Cron, Lane, Service, Wakeup, engine
from agentic.jobs.runner import JobRunner
from agentic.runs import lease
from agentic.runs.wakeups import send_all_due
from agentic.runtime.agent.agno.runtime import load_provider
from agentic.runtime.executor import RunExecutor

logger = logging.getLogger(__name__)

# A segment this far past its time limit is stuck. Its lease is left to lapse, and another fails the run.
OVERRUN_SECONDS = 600


class Worker:
    def __init__(self, crons: Sequence[Cron]) -> None:
        self.ready = Event()
        self.stopping = Event()
        self._crons = [replace(cron, run=partial(_chore, cron.run)) for cron in crons]
        self._executor = RunExecutor(self.stopping)
        self._jobs = JobRunner(self.stopping)

    def run(self) -> None:
        """Serve until `stopping` is set and every segment has reached a checkpoint."""
        if settings.MODEL:
            load_provider(settings.MODEL.partition(":")[0])
        drained = Event()
        # Each on a thread of its own, so that a slow mail server cannot cost this worker its leases.
        tick, renew = settings.LEASE_SECONDS / 10, partial(_chore, self._renew)
        chores = [
            Thread(target=_repeat, args=[renew, settings.LEASE_SECONDS / 4, drained]),
            Thread(target=self._catch_up),
            *(Thread(target=_repeat, args=[cron.run, tick, self.stopping]) for cron in self._crons if cron.eager),
        ]
        for thread in chores:
            thread.start()
        try:
            engine().serve(Service(self._handle, self._crons, self.ready, self.stopping))
        finally:
            self.stopping.set()
            drained.set()
            for thread in chores:
                thread.join()

    def _handle(self, wakeup: Wakeup) -> None:
        with in_the_background() if wakeup.lane == Lane.BATCH else nullcontext():
            (self._jobs if wakeup.table == "jobs" else self._executor).handle(wakeup)

    def _renew(self) -> None:
        self._jobs.renew()
        if runs := [s.run for s in self._executor.segments if s.seconds_left > -OVERRUN_SECONDS]:
            lease.renew(runs)

    def _catch_up(self) -> None:
        """Whatever was sent before this worker and its engine met may be lost."""
        was_ready = False
        while not self.stopping.wait(1 if was_ready else 0.1):
            if (ready := self.ready.is_set()) and not was_ready:
                for table in ("runs", "jobs"):
                    _chore(partial(send_all_due, table))
            was_ready = ready


def _repeat(task: Callable[[], object], seconds: float, done: Event) -> None:
    while not done.is_set():
        task()
        done.wait(seconds)


def _chore(task: Callable[[], object]) -> None:
    try:
        task()
    except Exception:
        logger.exception("A routine task failed, and will run again at its next turn.")
    finally:
        release_connection()
