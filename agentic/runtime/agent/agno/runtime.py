"""AgentRuntime on Agno. Each request is one pass of its loop, which ends with an answer or pauses at its calls."""

import logging
import time
from dataclasses import replace
from importlib import import_module
from typing import Any

from django.conf import settings

from agentic.contracts.outcomes import Failed
from agentic.definitions.configs import how_to_connect
from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno.faults import fault_of
from agentic.runtime.agent.agno.history import History
from agentic.runtime.agent.agno.observed import Observation
from agentic.runtime.agent.agno.wire import observing
from agentic.runtime.agent.port import (
    CHARACTERS_PER_TOKEN,
    AgentExecutionRequest,
    AgentExecutionResult,
    ModelFault,
    ProposedCall,
    Turn,
)

logger = logging.getLogger(__name__)

LONGEST_SILENCE_SECONDS = 300


def load_provider(provider: str) -> Any:
    """On first use, since each vendor's SDK takes a second or more to import."""
    return import_module(f"{__package__}.{'anthropic' if provider == 'anthropic' else 'openai'}")


class AgnoRuntime:
    """For one conversation. Agno's `Agent` is left out: it would add only a session, which the run already is."""

    def __init__(self) -> None:
        self._history = History()

    def take_turn(self, request: AgentExecutionRequest) -> AgentExecutionResult:
        provider, _, name = request.model.partition(":")
        if not (access := settings.MODEL_PROVIDERS.get(provider)):
            return AgentExecutionResult(ModelFault(Failed("model_not_configured", how_to_connect(provider))))

        timeout = min(max(request.timeout_seconds, 0.001), LONGEST_SILENCE_SECONDS)
        model = load_provider(provider).build_model(name, request, timeout, **access)
        seen = model.seen = Observation(deadline=time.monotonic() + request.timeout_seconds)
        observing.set(seen)
        try:
            # Each model declares the tools itself, since Agno would rewrite their schemas.
            for delta in model.response_stream(self._history.messages_of(request)):
                if delta.content:
                    request.on_text(delta.content)
        except Exception as error:
            seen.error = error

        answer = fault_of(seen) or _turn(seen)
        if isinstance(answer, ModelFault):
            logger.warning("%s gave no answer. %s", request.model, answer.failure.message)
        if not (seen.chunks or seen.is_plain_json):
            return AgentExecutionResult(answer)
        tokens = _complete(seen, request)
        return AgentExecutionResult(answer, tokens, estimated=tokens != seen.tokens)


def _turn(seen: Observation) -> Turn:
    assert seen.message
    calls = [
        ProposedCall(call["id"], call["function"]["name"], call["function"]["arguments"])
        for call in seen.message.tool_calls or ()
    ]
    blocks = (seen.message.provider_data or {}).get("content_blocks")
    return Turn(str(seen.message.content or ""), calls, {"content_blocks": blocks} if blocks else None)


def _complete(seen: Observation, request: AgentExecutionRequest) -> Tokens:
    """An answer is never free. A count that the vendor did not give is worked out from the text."""
    tokens = seen.tokens
    if not tokens.input_tokens:
        tokens = replace(tokens, input_tokens=request.estimate_tokens())
    if not tokens.output_tokens and (seen.finish is None or not seen.tokens.input_tokens):
        calls = seen.message and seen.message.tool_calls
        received = seen.characters + (len(repr(calls)) if calls else 0)
        tokens = replace(tokens, output_tokens=received // CHARACTERS_PER_TOKEN + 1)
    return tokens
