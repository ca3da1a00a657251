"""The check that comes before every start and every paid call, on a day with much usage and on a day with none."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from django.db.models import Sum

from agentic.observability.models import DailySpend, Usage
from agentic.policy.decisions import over_budget
from agentic.policy.limits import set_daily_cap
from agentic.policy.live import read_live
from agentic.policy.principal import Principal
from benchmarks.ours.client import Client
from benchmarks.ours.history import load
from benchmarks.ours.web import milliseconds
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal

CHECKS, STARTS = 1000, 100
ROWS_OF_A_RUN = 3


@contextmanager
def checking(sizes: Sizes, rows: int) -> Iterator[Measure]:
    client = Client()
    agent = client.publish("agent", instructions="Help.")
    run, principal = client.start(agent), Principal.grant(client.admin, [])

    def is_stopped() -> bool:
        return bool(over_budget(read_live(principal, run, spends=True), {"": 100}))

    with client.request():
        load([run], None, -(-rows // ROWS_OF_A_RUN), days=1, only=(Usage, DailySpend))
        spent = Usage.objects.aggregate(cents=Sum("cost_cents", default=0))["cents"]
        # The control, which shows that the check counts every row.
        for cap, expected in ((spent, True), (spent + Decimal("0.0001"), False)):
            set_daily_cap(client.admin, cap)
            require_equal(f"Stopped by a cap of {cap}", is_stopped(), expected)

    def measure() -> Sample:
        with client.request():
            check = milliseconds(is_stopped, CHECKS)
        return {"the check, ms": check, "a start, ms": milliseconds(lambda: client.start(agent), STARTS)}

    yield measure
