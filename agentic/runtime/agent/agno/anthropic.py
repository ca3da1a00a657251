"""Anthropic's Messages API."""

from functools import lru_cache
from typing import Any

import anthropic
from agno.models.anthropic.claude import Claude

from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno.declarations import declaration
from agentic.runtime.agent.agno.observed import Observed
from agentic.runtime.agent.agno.wire import watch
from agentic.runtime.agent.port import AgentExecutionRequest

# Newer models think unasked, and that counts against this limit. Every current model allows as many.
ANSWER_TOKENS = 32_000


class ObservedClaude(Observed, Claude):
    def _parse_provider_response_delta(self, response: Any, response_format: Any = None) -> Any:
        seen = self.seen
        if response.type in ("message_start", "message_stop"):
            usage = response.message.usage
            read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
            # Anthropic leaves cached tokens out of its input count, and `Tokens` includes them.
            received = usage.output_tokens if response.type == "message_stop" else 0
            seen.tokens = Tokens.reported(usage.input_tokens + read + written, received, read, written)
            if response.type == "message_stop":
                seen.finish = response.message.stop_reason
                # The vendor writes blank text at times, and refuses to be sent it back.
                blocks = response.message.content
                blocks[:] = [block for block in blocks if block.type != "text" or block.text.strip()]
        return super()._parse_provider_response_delta(response, response_format)


@lru_cache(maxsize=4)
def _client(key: str, base_url: str | None) -> anthropic.Anthropic:
    http = anthropic.DefaultHttpxClient(event_hooks={"response": [watch]})
    return anthropic.Anthropic(api_key=key, base_url=base_url, max_retries=0, http_client=http)


def build_model(
    name: str, request: AgentExecutionRequest, timeout: float, *, api_key: str, base_url: str | None
) -> ObservedClaude:
    """An output schema reaches this vendor in the system prompt: its native mode closes every object."""
    body: dict[str, Any] = {}
    params = {"timeout": timeout, "extra_body": body}
    if request.tools:
        body["tools"] = [declaration(tool, "input_schema") for tool in request.tools]
    if _has_thought(request):
        # Thinking is signed for the prompt that it followed, and a resumed run reads its context afresh.
        body["thinking"] = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        params["extra_headers"] = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
    return ObservedClaude(id=name, client=_client(api_key, base_url), max_tokens=ANSWER_TOKENS, request_params=params)


def _has_thought(request: AgentExecutionRequest) -> bool:
    kept = (exchange.turn.vendor_data for exchange in request.history)
    return any(block["type"].endswith("thinking") for data in kept if data for block in data["content_blocks"])
