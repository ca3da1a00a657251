"""A plain Inngest function with one step for each row, over Connect as our worker is."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

import inngest
from inngest.connect import ConnectionState, connect

from benchmarks.peers.tool import write_row
from benchmarks.rig import Measure
from benchmarks.sizes import Sizes
from benchmarks.timing import timed_alone
from benchmarks.works import STEPS

EVENT = "plain/start"
PATIENCE_SECONDS = 60


@contextmanager
def workflow(sizes: Sizes) -> Iterator[Measure]:
    client = inngest.Inngest(app_id="plain")
    ended = SimpleQueue[None]()

    @client.create_function(fn_id="write", trigger=inngest.TriggerEvent(event=EVENT))
    def write(context: inngest.ContextSync) -> None:
        for number in range(STEPS):
            context.step.run(f"write-{number}", write_row, number)
        ended.put(None)

    async def serve() -> None:
        connection = connect([(client, [write])], shutdown_signals=[])
        session = asyncio.create_task(connection.start())
        await connection.wait_for_state(ConnectionState.ACTIVE)
        ended.put(None)
        await session

    def run() -> None:
        client.send_sync(inngest.Event(name=EVENT))
        ended.get(timeout=PATIENCE_SECONDS)

    Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    ended.get(timeout=PATIENCE_SECONDS)
    yield timed_alone(run, STEPS, sizes)
