"""OpenAI, and any server that speaks its Chat Completions format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agno.models.message import Message
from agno.models.openai.chat import OpenAIChat
from agno.models.response import ModelResponse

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
        return map(self._read, self.ask(messages=self._format_all_messages(messages)))

    @staticmethod
    def parse_tool_calls(tool_calls_data: list[Any]) -> list[dict[str, Any]]:
        """Join fragments into calls. Some servers give every call one index, or send arguments as an object."""
        calls: list[dict[str, Any]] = []
        at_index: dict[int | None, dict[str, Any]] = {}
        for fragment in tool_calls_data:
            index, call_id = fragment.get("index"), str(fragment.get("id") or "")
            function = fragment.get("function") or {}
            name, arguments = function.get("name") or "", function.get("arguments") or ""
            call = at_index.get(index)
            if call is None or (name and call_id and call["id"] not in ("", call_id)):
                call = at_index[index] = {"id": "", "function": {"name": "", "arguments": ""}}
                calls.append(call)
            call["id"] = call["id"] or call_id
            call["function"]["name"] = str(name) or call["function"]["name"]
            call["function"]["arguments"] += (
                arguments if isinstance(arguments, str) else encode(clean(arguments)).decode()
            )
        return calls

    def _read(self, chunk: dict[str, Any]) -> ModelResponse:
        seen = self.seen
        choice = (chunk.get("choices") or [{}])[0]
        said = choice.get("delta") or {}
        if seen.finish != "refusal":
            seen.finish = "refusal" if said.get("refusal") else choice.get("finish_reason") or seen.finish
        if usage := chunk.get("usage"):
            cache = usage.get("prompt_tokens_details") or {}
            counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
            seen.tokens = Tokens.reported(*counts, cache.get("cached_tokens"), cache.get("cache_write_tokens"))
        thought = said.get("reasoning_content") or said.get("reasoning")
        calls = said.get("tool_calls") or []
        return ModelResponse(content=said.get("content"), reasoning_content=thought, tool_calls=calls)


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
