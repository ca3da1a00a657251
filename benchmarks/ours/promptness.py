"""How soon a worker acts: after an approval, and beside another organization's backlog."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median, quantiles

from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.definitions.models import Definition
from agentic.engine.port import Lane
from agentic.policy.rules import create_rule
from agentic.runs.models import Run, Status
from benchmarks.app.tools import NOTE_TIME
from benchmarks.ours.client import Client
from benchmarks.ours.runs import governed, sequence
from benchmarks.ours.worker import Worker
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.works import IN_FLIGHT, STEPS

INTERACTIVE_STARTS = 5


@contextmanager
def approving(sizes: Sizes) -> Iterator[Measure]:
    client = Client()
    definition = _noting_time(client)
    with client.request():
        create_rule(client.admin, name="Ask first", action=NOTE_TIME, decision="require_approval")

    def approve() -> float:
        worker.expect(run := client.start(definition), Status.WAITING)
        with client.request():
            approval = Approval.objects.get(run=run)
            began = time.time()
            decide(client.admin, approval.id, approve=True)
        return _milliseconds_to_effect(client, worker, run, began)

    def measure() -> Sample:
        delays = [approve() for _ in range(sizes.approvals)]
        return {"ms, p50": median(delays), "ms, p95": quantiles(delays, n=20)[-1]}

    with governed(client) as worker:
        yield measure


@contextmanager
def beside_a_backlog(sizes: Sizes) -> Iterator[Measure]:
    client, neighbour = Client(), Client("Neighbour", "neighbour@example.com")
    definition, batch = _noting_time(client), neighbour.publish("workflow", root=sequence(STEPS))

    def missing() -> int:
        with neighbour.request():
            return sizes.backlog - Run.objects.filter(status=Status.QUEUED).count()

    def start() -> float:
        while (count := missing()) > 0:
            list(threads.map(lambda _: neighbour.start(batch, Lane.BATCH), range(count + sizes.backlog // 20)))
        began = time.time()
        return _milliseconds_to_effect(client, worker, client.start(definition), began)

    def measure() -> Sample:
        delays = [start() for _ in range(INTERACTIVE_STARTS)]
        return {"ms, median": median(delays), "ms, slowest": max(delays)}

    with governed(client) as worker, ThreadPoolExecutor(IN_FLIGHT) as threads:
        yield measure


def _noting_time(client: Client) -> Definition:
    node = {"id": "note", "type": "tool", "tool": NOTE_TIME, "arguments": {}}
    return client.publish("workflow", root=node, output={"at": {"$from": "steps.note"}})


def _milliseconds_to_effect(client: Client, worker: Worker, run: Run, began: float) -> float:
    worker.expect(run, Status.SUCCEEDED)
    with client.request():
        run.refresh_from_db()
    assert run.result
    return (run.result["output"]["at"] - began) * 1000
