"""Works out, from the outcomes so far and nothing else, what a workflow has to do next."""

from collections.abc import Callable, Collection
from itertools import pairwise
from typing import Any

from agentic.contracts.outcomes import Failed, Succeeded
from agentic.contracts.payloads import DROPPED
from agentic.definitions.nodes import (
    ApprovalNode,
    BranchNode,
    Node,
    ParallelNode,
    Placed,
    SequenceNode,
    ToolNode,
    WaitNode,
    place,
)
from agentic.idempotency.models import OUTCOME_UNSETTLED

TIMEOUTS = ("approval_expired", "wait_timed_out")

# A node has ended well (an empty list), has failed, or needs these steps to be worked on.
Standing = list[Node] | Failed


def absorbs(node: Node, failure: Failed) -> bool:
    """Whether the run goes on past this failure of this node. A node's own silence needs `on_timeout`."""
    if failure.code == OUTCOME_UNSETTLED:
        return False
    if failure.code not in TIMEOUTS:
        return node.on_error == "continue"
    its_own = isinstance(node, ApprovalNode | WaitNode | ToolNode)
    return node.on_timeout == "continue" or (node.on_error == "continue" and not its_own)


def stands_in_a_retry(placed: Placed, failure: Failed) -> bool:
    """A failure that the first run went on from has shaped what followed it. Any other is tried again."""
    return any(absorbs(node, failure) for node in (placed.node, *placed.ancestors))


class Plan:
    def __init__(self, root: Node, unsettled_steps: Callable[[], Collection[str]] = set) -> None:
        self._root = root
        # Asked only at a failure, because the answer takes a pass over the journal.
        self._unsettled_steps = unsettled_steps
        self.outcomes: dict[str, Succeeded | Failed] = {}
        # What later nodes read as `steps.<id>`.
        self.outputs: dict[str, Any] = {}
        self._ended: set[str] = set()
        self._positions: dict[str, int] = {}

    def next_steps(self) -> Standing:
        return self._standing(self._root)

    def has_passed_over(self, placed: Placed) -> bool:
        """Whether a node is in a branch that was not taken, or inside one that has ended."""
        for above, below in pairwise((*placed.ancestors, placed.node)):
            match above, self.outcomes.get(above.id):
                case _ if above.id in self._ended:
                    return True
                case BranchNode() as branch, Succeeded(output=choice) if branch.taken(choice["case"]) is not below:
                    return True
        return False

    def _standing(self, node: Node) -> Standing:
        if node.id in self._ended:
            return []
        standing = self._inside(node)
        if isinstance(standing, Failed) and ((goes_on := absorbs(node, standing)) or node is self._root):
            # The failure stops here. A call that has begun cannot be called back, so its result, or a person's
            # word on it, is awaited first. Nothing else inside goes on.
            begun = self._unsettled_steps()
            if unsettled := [placed.node for placed in place(node) if placed.node.id in begun]:
                return unsettled
            if goes_on:
                self.outputs[node.id] = {**self.outputs.get(node.id, {}), **_continued(node, standing)}
                standing = []
        if standing == []:
            self._ended.add(node.id)
            output = self.outputs.get(node.id, {})
            if "continue" in (node.on_error, node.on_timeout) and isinstance(output, dict):
                self.outputs[node.id] = {**output, "timed_out": output.get("timed_out", False)}
        return standing

    def _inside(self, node: Node) -> Standing:
        if isinstance(node, SequenceNode):
            for position in range(self._positions.get(node.id, 0), len(node.steps)):
                self._positions[node.id] = position
                if standing := self._standing(node.steps[position]):
                    return standing
            return []
        if isinstance(node, ParallelNode):
            branches = [self._standing(step) for step in node.steps]
            if failures := [branch for branch in branches if isinstance(branch, Failed)]:
                # The gravest, so that going on from a timeout cannot hide an error beside it.
                return min(failures, key=lambda failure: (failure.code != OUTCOME_UNSETTLED, failure.code in TIMEOUTS))
            return [step for branch in branches if isinstance(branch, list) for step in branch]

        outcome = self.outcomes.get(node.id)
        if outcome is None:
            return [node]
        if isinstance(outcome, Failed):
            self.outputs[node.id] = dict(outcome.output or {})
            return Failed(outcome.code, f"Node {node.id}: {outcome.message}")
        self.outputs[node.id] = _readable(outcome)
        if isinstance(node, BranchNode) and (taken := node.taken(outcome.output["case"])):
            return self._standing(taken)
        return []


def _continued(node: Node, failure: Failed) -> dict[str, Any]:
    timed_out = failure.code in TIMEOUTS
    # For these two a timeout that the author allowed for is an answer, and no error.
    expected = timed_out and isinstance(node, ApprovalNode | WaitNode)
    return {"timed_out": timed_out} if expected else {"timed_out": timed_out, "error": failure.error}


def _readable(outcome: Succeeded) -> Any:
    """Output that was cut short is marked, so that its parts can be read but it cannot pass for whole."""
    output = outcome.output
    if outcome.truncated and isinstance(output, dict | list):
        return {**output, DROPPED: True} if isinstance(output, dict) else [*output, {DROPPED: True}]
    return output
