"""Policy's first checkpoint: a new run is stored as queued, as waiting for a person, or as denied."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from agentic.approvals.models import RaisedBy
from agentic.approvals.requests import Proposal, Terms, request_approval
from agentic.contracts.limits import INPUT_BYTES
from agentic.contracts.outcomes import WaitingOn
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import require_storable
from agentic.db.rows import insert
from agentic.definitions.snapshot import Snapshot
from agentic.jobs.registry import tell_owner
from agentic.observability import live
from agentic.policy.decisions import PolicyDecision
from agentic.policy.models import Decision
from agentic.policy.principal import RUN_START, Principal
from agentic.runs import wakeups
from agentic.runs.models import Run, Status

ADMISSION_STEP = "@admission"


def require_input(run_input: Any) -> None:
    """Input is refused and never trimmed: a run must not act on part of a request."""
    if not isinstance(run_input, dict):
        raise Refusal(Reason.INVALID_INPUT, "input must be a JSON object.")
    require_storable(run_input, "input", INPUT_BYTES)


def new_run(principal: Principal, snapshot: Snapshot, **fields: Any) -> Run:
    return Run(
        organization_id=principal.organization_id,
        actor_id=principal.user_id,
        principal=principal.as_json(),
        definition_name=snapshot.own.name,
        kind=snapshot.own.kind,
        capability_id=snapshot.own.capability_id,
        contract_version=snapshot.own.contract_version,
        snapshot=snapshot.model_dump(),
        **{"definition_id": UUID(snapshot.lineage[-1]), **fields},
    )


def admission_proposal(run: Run) -> Proposal:
    return Proposal(RaisedBy.ADMISSION, RUN_START, run.input, f"Start “{run.definition_name}”")


def admit(run: Run, decision: PolicyDecision) -> None:
    """Insert the run as policy decided. Unless it is simply allowed, the caller holds a transaction."""
    now = timezone.now()
    terms = None
    if decision.decision == Decision.DENY:
        run.status, run.error, run.ended_at = Status.FAILED, decision.failure.error, now
    elif decision.decision == Decision.REQUIRE_APPROVAL:
        terms = Terms.strictest(decision.reason, decision.rules)
        run.status, run.admitted = Status.WAITING, False
        run.waiting_on = run.blocked_on = WaitingOn.APPROVAL
        run.due_at = terms.expires_at
    else:
        run.due_at = now
    run.resend_at = wakeups.resend_time(run.due_at, now)
    insert(run)
    if terms:
        request_approval(run, ADMISSION_STEP, admission_proposal(run), terms)
    if run.parent_run_id:  # Nobody can be watching a root yet.
        live.publish("status", run.root_run_id, run.id, status=run.status, waiting_on=run.waiting_on)
    elif run.ended:
        tell_owner(run)
    wakeups.send([vars(run)])
