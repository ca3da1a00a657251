"""Starting, reading and listing runs through a web process, over a long history and a short."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from types import SimpleNamespace
from typing import Any

from agentic.api.paging import page
from agentic.api.routes.runs import RunQuery
from agentic.approvals.models import Approval
from agentic.db.fields import new_id
from agentic.observability.models import Usage
from agentic.runs.models import Run
from benchmarks.ours.client import Client
from benchmarks.ours.history import load
from benchmarks.ours.web import API, milliseconds, serving
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal

RUNS = f"{API}/runs"
DEFINITIONS = 5
REQUESTS = 20
# Of a filtered list, so that the short history fills a page too.
FEW = 3


@contextmanager
def calling(sizes: Sizes, runs: int) -> Iterator[Measure]:
    """No worker runs, so a start is timed until its answer, with the run queued."""
    client, trigger_id = Client(), new_id()
    agents = [client.publish("agent", instructions="Help.", tool_ids=["crm.search"]) for _ in range(DEFINITIONS)]
    seeds = [client.start(agent) for agent in agents]
    with client.request():
        load(seeds, trigger_id, runs, days=90, only=(Run, Usage, Approval))
        ids = cycle(Run.objects.filter(status="succeeded").order_by("?").values_list("id", flat=True)[:1000])
        far = _cursor_after(client, runs * 9 // 10)
    one = {"definition_id": str(agents[0].id)}
    # Each with the number of runs that it must give.
    lists: dict[str, tuple[dict[str, Any], int]] = {
        "the newest 50": ({}, 50),
        "50 that are nine tenths back": ({"cursor": far}, 50),
        **{name: ({"status": name, "limit": FEW}, FEW) for name in ("succeeded", "failed", "waiting", "queued")},
        "of a definition": ({**one, "limit": FEW}, FEW),
        "failed, of a definition": ({**one, "status": "failed", "limit": FEW}, FEW),
        "of a trigger": ({"trigger_id": str(trigger_id), "limit": FEW}, FEW),
        "by source": ({"source": "trigger", "limit": FEW}, FEW),
        "no match, by status": ({"status": "running"}, 0),
        "no match, by source": ({"source": "front_door"}, 0),
        "no match, by capability": ({"capability_id": "company.search"}, 0),
        "no match, by status and definition": ({**one, "status": "cancelled"}, 0),
        "no match, by source and definition": ({**one, "source": "front_door"}, 0),
    }

    with serving(client) as caller:

        def start() -> None:
            require_equal("Outcome", caller.post(RUNS, json=one).json()["outcome"], "started")

        def get() -> None:
            require_equal("Cost shown", caller.get(f"{RUNS}/{next(ids)}").json()["usage"]["cost_cents"] > 0, True)

        def listing(query: dict[str, Any], count: int) -> None:
            require_equal(f"Runs for {query}", len(caller.get(RUNS, params=query).json()["items"]), count)

        actions = {"start": start, "get": get} | {f"list {name}": partial(listing, *way) for name, way in lists.items()}

        def measure() -> Sample:
            return {f"{name}, ms": milliseconds(action, REQUESTS) for name, action in actions.items()}

        for action in actions.values():
            action()
        yield measure


def _cursor_after(client: Client, skipped: int) -> str:
    """What a caller would hold after paging that far."""
    moment = Run.objects.order_by("-created_at").values_list("created_at", flat=True)[skipped]
    request: Any = SimpleNamespace(actor=client.admin, path=RUNS)
    return page(request, RunQuery(), Run.objects.filter(created_at__lt=moment), "-created_at")["next_cursor"]
