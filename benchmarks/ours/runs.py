"""Works A and B on the shipped path, with default settings and governance on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from agentic.idempotency.models import Claim, State
from agentic.observability.models import Span, Usage
from agentic.policy.rules import create_rule
from agentic.runs.models import Run, Status
from benchmarks.app.tools import WRITE_ROW
from benchmarks.ours.client import Client
from benchmarks.ours.worker import Worker, running_worker
from benchmarks.rig import Measure
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal, require_rows, timed, timed_alone
from benchmarks.works import INSTRUCTIONS, REQUEST, STEPS, TOOL_CALLS, TURNS

# A rule for each. No work writes these numbers, so every call is tested against all ten.
FORBIDDEN_NUMBERS = range(1000, 1010)
AGENT = {"instructions": INSTRUCTIONS, "tool_ids": [WRITE_ROW]}


def agent(sizes: Sizes) -> AbstractContextManager[Measure]:
    return _work(sizes, "agent", AGENT, TOOL_CALLS, TURNS)


def workflow(sizes: Sizes) -> AbstractContextManager[Measure]:
    return _work(sizes, "workflow", {"root": sequence(STEPS)}, STEPS, turns=0)


@contextmanager
def workflow_alone(sizes: Sizes) -> Iterator[Measure]:
    client = Client()
    definition = client.publish("workflow", root=sequence(STEPS))
    with governed(client) as worker:
        yield timed_alone(lambda: worker.expect(client.start(definition), Status.SUCCEEDED), STEPS, sizes)


def sequence(steps: int) -> dict[str, Any]:
    return {"id": "all", "type": "sequence", "steps": [_step(number) for number in range(steps)]}


def _step(number: int) -> dict[str, Any]:
    return {"id": f"write-{number}", "type": "tool", "tool": WRITE_ROW, "arguments": {"number": number}}


@contextmanager
def _work(sizes: Sizes, kind: str, config: dict[str, Any], calls: int, turns: int) -> Iterator[Measure]:
    client = Client()
    definition = client.publish(kind, **config)

    def run() -> None:
        worker.expect(client.start(definition, request=REQUEST), Status.SUCCEEDED)

    def verify(runs: int) -> None:
        with client.request():
            ids = Run.objects.filter(definition_id=definition.id, status=Status.SUCCEEDED).values("id")
            spans = Span.objects.filter(run_id__in=ids, status=Span.Status.OK)
            found = {
                "runs": ids.count(),
                "claims": Claim.objects.filter(run_id__in=ids, state=State.DONE).count(),
                "priced usage rows": Usage.objects.filter(cost_cents__gt=0).count(),
                **{f"{name} spans": spans.filter(kind=name).count() for name in ("run", "llm", "tool")},
            }
        each = {"runs": 1, "claims": calls, "priced usage rows": turns}
        each |= {"run spans": 1, "llm spans": turns, "tool spans": calls}
        require_equal("Records", found, {name: count * runs for name, count in each.items()})

    with governed(client) as worker:
        yield timed(run, calls, sizes, worker=worker.process, verify=verify)


@contextmanager
def governed(client: Client) -> Iterator[Worker]:
    with client.request():
        for number in FORBIDDEN_NUMBERS:
            is_forbidden = {"op": "eq", "path": "arguments.number", "value": number}
            create_rule(client.admin, name=f"Not {number}", action=WRITE_ROW, decision="deny", conditions=is_forbidden)
    with running_worker() as worker:
        # The control, which shows that the rules are live.
        control = client.start(client.publish("workflow", root=_step(FORBIDDEN_NUMBERS[-1])))
        worker.expect(control, Status.FAILED)
        with client.request():
            control.refresh_from_db()
        require_equal("The control's error", control.error and control.error["code"], "policy_denied")
        yield worker


def require_effects(client: Client, rows: int) -> None:
    """Of every run that has succeeded."""
    with client.request():
        require_rows(rows, Run.objects.filter(status=Status.SUCCEEDED).count())
