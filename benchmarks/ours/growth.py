"""Whether a step or a turn costs more in a long run than in a short one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from statistics import median

from agentic.observability.models import Span
from agentic.runs.models import Run, Status
from benchmarks.ours.client import Client
from benchmarks.ours.runs import AGENT, governed, require_effects, sequence
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import repeat, require_equal

MILLISECOND = timedelta(milliseconds=1)


@contextmanager
def steps(sizes: Sizes, count: int) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("workflow", root=sequence(count))

    def take_steps() -> Sample:
        began = time.perf_counter()
        worker.expect(run := client.start(definition), Status.SUCCEEDED)
        whole = (time.perf_counter() - began) * 1000
        with client.request():
            between, _ = _first_to_last(run, Span.Kind.TOOL, count)
        return {"ms from step to step": between, "ms a step, with the run's start and end": whole / count}

    with governed(client) as worker:
        yield lambda: _medians(take_steps, sizes, client, rows=count)


@contextmanager
def turns(sizes: Sizes, count: int) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("agent", **AGENT, limits={"max_turns": count})

    def take_turns() -> Sample:
        """A model's span covers Agno, HTTP and the model. The rest of the run is ours."""
        worker.expect(run := client.start(definition, calls=count - 1), Status.SUCCEEDED)
        with client.request():
            between, asking = _first_to_last(run, Span.Kind.LLM, count)
        return {"ms a turn, ours": between - asking, "ms a turn, Agno and the model": asking}

    with governed(client) as worker:
        yield lambda: _medians(take_turns, sizes, client, rows=count - 1)


def _first_to_last(run: Run, kind: Span.Kind, count: int) -> tuple[float, float]:
    """The mean milliseconds from one such span's start to the next one's, and of those the ones within the span.

    A run's own start and end are left out. They weigh more in a short run, and would hide growth in a long one.
    """
    spans = Span.objects.filter(root_run_id=run.id, kind=kind).order_by("started_at")
    *earlier, last = spans.values_list("started_at", "ended_at")
    require_equal(f"Spans of kind {kind}", len(earlier) + 1, count)
    within = sum((ended - started for started, ended in earlier), timedelta())
    return (last[0] - earlier[0][0]) / MILLISECOND / len(earlier), within / MILLISECOND / len(earlier)


def _medians(one_run: Callable[[], Sample], sizes: Sizes, client: Client, rows: int) -> Sample:
    runs: list[Sample] = []
    repeat(lambda: runs.append(one_run()), sizes.loaded_seconds)
    require_effects(client, rows)
    return {name: median(run[name] for run in runs) for name in runs[0]}
