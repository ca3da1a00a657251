"""A call on its way to a tool: as proposed, and then with arguments that the tool accepts."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from agentic.approvals.requests import Proposal
from agentic.contracts.limits import TOOL_RESULT_BYTES
from agentic.contracts.outcomes import Failed, Succeeded
from agentic.contracts.payloads import fit
from agentic.contracts.refusals import Refusal
from agentic.contracts.values import clean
from agentic.runs.models import Run
from agentic.tools.registry import TOOLS
from agentic.tools.spec import Arguments, ToolInvocation, ToolSpec


@dataclass(frozen=True)
class ToolCall:
    """`step` is the call's place in its run: a node's id, or a turn and a position in it."""

    step: str
    tool: str
    arguments: Any


@dataclass(frozen=True)
class ValidCall:
    run: Run
    step: str
    spec: ToolSpec
    arguments: Arguments
    # The arguments that a reviewer changed, with their new values.
    edits: dict[str, Any] | None = None

    @cached_property
    def proposal(self) -> Proposal:
        return Proposal.of_call(self.spec, self.arguments)

    @cached_property
    def invocation(self) -> ToolInvocation:
        run = self.run
        key = hashlib.sha256(f"{run.journal_id}/{run.path}{self.step}".encode()).hexdigest()[:32]
        return ToolInvocation(
            run.organization_id,
            run.actor_id,
            run.id,
            run.root_run_id,
            key,
            self.spec.timeout_seconds,
            run.event_depth + 1,
        )

    def execute(self, **extras: Any) -> Succeeded:
        invocation = replace(self.invocation, **extras) if extras else self.invocation
        return self.succeeded(self.spec.handler(invocation, self.arguments))

    def if_needless(self) -> Succeeded | None:
        result = self.spec.if_needless(self.invocation, self.arguments) if self.spec.if_needless else None
        return None if result is None else self.succeeded(result)

    def succeeded(self, data: Any) -> Succeeded:
        output, truncated = fit(data, TOOL_RESULT_BYTES)
        return Succeeded(output, truncated, tuple(clean(vars(ref)) for ref in self.invocation.refs), self.edits)


def validate_call(run: Run, call: ToolCall) -> ValidCall | Failed:
    if (spec := TOOLS.get(call.tool)) is None:
        return Failed("unknown_tool", f"The tool {call.tool} is no longer installed.")
    if spec.off:
        return Failed("tool_disabled", spec.off)
    try:
        return ValidCall(run, call.step, spec, spec.parse(call.arguments, run.actor_id))
    except Refusal as refusal:
        return Failed("invalid_arguments", refusal.message)
