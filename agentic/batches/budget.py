"""How a batch keeps under its cap: each run gets a ceiling of its own, and those never add up to more than is left."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from django.db.models import DecimalField, F, Max, OuterRef, Subquery, Sum, Value
from django.db.models.functions import Coalesce, Greatest

from agentic.batches.models import Batch, BatchRow, RowStatus
from agentic.definitions.catalog import Catalog, Entry, tools_in
from agentic.definitions.models import Definition, Kind
from agentic.observability.models import Usage
from agentic.runs.models import Run
from agentic.tools.registry import TOOLS

# A row may cost this many times the dearest so far before it has to ask for more.
HEADROOM = 3
# Until a row has succeeded nothing says what one costs, so each takes this part of the cap.
FIRST_SHARE = Decimal("0.25")
# A run that is promised nothing would stop at once, over and over.
LEAST_CENTS = Decimal("0.0001")

_of_its_run = Usage._base_manager.filter(root_run_id=OuterRef("run_id")).values("root_run_id")
RUN_COST = Coalesce(
    Subquery(_of_its_run.annotate(sum=Sum("cost_cents")).values("sum")), Value(0), output_field=DecimalField()
)


def spent_cents(batch: Batch) -> Decimal:
    runs = Run.objects.filter(owner_id=batch.id, parent_run_id=None).values("id")
    return Usage.objects.filter(root_run_id__in=runs).aggregate(sum=Sum("cost_cents", default=0))["sum"]


@dataclass
class Budget:
    # Neither spent nor promised to a run under way.
    free: Decimal
    # What to promise the next run, or None if the definition can spend nothing.
    share: Decimal | None
    ceiling: Decimal
    is_alone: bool

    @classmethod
    def of(cls, batch: Batch, definition: Definition) -> Self:
        under_way = batch.rows.filter(status=RowStatus.RUNNING)
        # Read before what is spent, so that a call that ends between the two is counted twice and not missed.
        unused = Greatest(F("allowance_cents") - RUN_COST, Value(0), output_field=DecimalField())
        promised = under_way.aggregate(sum=Sum(unused, default=0))["sum"]
        free = max(batch.cap_cents - promised - spent_cents(batch), Decimal(0))
        dearest = batch.rows.filter(status=RowStatus.SUCCEEDED).aggregate(most=Max("cost_cents"))["most"]
        needed = batch.cap_cents * FIRST_SHARE if dearest is None else dearest * HEADROOM
        share = max(needed, free / max(batch.rows.filter(status=RowStatus.PENDING).count(), 1))
        entry = Entry.published(definition)
        ceiling = Decimal(str(entry.config.limits.max_cost_cents))
        return cls(free, share if _can_spend(entry) else None, ceiling, not under_way.exists())

    def promise(self, row: BatchRow) -> bool:
        """Set the row's allowance, unless it has to wait for money. The last of the money goes to one run alone."""
        if self.share is None:
            row.allowance_cents, row.is_rationed = Decimal(0), False
            return True
        ceiling = max(self.ceiling - row.try_cents, Decimal(0))
        wanted = min(max(self.share, (row.try_cents + row.allowance_cents) * HEADROOM, LEAST_CENTS), ceiling)
        if wanted > self.free and not (self.is_alone and self.free > row.allowance_cents):
            return False
        row.allowance_cents = round(min(wanted, self.free), 10)
        row.is_rationed = row.allowance_cents < ceiling
        self.free, self.is_alone = self.free - row.allowance_cents, False
        return True


def _can_spend(root: Entry) -> bool:
    entries = Catalog(root).reachable_from(root.id)
    tools = map(TOOLS.get, tools_in(entries))
    return any(entry.kind == Kind.AGENT for entry in entries) or any(tool and tool.paid for tool in tools)
