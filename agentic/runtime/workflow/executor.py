"""WorkflowExecutor: walks the frozen tree. A node that has ended gives its stored outcome, on every pass."""

from functools import partial

from django.utils import timezone

from agentic.contracts.conditions import holds
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded, merge_blocks
from agentic.contracts.paths import MissingValue
from agentic.contracts.refusals import describe
from agentic.contracts.schemas import violations
from agentic.definitions.configs import WorkflowConfig
from agentic.definitions.nodes import ApprovalNode, BranchNode, ChildNode, Node, ToolNode, WaitNode
from agentic.runs import lease
from agentic.runtime.segment import Segment
from agentic.runtime.tools.calls import ToolCall
from agentic.runtime.tools.invoker import ToolInvoker
from agentic.runtime.workflow.abandoning import abandon
from agentic.runtime.workflow.approval_nodes import step_approval
from agentic.runtime.workflow.child_nodes import Children
from agentic.runtime.workflow.flights import Flights
from agentic.runtime.workflow.plan import Plan, stands_in_a_retry
from agentic.runtime.workflow.steps import NodeFailure, Steps
from agentic.runtime.workflow.wait_nodes import step_wait

# How often a segment that has both a call under way and a parked branch looks for a wake-up.
WAKEUP_POLL_SECONDS = 0.1


def execute_workflow(segment: Segment) -> ExecutionOutcome:
    with Flights() as flights:
        return Walk(segment, flights).run()


class Walk:
    def __init__(self, segment: Segment, flights: Flights) -> None:
        self._segment = segment
        self._config: WorkflowConfig = segment.config
        self._flights = flights
        self._plan = Plan(self._config.root, lambda: {*flights.steps, *segment.steps_in_doubt()})
        self._steps = Steps(segment, self._plan.outputs)
        self._children = Children(self._steps)
        # Steps that were found blocked. They are looked at again after a wake-up, or when their time comes.
        self._blocked: dict[str, Blocked] = {}
        # Calls that were under way at a wake-up, which may therefore have been meant for them.
        self._missed_wakeup: set[str] = set()
        self._may_have_strays = False
        if segment.has_past:
            self._read_rows()

    def run(self) -> ExecutionOutcome:
        while (ready := self._plan.next_steps()) and not isinstance(ready, Failed):
            self._stop_strays(ready)
            if fresh := [node for node in ready if self._can_step(node)]:
                self._advance(fresh, alone=len(ready) == 1)
            elif self._flights.steps:
                self._await_flights()
            else:
                return merge_blocks(self._blocked[node.id] for node in ready)
        if isinstance(ready, Failed):
            return ready
        self._stop_strays([])
        return self._result()

    def _read_rows(self) -> None:
        segment = self._segment
        self._children.load()
        for placed in self._config.nodes:
            step = placed.node.id
            failure = segment.inherited_failure(step)
            if failure and not stands_in_a_retry(placed, failure):
                segment.reopen(step)
            claim = segment.claims.get(step)
            if claim and claim.outcome and step not in self._flights.steps and step not in self._plan.outcomes:
                self._note(step, claim.outcome)

    def _can_step(self, node: Node) -> bool:
        if isinstance(node, ToolNode) and (self._flights.is_full or node.id in self._flights.steps):
            return False
        blocked = self._blocked.get(node.id)
        return blocked is None or bool(blocked.until and blocked.until <= timezone.now())

    def _advance(self, fresh: list[Node], *, alone: bool) -> None:
        # So that no event is used up, and no call begins, beside a branch that is known to have failed.
        for node in sorted(fresh, key=lambda node: (isinstance(node, ToolNode), isinstance(node, WaitNode))):
            if isinstance(node, ToolNode) and not alone:
                if not self._flights.is_full:
                    self._flights.launch(node.id, partial(self._step, node))
            elif isinstance(self._note(node.id, self._step(node)), Failed):
                return

    def _note(self, step: str, outcome: ExecutionOutcome) -> ExecutionOutcome:
        if isinstance(outcome, Blocked):
            self._blocked[step] = outcome
        else:
            self._blocked.pop(step, None)
            self._plan.outcomes[step] = outcome
            self._may_have_strays |= isinstance(outcome, Failed)
        return outcome

    def _await_flights(self) -> None:
        landed = self._flights.landed(WAKEUP_POLL_SECONDS)
        for step, outcome in landed.items():
            self._note(step, outcome)
            # In a branch that has failed meanwhile, it may have asked for an approval that nobody needs.
            self._may_have_strays |= isinstance(outcome, Blocked) and self._has_failures()
        overdue = self._missed_wakeup & self._blocked.keys() & landed.keys()
        if self._blocked and (lease.take_wakeup(self._segment.run) or overdue):
            self._missed_wakeup = set(self._flights.steps)
            self._blocked.clear()
            self._segment.load_journal(self._flights.steps)
            self._read_rows()

    def _has_failures(self) -> bool:
        return any(isinstance(outcome, Failed) for outcome in self._plan.outcomes.values())

    def _step(self, node: Node) -> ExecutionOutcome:
        try:
            match node:
                case ToolNode():
                    call = ToolCall(node.id, node.tool, self._steps.fill(node.arguments))
                    return ToolInvoker(self._segment).invoke(call)
                case ChildNode():
                    return self._children.step(node)
                case ApprovalNode():
                    return step_approval(self._steps, node)
                case WaitNode():
                    return step_wait(self._steps, node)
            assert isinstance(node, BranchNode)
            return self._steps.finish(node, Succeeded({"case": self._choose(node)}))
        except NodeFailure as error:
            return self._steps.finish(node, error.failure)

    def _choose(self, node: BranchNode) -> int | str | None:
        try:
            chosen = (index for index, case in enumerate(node.cases) if holds(case.when, self._steps.facts))
            return next(chosen, "default" if node.default else None)
        except MissingValue as missing:
            raise NodeFailure("missing_value", str(missing)) from None

    def _stop_strays(self, ready: list[Node]) -> None:
        """After a failure, close what the failed node's parallel siblings left open."""
        if not self._may_have_strays:
            return
        self._may_have_strays = False
        if strays := self._segment.begun_steps() - {node.id for node in ready} - self._plan.outcomes.keys():
            abandon(self._segment, strays, self._children.runs)

    def _result(self) -> Succeeded | Failed:
        try:
            output = self._steps.fill(self._config.output)
        except NodeFailure as error:
            return Failed(error.failure.code, f"The workflow's output: {error.failure.message}")
        if issues := violations(self._config.output_schema, output, "output"):
            return Failed("invalid_output", describe(issues))
        outcomes = (self._plan.outcomes.get(placed.node.id) for placed in self._config.nodes)
        return Succeeded(output, refs=tuple(ref for o in outcomes if isinstance(o, Succeeded) for ref in o.refs))
