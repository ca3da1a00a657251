"""Many agent runs at once, each waiting on a slow model."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from statistics import mean

from agentic.db.connection import query
from agentic.runs.models import Status
from benchmarks.meters import resident_megabytes
from benchmarks.ours.client import Client
from benchmarks.ours.runs import AGENT, governed, require_effects
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import repeat, require_equal
from benchmarks.works import TOOL_CALLS, TURNS

SECONDS_A_TURN = 1
IDEAL_SECONDS = TURNS * SECONDS_A_TURN
# This process gives its own connections no name.
CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'agencycore%%'
"""


@contextmanager
def waiting(sizes: Sizes) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("agent", **AGENT)

    def run() -> None:
        worker.expect(client.start(definition, seconds_a_turn=SECONDS_A_TURN), Status.SUCCEEDED)

    def call(place: int) -> list[float]:
        """Callers arrive evenly. Each one's first and last runs had less company, and are left out."""
        time.sleep(IDEAL_SECONDS * place / sizes.crowd)
        return repeat(run, IDEAL_SECONDS * 3.5)[1:-1]

    def measure() -> Sample:
        callers = [threads.submit(call, place) for place in range(sizes.crowd)]
        megabytes, connections = [], []
        while wait(callers, 0.25).not_done:
            megabytes.append(resident_megabytes(worker.process))
            with client.request():
                connections.append(query(CONNECTIONS, {})[0]["count"])
        seconds = mean(taken for caller in callers for taken in caller.result()) / 1000
        require_effects(client, TOOL_CALLS)
        require_equal("The worker's pool is among the connections counted", max(connections) > 2, True)
        return {
            "runs/s": sizes.crowd / seconds,
            "% of the ideal rate": IDEAL_SECONDS / seconds * 100,
            "most connections": max(connections),
            "most MB": max(megabytes),
        }

    with governed(client) as worker, ThreadPoolExecutor(sizes.crowd) as threads:
        yield measure
