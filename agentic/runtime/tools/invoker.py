"""ToolInvoker: the only way from a run to the world."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.utils import timezone

from agentic.contracts.limits import TOOL_RESULT_BYTES
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded, WaitingOn
from agentic.contracts.payloads import fit
from agentic.idempotency.models import State
from agentic.observability.models import Span
from agentic.observability.spans import SpanRecord
from agentic.runtime import gate
from agentic.runtime.segment import Segment
from agentic.runtime.tools.attempts import Attempt
from agentic.runtime.tools.calls import ToolCall, ValidCall, validate_call
from agentic.runtime.tools.simulation import SIMULATED, simulate
from agentic.runtime.tools.unknown_outcomes import in_doubt, resolve_doubt
from agentic.tools.registry import is_private

NEEDLESS = "needless"


class ToolInvoker:
    def __init__(self, segment: Segment) -> None:
        self._segment = segment

    def invoke(self, call: ToolCall, *, hold: bool = False) -> ExecutionOutcome:
        """Take a call as far as it can go: validate, ask policy, claim, execute, record.

        Any later pass over the same call picks up where this one stopped. `hold` stops short of executing,
        for a call that must not overtake an earlier one but whose approval can be asked for already.
        """
        segment = self._segment
        claim = segment.claims.get(call.step)
        if claim and claim.outcome:
            return claim.outcome
        if claim and claim.state == State.DEFERRED and claim.not_before and claim.not_before > timezone.now():
            return Blocked(WaitingOn.DELAY, claim.not_before)
        valid = validate_call(segment.run, call)
        if approval := segment.last_shown(call.step):
            call = replace(call, arguments=approval.proposed_arguments)
            valid = _as_approved(validate_call(segment.run, call), proposed=valid)
        shown = call.arguments if isinstance(valid, Failed) else valid.proposal.arguments
        span = self._span(call, shown)
        if claim and in_doubt(claim, valid) and (outcome := resolve_doubt(segment, claim, call, valid, span)):
            return outcome
        if isinstance(valid, Failed):
            return self.refuse(call, valid, span)
        attempt = Attempt(segment, valid, span, number=claim.attempt + 1 if claim else 1)
        return attempt.make(partial(self._obstacle, call, valid, span, hold=hold))

    def _obstacle(self, call: ToolCall, valid: ValidCall, span: SpanRecord, *, hold: bool) -> ExecutionOutcome | None:
        """What becomes of a call that is not to be executed now."""
        segment = self._segment
        outside = not (valid.spec.local or valid.spec.effect == "read" or segment.run.trial)
        match gate.clear(
            segment,
            call.step,
            valid.proposal,
            span,
            spends=valid.spec.paid,
            outside=outside,
            if_needless=valid.if_needless,
        ):
            case Succeeded() as nothing_done:
                segment.record(span.finish(nothing_done, NEEDLESS), claim=segment.claim(call.step, nothing_done))
                return nothing_done
            case Blocked() as blocked:
                return blocked
            case Failed() as failure:
                return self.refuse(call, failure, span, gate.GATED)
        if hold:
            return Blocked(None)
        if segment.run.trial and (valid.spec.effect != "read" or valid.spec.paid):
            outcome = simulate(valid)
            segment.record(span.finish(outcome, SIMULATED), claim=segment.claim(call.step, outcome))
            return outcome
        return None

    def refuse(
        self, call: ToolCall, failure: Failed, span: SpanRecord | None = None, no_call_reason: str = "invalid"
    ) -> Failed:
        """Record, once, that a call does not reach its tool."""
        segment = self._segment
        claim = segment.claims.get(call.step)
        if not (claim and claim.outcome):
            span = span or self._span(call, call.arguments)
            segment.record(span.finish(failure, no_call_reason), claim=segment.claim(call.step, failure))
        return failure

    def _span(self, call: ToolCall, arguments: Any) -> SpanRecord:
        privacy = {"private": True} if is_private(call.tool) else {}
        return self._segment.child_span(Span.Kind.TOOL, call.tool, arguments, step=call.step, **privacy)


def _as_approved(approved: ValidCall | Failed, proposed: ValidCall | Failed) -> ValidCall | Failed:
    """What a person saw is what runs. The model is told where that differs from what it proposed."""
    if isinstance(approved, Failed) or isinstance(proposed, Failed):
        return approved
    before = proposed.proposal.arguments
    edits = {name: value for name, value in approved.proposal.arguments.items() if before.get(name) != value}
    return replace(approved, edits=fit(edits, TOOL_RESULT_BYTES)[0] or None)
