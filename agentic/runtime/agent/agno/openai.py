"""OpenAI, and any server that speaks its Chat Completions format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agno.models.message import Message
from agno.models.openai.chat import OpenAIChat
from openai.types.chat import ChatCompletionChunk

from agentic.contracts.values import clean, encode
from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno import openai_responses
from agentic.runtime.agent.agno.declarations import declaration, output_format
from agentic.runtime.agent.agno.observed import Observed
from agentic.runtime.agent.agno.openai_http import endpoint
from agentic.runtime.agent.port import AgentExecutionRequest

# Agno's default is "developer" for the system role, which many compatible servers refuse.
_ROLES = {role: role for role in ("system", "user", "assistant", "tool")}
_REASONING_MODEL = re.compile(r"gpt-[5-9]|o[1-9]")


class ObservedOpenAI(Observed, OpenAIChat):
    ask: Callable[..., Iterator[Any]]

    def invoke_stream(self, messages: list[Message], *args: Any, **kwargs: Any) -> Iterator[Any]:
        chunks = self.ask(ChatCompletionChunk, messages=self._format_all_messages(messages))
        return map(self._parse_provider_response_delta, chunks)

    @staticmethod
    def parse_tool_calls(tool_calls_data: list[Any]) -> list[dict[str, Any]]:
        """Join fragments into calls. Some servers give every call one index, or send arguments as an object."""
        calls: list[dict[str, Any]] = []
        at_index: dict[int | None, dict[str, Any]] = {}
        for fragment in tool_calls_data:
            name, arguments = (getattr(fragment.function, part, None) or "" for part in ("name", "arguments"))
            call = at_index.get(fragment.index)
            if call is None or (name and fragment.id and call["id"] not in ("", str(fragment.id))):
                call = at_index[fragment.index] = {"id": "", "function": {"name": "", "arguments": ""}}
                calls.append(call)
            call["id"] = call["id"] or str(fragment.id or "")
            call["function"]["name"] = str(name) or call["function"]["name"]
            call["function"]["arguments"] += (
                arguments if isinstance(arguments, str) else encode(clean(arguments)).decode()
            )
        return calls

    def _parse_provider_response_delta(self, response_delta: Any) -> Any:
        delta = super()._parse_provider_response_delta(response_delta)
        for choice in response_delta.choices or ():
            refused = choice.delta and choice.delta.refusal
            if self.seen.finish != "refusal":
                self.seen.finish = "refusal" if refused else choice.finish_reason or self.seen.finish
        if usage := delta.response_usage:
            self.seen.tokens = Tokens.reported(
                usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
            )
        return delta


def build_model(
    name: str, request: AgentExecutionRequest, timeout: float, *, api_key: str, base_url: str | None
) -> Observed:
    if _REASONING_MODEL.match(name):
        return openai_responses.build_model(name, request, timeout, endpoint("responses", api_key, base_url))
    body: dict[str, Any] = {"stream_options": {"include_usage": True}}
    if request.tools:
        body["tools"] = [{"type": "function", "function": declaration(tool)} for tool in request.tools]
    if request.output_schema:
        body["response_format"] = {"type": "json_schema", "json_schema": output_format(request.output_schema)}
    model = ObservedOpenAI(id=name, role_map=_ROLES)
    model.ask = partial(endpoint("chat/completions", api_key, base_url).stream, timeout, model=name, **body)
    return model
