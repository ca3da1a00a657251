from django.db import transaction

from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded
from agentic.contracts.refusals import Refusal
from agentic.definitions.nodes import ChildNode
from agentic.lifecycle import run_manager
from agentic.policy.principal import RUN_START
from agentic.runs.models import Run, Status
from agentic.runs.tree import lock_tree
from agentic.runtime.workflow.steps import NodeFailure, Steps


class Children:
    """The child runs of one workflow run, as last read."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.runs: dict[str, Run] = {}

    def load(self) -> None:
        run = self._steps.segment.run
        children = Run.objects.filter(parent_run_id=run.id).only("root_run_id", "path", "status", "result", "error")
        self.runs = {child.node_id: child for child in children}

    def step(self, node: ChildNode) -> ExecutionOutcome:
        child = self.runs.get(node.id) or self._start(node)
        if not child.ended:
            return Blocked(None)  # Its end wakes this run. What it waits for meanwhile is read from its own row.
        if child.result:
            result = child.result
            return self._steps.finish(node, Succeeded(result["output"], result["truncated"], tuple(result["refs"])))
        if child.status == Status.CANCELLED:
            return self._steps.finish(node, Failed("child_cancelled", "Its run was cancelled."))
        failure = Failed(**child.error or {})
        # If the child met a ceiling or lost a right that this run shares, `on_error` must not talk that away.
        self._steps.segment.check(spends=failure.code == "budget_exceeded")
        return self._steps.finish(node, failure)

    def _start(self, node: ChildNode) -> Run:
        segment = self._steps.segment
        live = segment.check(RUN_START)
        child_input = self._steps.fill(node.input)
        try:
            with transaction.atomic():
                lock_tree(segment.run)
                self._steps.begin(node, child_input)
                child = run_manager.start_child(
                    segment.run, segment.snapshot, live, node.id, node.definition_id, child_input
                )
        except Refusal as refusal:
            raise NodeFailure(refusal.reason, refusal.message) from None
        self.runs[node.id] = child
        return child
