"""What may be published, but is probably not what its author meant."""

from collections.abc import Iterator

from agentic.contracts.bindings import FROM
from agentic.contracts.conditions import leaves
from agentic.contracts.refusals import Issue
from agentic.definitions.configs import WorkflowConfig
from agentic.definitions.nodes import ApprovalNode, BranchNode, WaitNode
from agentic.events.sources import why_never_produced


def workflow_warnings(config: WorkflowConfig) -> Iterator[Issue]:
    cases = [case for placed in config.nodes if isinstance(placed.node, BranchNode) for case in placed.node.cases]
    tested = {leaf["path"] for case in cases for leaf in leaves(case.when)}
    for placed in config.nodes:
        if placed.node.on_timeout == "fail" and f"steps.{placed.node.id}.timed_out" in tested:
            message = "A branch tests whether this timed out, but a timeout stops the run. Set it to go on instead."
            yield Issue("unreachable_timeout", f"{placed.at}.on_timeout", message)
        match node := placed.node:
            case ApprovalNode() if (
                "continue" in (node.on_error, node.on_timeout) and f"steps.{node.id}.approved" not in tested
            ):
                message = f"The run goes on even without a yes. Add a branch that tests steps.{node.id}.approved."
                yield Issue("untested_approval", placed.at, message)
            case WaitNode(event_type=str(event_type)):
                if reason := why_never_produced(event_type, node.correlation.keys() - {FROM, "default"}):
                    yield Issue("unsatisfiable_wait", placed.at, f"Nothing can end this wait but its timeout. {reason}")
