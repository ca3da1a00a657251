"""The Inngest engine, over Connect: the worker dials out, and the web process serves no function."""

import asyncio
import logging
import os
import socket
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from typing import Any

import inngest
from django.conf import settings
from django.db import transaction
from inngest.connect import ConnectionState, connect

from agentic.engine.port import Cron, Lane, Service, Wakeup, organization_share

logger = logging.getLogger(__name__)

# Inngest names a function by app id and function id. Renaming either strands the steps in flight.
APP_ID = "agencycore"
WAKE_EVENT = "agentic/run.wake"
PROBE_EVENT = "agentic/healthcheck"
HANDSHAKE_SECONDS = 15


@cache
def client() -> inngest.Inngest:
    return inngest.Inngest(app_id=APP_ID, logger=logging.getLogger("inngest"), request_timeout=5000)


class InngestEngine:
    def __init__(self) -> None:
        # Sent off the caller's thread, so that a start does not wait on an engine that is down.
        self._outbox = ThreadPoolExecutor(4, thread_name_prefix="inngest-send")

    def deliver(self, wakeups: Sequence[Wakeup]) -> None:
        events = [inngest.Event(name=WAKE_EVENT, data=wakeup.as_json()) for wakeup in wakeups]
        transaction.on_commit(lambda: self._outbox.submit(_send, events))

    def serve(self, service: Service) -> None:
        slots = len(Lane) * settings.LANE_SLOTS + len(service.crons)
        with ThreadPoolExecutor(slots, thread_name_prefix="segment") as threads:
            crons = [_cron_function(cron, threads) for cron in service.crons]
            functions = [_run_function(service, threads), _probe_function(), *crons]
            service.stay_connected(lambda: _listen(functions, service, slots))


def _send(events: list[inngest.Event]) -> None:
    try:
        client().send_sync(events)
    except Exception as error:
        logger.warning("Inngest did not take %d wake-ups (%s). The sweep will send them again.", len(events), error)


def _run_function(service: Service, threads: Executor) -> inngest.Function[Any]:
    workers = settings.INNGEST_WORKERS  # Inngest's limits hold across all workers.

    @client().create_function(
        fn_id="agent.run",
        trigger=inngest.TriggerEvent(event=WAKE_EVENT),
        concurrency=[
            inngest.Concurrency(key="event.data.lane", limit=settings.LANE_SLOTS * workers),
            inngest.Concurrency(
                key='event.data.organization_id + ":" + event.data.lane', limit=organization_share() * workers
            ),
        ],
        priority=inngest.Priority(run=f'event.data.lane == "{Lane.INTERACTIVE}" ? 120 : 0'),
    )
    async def run(context: inngest.Context) -> None:
        wakeup = Wakeup.from_json(context.event.data)
        # Decided from the event alone, so that every replay of this function takes the same steps.
        if wakeup.at.timestamp() * 1000 > context.event.ts + 1:
            await context.step.sleep_until("deadline", wakeup.at)

        async def segment() -> None:
            await asyncio.get_running_loop().run_in_executor(threads, service.handle, wakeup)

        await context.step.run("segment", segment)

    return run


def _probe_function() -> inngest.Function[Any]:
    @client().create_function(fn_id="agentic.healthcheck", trigger=inngest.TriggerEvent(event=PROBE_EVENT))
    async def probe(context: inngest.Context) -> dict[str, str]:
        return {"worker": _instance_id()}

    return probe


def _cron_function(cron: Cron, threads: Executor) -> inngest.Function[Any]:
    @client().create_function(fn_id=cron.name, trigger=inngest.TriggerCron(cron=cron.schedule), retries=0)
    async def tick(context: inngest.Context) -> None:
        await asyncio.get_running_loop().run_in_executor(threads, cron.run)

    return tick


def _instance_id() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


async def _listen(functions: list[inngest.Function[Any]], service: Service, slots: int) -> None:
    connection = connect(
        [(client(), functions)], instance_id=_instance_id(), shutdown_signals=[], max_worker_concurrency=slots
    )
    session = asyncio.create_task(connection.start())
    warning = asyncio.get_running_loop().call_later(HANDSHAKE_SECONDS, _warn_of_no_welcome)
    while not session.done():
        if connection.get_state() == ConnectionState.ACTIVE:
            warning.cancel()
            service.ready.set()
        if service.stopping.is_set():
            await connection.close()
        await asyncio.wait([session], timeout=0.25)
    session.result()


def _warn_of_no_welcome() -> None:
    """The SDK drops the message in which Inngest says why it refuses a function, and dials again for ever."""
    logger.error(
        "Inngest has not accepted this worker, so it runs nothing. If Inngest is up, the likely cause is a plan that "
        "allows fewer than %d steps at once: lower AGENCYCORE_LANE_SLOTS, which counts once for each worker.",
        settings.LANE_SLOTS * settings.INNGEST_WORKERS,
    )


ENGINE = InngestEngine()
