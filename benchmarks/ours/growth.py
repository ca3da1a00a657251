"""Whether a step or a turn costs more in a long run than in a short one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from statistics import median

from django.db.models import F, Sum

from agentic.observability.models import Span
from agentic.runs.models import Status
from benchmarks.ours.client import Client
from benchmarks.ours.runs import AGENT, governed, sequence
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import repeat, require_equal

MILLISECOND = timedelta(milliseconds=1)


@contextmanager
def steps(sizes: Sizes, count: int) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("workflow", root=sequence(count))

    def measure() -> Sample:
        runs = repeat(lambda: worker.expect(client.start(definition), Status.SUCCEEDED), sizes.loaded_seconds)
        return {"ms a step": median(runs) / count}

    with governed(client) as worker:
        yield measure


@contextmanager
def turns(sizes: Sizes, count: int) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("agent", **AGENT, limits={"max_turns": count})

    def take_turns() -> Sample:
        """A model's span covers Agno, HTTP and the model. The rest of the run is ours."""
        worker.expect(run := client.start(definition, calls=count - 1), Status.SUCCEEDED)
        with client.request():
            spans = Span.objects.filter(root_run_id=run.id)
            require_equal("Turns", spans.filter(kind=Span.Kind.LLM).count(), count)
            taken = dict(spans.values_list("kind").annotate(total=Sum(F("ended_at") - F("started_at"))))
        return {
            "ms a turn, ours": (taken[Span.Kind.RUN] - taken[Span.Kind.LLM]) / MILLISECOND / count,
            "ms a turn, Agno and the model": taken[Span.Kind.LLM] / MILLISECOND / count,
        }

    def measure() -> Sample:
        runs: list[Sample] = []
        repeat(lambda: runs.append(take_turns()), sizes.loaded_seconds)
        return {name: median(run[name] for run in runs) for name in runs[0]}

    with governed(client) as worker:
        yield measure
