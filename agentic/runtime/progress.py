"""Where a run stands, node by node."""

from dataclasses import dataclass, field
from datetime import datetime

from agentic.approvals.models import Approval
from agentic.contracts.outcomes import Failed, Succeeded
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions.models import Kind
from agentic.definitions.nodes import ParallelNode, Placed, SequenceNode
from agentic.definitions.snapshot import Snapshot
from agentic.idempotency.models import Claim, State
from agentic.observability.models import Span
from agentic.runs.models import Run, Status
from agentic.runtime.workflow.plan import TIMEOUTS, Plan, stands_in_a_retry

LATEST_ACTIVITY = 10
MOST_SPANS = 2000


@dataclass(frozen=True)
class Activity:
    kind: str
    name: str
    status: str


@dataclass
class Stage:
    """`status` is pending, skipped, timed_out, or one of a run's."""

    name: str
    type: str
    status: str
    updated_at: datetime | None = None
    activity: list[Activity] = field(default_factory=list)


def stages_of(run: Run) -> list[Stage]:
    """One stage for each node of a workflow that does something, or one for a whole agent."""
    if run.parent_run_id:
        raise Refusal(Reason.INVALID_INPUT, f"Progress is that of a whole tree. Ask for its root, {run.root_run_id}.")
    if run.pruned_at:
        return []
    tree = {row.id: row for row in Run.objects.filter(root_run_id=run.id).only("path")}
    is_workflow = run.kind == Kind.WORKFLOW
    stages = node_stages(run) if is_workflow else {"": Stage(run.definition_name, run.kind, run.status)}

    spans = Span.objects.filter(root_run_id=run.id).only(
        "run_id", "kind", "name", "status", "no_call_reason", "attributes", "updated_at"
    )
    for span in spans.exclude(kind__in=[Span.Kind.RUN, Span.Kind.SEGMENT]).order_by("-started_at")[:MOST_SPANS]:
        path = tree[span.run_id].path if span.run_id in tree else ""
        name = (path.partition("/")[0] or span.attributes.get("step")) if is_workflow else ""
        if stage := stages.get(name):
            stage.updated_at = max(stage.updated_at or span.updated_at, span.updated_at)
            if span.kind != Span.Kind.NODE and len(stage.activity) < LATEST_ACTIVITY:
                stage.activity.insert(0, Activity(span.kind, span.name, _said_of(span)))
    return list(stages.values())


def _said_of(span: Span) -> str:
    """A call that only asked for approval must not read like one that was made."""
    return span.no_call_reason if span.no_call_reason and span.status == Span.Status.OK else span.status


def node_stages(run: Run) -> dict[str, Stage]:
    """By node id, for a workflow anywhere in a tree, and without activity."""
    claims = {claim.step: claim for claim in Claim.objects.filter(journal_id=run.journal_id, path=run.path)}
    asked = set(Approval.objects.filter(run=run).values_list("step", flat=True))
    children = {row.node_id: row for row in Run.objects.filter(parent_run_id=run.id).only("path", "status")}
    config = Snapshot.load(run.snapshot).own.config
    plan = Plan(config.root, lambda: {step for step, claim in claims.items() if claim.may_have_happened})
    for placed in config.nodes:
        claim = claims.get(placed.node.id)
        if claim and (outcome := claim.outcome):
            if isinstance(outcome, Succeeded) or claim.run_id == run.id or stands_in_a_retry(placed, outcome):
                plan.outcomes[claim.step] = outcome
            else:
                del claims[claim.step]
    plan.next_steps()

    def status(placed: Placed) -> str:
        step = placed.node.id
        match plan.outcomes.get(step):
            case Succeeded():
                return Status.SUCCEEDED
            case Failed(code=code):
                return "timed_out" if code in TIMEOUTS else Status.FAILED
        if step in children:
            return children[step].status
        claim, is_over = claims.get(step), run.ended or plan.has_passed_over(placed)
        if not (claim or step in asked):
            return "skipped" if is_over else "pending"
        if is_over:
            return Status.CANCELLED
        return Status.RUNNING if claim and claim.state == State.CLAIMED else Status.WAITING

    steps = [placed for placed in config.nodes if not isinstance(placed.node, SequenceNode | ParallelNode)]
    return {placed.node.id: Stage(placed.node.id, placed.node.type, status(placed)) for placed in steps}
