"""A run as the API shows it, in a list, alone or in a stream."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from pydantic import ConfigDict, Field

from agentic.accounts.models import Member
from agentic.api.shapes import Fault, Money, Redacted, Shape
from agentic.approvals.decisions import with_status
from agentic.approvals.models import Status as ApprovalStatus
from agentic.contracts.outcomes import WaitingOn
from agentic.definitions.declared import CAPABILITIES
from agentic.lifecycle.run_manager import StartRunResult
from agentic.memory.privacy import run_for, withhold
from agentic.observability.usage import usage_of
from agentic.runs.models import Run, Source, Status


class RunResult(Shape):
    output: Any
    refs: list[dict[str, Any]]
    truncated: bool


class RunUsage(Shape):
    input_tokens: int
    output_tokens: int
    total_tokens: int
    cost_cents: Money


class RunRow(Shape):
    id: UUID
    kind: str
    definition_id: UUID
    definition_name: str
    capability_id: str | None
    contract_version: int | None
    root_run_id: UUID
    parent_run_id: UUID | None
    retry_of_id: UUID | None
    trigger_id: UUID | None
    source: Source
    trial: bool = Field(description="An author's try of a draft, in which writes and sends are simulated.")
    withheld: bool = Field(description="It met another member's private memory, so its words read `(private)`.")
    status: Status
    waiting_on: WaitingOn | None = Field(description="What this run or a descendant waits for.")
    pending_approval_id: UUID | None = Field(description="Of this run or a descendant, the first to expire.")
    child_count: int
    result: RunResult | None
    error: Fault | None
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class ListedRun(RunRow):
    """A capability may add fields of its own."""

    model_config = ConfigDict(extra="allow")


class RunDetail(RunRow):
    input: Redacted
    usage: RunUsage = Field(description="Of this run and its descendants.")


class StartedRun(RunDetail):
    outcome: Literal["started", "duplicate"]


def run_rows() -> QuerySet[Run]:
    """Runs with all that a `RunRow` needs but `withheld`, in one query."""
    tree, path = OuterRef("root_run_id"), OuterRef("path")
    approvals = with_status(ApprovalStatus.PENDING, trials=True).filter(root_run_id=tree, run__path__startswith=path)
    children = Run.objects.filter(parent_run_id=OuterRef("id")).values("parent_run_id").annotate(count=Count("*"))
    return Run.objects.defer("snapshot", "principal").annotate(
        pending_approval_id=Subquery(approvals.order_by("expires_at", "id").values("id")[:1]),
        child_count=Coalesce(Subquery(children.values("count")), 0),
    )


def listed_runs(runs: list[Any]) -> list[ListedRun]:
    """The input and output are read only for the runs whose capability has something to add."""
    adders = {name: capability.listed for name, capability in CAPABILITIES.items() if capability.listed}
    wanted = Run.objects.filter(pk__in=[run.id for run in runs if run.capability_id in adders and not run.withheld])
    added = {
        run_id: adders[name or ""](run_input, result and result["output"])
        for run_id, name, run_input, result in wanted.values_list("id", "capability_id", "input", "result")
    }
    return [
        ListedRun.model_construct(**dict(RunRow.model_validate(withhold(run))), **added.get(run.id, {})) for run in runs
    ]


def run_detail(viewer: Member, run_id: UUID) -> RunDetail:
    run = run_for(viewer.user_id, run_rows(), run_id)
    return RunDetail.model_validate({**vars(run), "usage": usage_of(run)})


def started_run(viewer: Member, started: StartRunResult) -> StartedRun:
    return StartedRun.model_construct(**dict(run_detail(viewer, started.run.id)), outcome=started.outcome)
