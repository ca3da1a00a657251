"""A batch as people read it: how far it is, and what came of each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.models import Count, F, QuerySet
from django.http import FileResponse

from agentic.accounts.audit import audit
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.batches.models import Batch, BatchRow, RowStatus
from agentic.memory.privacy import closed_to, withhold
from agentic.tables.writing import Format, download

MOST_OUTPUT_COLUMNS = 100


def counts_of(batch_ids: Sequence[UUID]) -> dict[UUID, dict[str, int]]:
    """How many rows of each batch have each status."""
    counts = {batch_id: dict.fromkeys(RowStatus.values, 0) for batch_id in batch_ids}
    groups = BatchRow.objects.filter(batch_id__in=batch_ids).values_list("batch_id", "status")
    for batch_id, status, count in groups.annotate(Count("line")):
        counts[batch_id][status] = count
    return counts


@dataclass(frozen=True)
class RowResult:
    line: int
    cells: list[str]
    input: Any
    status: str
    run_id: UUID | None
    waiting_on: str | None
    output: Any
    error: str
    cost_cents: Decimal

    @property
    def outputs(self) -> dict[str, Any]:
        return self.output if isinstance(self.output, dict) else {} if self.output is None else {"output": self.output}


def with_runs(viewer: Member, rows: QuerySet[BatchRow]) -> QuerySet[Any]:
    rows = rows.annotate(withheld=closed_to(viewer.user_id, "run__journal_id"))
    return rows.annotate(result=F("run__result"), error=F("run__error"), waiting_on=F("run__waiting_on"))


def result_of(row: Any) -> RowResult:
    """The row comes from `with_runs`."""
    row = withhold(row)
    error = (row.fault or (row.error or {}).get("message", "")) if row.status == RowStatus.FAILED else ""
    output = (row.result or {}).get("output")
    return RowResult(
        row.line, row.cells, row.input, row.status, row.run_id, row.waiting_on, output, error, row.cost_cents
    )


def output_names(results: Iterator[RowResult] | list[RowResult]) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in result.outputs))


def export_results(actor: Member, batch_id: UUID, file_format: Format) -> FileResponse:
    """The table that it was given, with each row's outcome and a column for each field of the output."""
    actor.require(Role.MEMBER, "export results")
    batch = find(Batch.objects, batch_id)
    audit(actor, "batch.exported", batch)

    def results() -> Iterator[RowResult]:
        return map(result_of, with_runs(actor, batch.rows).iterator(200))

    def cells(result: RowResult) -> list[Any]:
        given = (result.cells + [""] * len(batch.columns))[: len(batch.columns)]
        outputs = [result.outputs.get(name) for name in names] if is_spread else [result.output]
        cost = f"{result.cost_cents.normalize():f}"
        return [*given, result.status, *outputs, result.error, cost, result.run_id, result.line]

    names = output_names(results())
    is_spread = len(names) <= MOST_OUTPUT_COLUMNS
    outputs = [f"Output: {name}" for name in names] if is_spread else ["Output"]
    columns = [*batch.columns, "Run status", *outputs, "Run error", "Cost (US cents)", "Run ID", "Source line"]
    return download(f"{batch.definition_name} results", file_format, columns, map(cells, results()))
