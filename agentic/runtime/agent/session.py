"""An agent's turns: read from the store if it has them, and else asked of the model, paid for and stored."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from agentic.contracts.outcomes import Blocked, Failed, Succeeded, WaitingOn
from agentic.contracts.values import clean, encode
from agentic.db.connection import release_connection
from agentic.observability import live
from agentic.observability.models import Span, Usage
from agentic.observability.pricing import Pricer, Tokens, no_price_message, pricer
from agentic.observability.spans import WITHHELD, SpanRecord
from agentic.observability.usage import new_usage, store
from agentic.runs.backoff import MOST_ATTEMPTS, retry_time
from agentic.runtime.agent.briefing import system_block
from agentic.runtime.agent.parsing import parse_arguments
from agentic.runtime.agent.port import (
    AgentExecutionRequest,
    AgentExecutionResult,
    AgentRuntime,
    Exchange,
    ModelFault,
    Turn,
)
from agentic.runtime.models import SessionTurn
from agentic.runtime.segment import Segment
from agentic.tools.registry import is_private


class Session:
    def __init__(self, segment: Segment, runtime: AgentRuntime) -> None:
        self._segment = segment
        self._runtime = runtime
        run = segment.run
        stored = SessionTurn.objects.filter(journal_id=run.journal_id, path=run.path) if segment.has_past else ()
        self._stored = {row.number: row for row in stored}
        # A retry keeps the failed run's turns, and gets an allowance of its own.
        self.inherited_turns = sum(row.run_id != run.id for row in self._stored.values())

    @cached_property
    def _system_block(self) -> str:
        return system_block(self._segment)

    def next_turn(self, history: Sequence[Exchange]) -> Turn | Blocked | Failed:
        number = len(history) + 1
        if number in self._stored:
            return Turn.from_json(self._stored[number].message)
        if number - self.inherited_turns > (most := self._segment.config.limits.max_turns):
            return Failed("max_turns_exceeded", f"The agent did not finish within its limit of {most} turns.")
        return self._ask(number, history)

    def _ask(self, number: int, history: Sequence[Exchange]) -> Turn | Blocked | Failed:
        segment, run, config = self._segment, self._segment.run, self._segment.config
        price = pricer(config.model, segment.check(spends=True, model=config.model).rates)
        if price is None:
            return Failed("model_unpriced", no_price_message(config.model))

        system_prompt = self._system_block
        newest = _shown_replies(history[-1]) if history else run.input
        span = segment.child_span(Span.Kind.LLM, config.model, newest, turn=number)
        request = AgentExecutionRequest(
            model=config.model,
            system_prompt=system_prompt,
            user_message=encode(run.input).decode(),
            history=history,
            tools=[segment.snapshot.tools[name] for name in dict.fromkeys(config.tool_ids)],
            output_schema=config.output_schema,
            timeout_seconds=segment.seconds_left,
            on_text=partial(live.publish_text, run.root_run_id, run.id, span.id),
        )
        if run.crashes:
            self._meter_cut_off(number, request, price)
        release_connection()
        result = self._runtime.take_turn(request)
        usage = self._meter(number, result, price, span)
        if isinstance(result.answer, ModelFault):
            segment.record(span.finish(result.answer.failure), usage=usage, receipt=True)
            return self._after_fault(result.answer)

        turn = Turn.from_json(message := clean(asdict(result.answer)))
        stored = SessionTurn(
            organization_id=run.organization_id,
            journal_id=run.journal_id,
            path=run.path,
            number=number,
            run_id=run.id,
            segment=run.segment,
            message=message,
        )
        segment.record(span.finish(Succeeded(_shown(turn))), turn=stored, usage=usage, receipt=True)
        return turn

    def _meter(self, number: int, result: AgentExecutionResult, price: Pricer, span: SpanRecord) -> Usage | None:
        if result.tokens is None:
            return None
        usage = self._usage(self._segment.span.id, number, result.tokens, price, estimated=result.estimated)
        span.usage_id = usage.id
        return usage

    def _meter_cut_off(self, number: int, request: AgentExecutionRequest, price: Pricer) -> None:
        """Nothing has been done since a segment was interrupted, so that one had come this far, and had asked too.

        Working this out afterwards spares every turn a write before its request.
        """
        run = self._segment.run
        spans = Span.objects.filter(root_run_id=run.root_run_id, run_id=run.id).only("id").order_by("started_at")
        cut_off = spans.filter(kind=Span.Kind.SEGMENT, status=Span.Status.ERROR).last()
        failed_requests = spans.filter(kind=Span.Kind.LLM, status=Span.Status.ERROR)
        if cut_off and not failed_requests.filter(parent_span_id=cut_off.id).exists():
            store(self._usage(cut_off.id, number, Tokens(request.estimate_tokens()), price, estimated=True))

    def _usage(self, segment_span_id: UUID, number: int, tokens: Tokens, price: Pricer, *, estimated: bool) -> Usage:
        """A segment asks once for each turn. Its id says which, so an estimate and a late count are one row."""
        run, model, usage_id = self._segment.run, self._segment.config.model, UUID(int=segment_span_id.int ^ number)
        return new_usage(run, model, price(tokens), id=usage_id, estimated=estimated, **vars(tokens))

    def _after_fault(self, fault: ModelFault) -> Blocked | Failed:
        """The run parks until the retry, so a rate limit holds no thread."""
        run = self._segment.run
        if not fault.retryable:
            return fault.failure
        self._segment.check()  # The fault may have been this run's own time running out.
        run.retries += 1
        if run.retries >= MOST_ATTEMPTS:
            return Failed(fault.failure.code, f"{fault.failure.message} It was tried {run.retries} times.")
        return Blocked(WaitingOn.DELAY, retry_time(run.retries, fault.retry_after))


def _shown_replies(exchange: Exchange) -> list[str]:
    private = {place for place, call in enumerate(exchange.turn.calls) if is_private(call.name)}
    return [WITHHELD if place in private else reply for place, reply in enumerate(exchange.replies)]


def _shown(turn: Turn) -> dict[str, Any]:
    """A turn for its span. Arguments appear only when they parse, since raw text cannot be redacted."""
    calls = []
    for call in turn.calls:
        try:
            arguments = WITHHELD if is_private(call.name) else parse_arguments(call.arguments)
            calls.append({"name": call.name, "arguments": arguments})
        except ValueError:
            calls.append({"name": call.name})
    return {"text": turn.text, "calls": calls}
