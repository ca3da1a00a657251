"""The embedded engine, on the platform's own database: NOTIFY carries wake-ups, and Procrastinate runs crons.

Every worker hears every wake-up, and the run's lease picks one of them. Nothing here has to be durable: a
worker that connects is sent whatever is due.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import replace
from functools import partial
from threading import Event, Thread
from typing import Any

import orjson
import procrastinate
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from procrastinate.contrib.django.utils import connector_params
from procrastinate.jobs import Status

from agentic.contracts.values import encode
from agentic.db.notifications import listen, notify
from agentic.engine.port import Cron, Lane, Service, Wakeup, organization_share
from agentic.engine.slots import Slots

CHANNEL = "agentic_wakeups"
CRON_POLL_SECONDS = 2.0
STOP_POLL_SECONDS = 0.25


class EmbeddedEngine:
    def deliver(self, wakeups: Sequence[Wakeup]) -> None:
        transaction.on_commit(partial(notify, CHANNEL, [encode(wakeup.as_json()) for wakeup in wakeups]))

    def serve(self, service: Service) -> None:
        lanes = {lane: Slots(service.handle, settings.LANE_SLOTS, organization_share()) for lane in Lane}
        # Apart, since a loop ends only once its crons have, and a lost listener must be back sooner than that.
        crons = Thread(
            target=replace(service, ready=Event()).stay_connected,
            args=[lambda: _until(service.stopping, _run_crons(service.crons))],
        )
        crons.start()
        service.stay_connected(lambda: _until(service.stopping, _listen(service, lanes)))
        for slots in lanes.values():
            slots.drain()
        crons.join()


async def _until(stopping: Event, work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    while not task.done() and not stopping.is_set():
        await asyncio.wait([task], timeout=STOP_POLL_SECONDS)
    if task.cancel():
        await asyncio.wait([task])
    else:
        task.result()


async def _listen(service: Service, lanes: dict[Lane, Slots]) -> None:
    def hand_over(lines: list[str]) -> None:
        now = timezone.now()
        for wakeup in map(Wakeup.from_json, map(orjson.loads, lines)):
            if wakeup.at <= now:
                lanes[wakeup.lane].offer(wakeup)
            else:
                loop.call_later((wakeup.at - now).total_seconds(), lanes[wakeup.lane].offer, wakeup)

    loop = asyncio.get_running_loop()
    await listen(CHANNEL, hand_over, service.ready.set)


async def _run_crons(crons: Sequence[Cron]) -> None:
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(kwargs=connector_params(), min_size=1, max_size=1))

    @app.periodic(cron="0 * * * *")
    @app.task(name="engine.forget_stalled_jobs")
    async def forget_stalled_jobs(timestamp: int) -> None:
        for job in await app.job_manager.get_stalled_jobs():
            await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)

    @app.task(name="agent.run")
    async def forget_wakeup(**wakeup: str) -> None:
        """Version 0.1.0 stored these. An unknown task would be logged as an error, once for each."""

    for cron in crons:
        _schedule(app, cron)
    async with app.open_async():
        await app.run_worker_async(
            concurrency=len(crons) + 1,
            delete_jobs="always",
            listen_notify=False,
            fetch_job_polling_interval=CRON_POLL_SECONDS,
            abort_job_polling_interval=3600,
            install_signal_handlers=False,
        )


def _schedule(app: procrastinate.App, cron: Cron) -> None:
    @app.periodic(cron=cron.schedule)
    @app.task(name=cron.name)
    async def tick(timestamp: int) -> None:
        await asyncio.to_thread(cron.run)


ENGINE = EmbeddedEngine()
