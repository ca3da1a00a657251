"""OpenAI, and any server that speaks its Chat Completions format."""

import re
from functools import lru_cache
from typing import Any

import openai
from agno.models.openai.chat import OpenAIChat

from agentic.contracts.values import clean, encode
from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno import openai_responses
from agentic.runtime.agent.agno.declarations import declaration, output_format
from agentic.runtime.agent.agno.observed import Observed
from agentic.runtime.agent.agno.wire import watch
from agentic.runtime.agent.port import AgentExecutionRequest

# Agno's default is "developer" for the system role, which many compatible servers refuse.
_ROLES = {role: role for role in ("system", "user", "assistant", "tool")}
_REASONING_MODEL = re.compile(r"gpt-[5-9]|o[1-9]")


class ObservedOpenAI(Observed, OpenAIChat):
    # The SDK walks its typed parameters field by field, which for a long history costs more than all the
    # rest of a turn. Ours are plain JSON already, so they go in the body as they are.
    def _format_all_messages(self, *args: Any, **kwargs: Any) -> list[dict[str, Any]]:
        self.extra_body = {**(self.extra_body or {}), "messages": super()._format_all_messages(*args, **kwargs)}
        return []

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


@lru_cache(maxsize=4)
def _client(key: str, base_url: str | None) -> openai.OpenAI:
    """Shared, since a new client costs far more than a turn. Retries are ours, so that they are durable."""
    http = openai.DefaultHttpxClient(event_hooks={"response": [watch]})
    return openai.OpenAI(api_key=key, base_url=base_url, max_retries=0, http_client=http)


def build_model(
    name: str, request: AgentExecutionRequest, timeout: float, *, api_key: str, base_url: str | None
) -> Observed:
    client = _client(api_key, base_url)
    if _REASONING_MODEL.match(name):
        return openai_responses.build_model(name, request, timeout, client)
    body: dict[str, Any] = {}
    if request.tools:
        body["tools"] = [{"type": "function", "function": declaration(tool)} for tool in request.tools]
    if request.output_schema:
        body["response_format"] = {"type": "json_schema", "json_schema": output_format(request.output_schema)}
    return ObservedOpenAI(id=name, client=client, role_map=_ROLES, extra_body=body, request_params={"timeout": timeout})
