from django.db import transaction

from agentic.approvals.models import RaisedBy, Status
from agentic.approvals.requests import Proposal, Terms, request_approval
from agentic.contracts.limits import ARGUMENTS_BYTES
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded
from agentic.contracts.redaction import redact
from agentic.contracts.values import encode
from agentic.definitions.nodes import ApprovalNode
from agentic.runtime import gate
from agentic.runtime.workflow.steps import NodeFailure, Steps

ACTION = "workflow.approval"


def step_approval(steps: Steps, node: ApprovalNode) -> ExecutionOutcome:
    segment = steps.segment
    if (approval := segment.approval(node.id)) is None:
        segment.check()
        shown = steps.fill(node.templates())
        if len(encode(shown)) > ARGUMENTS_BYTES:
            raise NodeFailure("value_too_large", f"A summary and preview hold at most {ARGUMENTS_BYTES:,} bytes.")
        preview = shown["preview"]
        text = preview if isinstance(preview, str | None) else encode(redact(preview)).decode()
        proposal = Proposal(RaisedBy.NODE, ACTION, shown, shown["summary"], text or "")
        reason = f"The workflow asks for a decision at its node {node.id}."
        terms = Terms(reason, node.ttl_seconds, node.approver_role, node.forbid_self_approval)
        with transaction.atomic():
            steps.begin(node, shown)
            segment.remember(approval := request_approval(segment.run, node.id, proposal, terms))

    stop = gate.standing(approval)
    if isinstance(stop, Blocked):
        return stop
    output = {
        "approved": stop is None,
        "resolved_by": approval.resolved_by and approval.resolved_by.email,
        "note": approval.note,
        "timed_out": approval.status == Status.EXPIRED,
    }
    return steps.finish(node, Failed(stop.code, stop.message, output) if stop else Succeeded(output))
