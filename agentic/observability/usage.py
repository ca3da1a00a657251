from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Sum
from django.utils import timezone

from agentic.accounts.tenancy import current_tenant
from agentic.db.outages import through_an_outage
from agentic.observability.models import DailySpend, Usage
from agentic.runs.models import Run

# Stands for the definition in the usage of chat and of reading documents.
OUTSIDE_RUNS = UUID(int=0)


@dataclass(frozen=True)
class Totals:
    input_tokens: int
    output_tokens: int
    cost_cents: Decimal

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def new_usage(run: Run, model: str, cost_cents: Decimal, **fields: Any) -> Usage:
    """An unsaved row of the log, on this run's bill."""
    return Usage(
        organization_id=run.organization_id,
        root_run_id=run.root_run_id,
        run_id=run.id,
        path=run.path,
        definition_id=run.definition_id,
        model=model,
        cost_cents=cost_cents,
        **fields,
    )


def meter(subject_id: UUID, model: str, cost_cents: Decimal, **fields: Any) -> None:
    """Bill a request that is no agent's turn, such as a vendor's search. It is stored whatever becomes of the run.

    `subject_id` is a run, or else what the request was for: a message, say. That goes on the organization's bill.
    """
    runs = Run.objects.only("organization_id", "root_run_id", "path", "definition_id")
    payer = through_an_outage(runs.filter(pk=subject_id).first) or outside_runs(subject_id)
    through_an_outage(partial(store, new_usage(payer, model, cost_cents, **fields)))


def outside_runs(subject_id: UUID) -> Run:
    """Stands for the run of a request that has none."""
    return Run(id=subject_id, organization_id=current_tenant(), root_run_id=subject_id, definition_id=OUTSIDE_RUNS)


def store(usage: Usage) -> None:
    """A row that is already in the log is left as it is."""
    Usage.objects.bulk_create([usage], ignore_conflicts=True)


def usage_of(run: Run) -> Totals:
    """What a run and all that it started have used."""
    rows = Usage.objects.filter(root_run_id=run.root_run_id, path__startswith=run.path)
    return Totals(**rows.aggregate(**{name: Sum(name, default=0) for name in Totals.__dataclass_fields__}))


def spent_today() -> Decimal:
    today = DailySpend.objects.filter(day=timezone.now().date())
    return today.aggregate(total=Sum("cost_cents", default=0))["total"]
