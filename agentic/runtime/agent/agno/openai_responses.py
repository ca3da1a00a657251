"""OpenAI's Responses API. Its newer reasoning models take tools nowhere else."""

from collections.abc import Iterator
from typing import Any

import openai
from agno.models.message import Message
from agno.models.openai.responses import OpenAIResponses
from agno.models.response import ModelResponse

from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno.declarations import declaration, output_format
from agentic.runtime.agent.agno.observed import Observed
from agentic.runtime.agent.port import AgentExecutionRequest

_FINISHES = {"max_output_tokens": "length", "content_filter": "refusal"}


class ObservedResponses(Observed, OpenAIResponses):
    """Agno's own reading keeps one reasoning item of a turn, and misses an answer that failed or was cut short."""

    is_commentary = False

    def _format_messages(self, messages: list[Message], *args: Any, **kwargs: Any) -> list[Any]:
        return [item for message in messages for item in _items(message)]

    def _parse_provider_response_delta(self, *args: Any, **kwargs: Any) -> Any:
        event, delta = kwargs["stream_event"], ModelResponse()
        match event.type:
            case "response.output_item.added":
                self.is_commentary = getattr(event.item, "phase", None) == "commentary"
            case "response.output_text.delta" if not self.is_commentary:
                delta.content = event.delta
            case "response.refusal.delta":
                self.seen.finish = "refusal"
            case "response.completed" | "response.incomplete" | "response.failed":
                delta = self._ending(event.response)
            case "error":
                raise RuntimeError(f"{event.code}: {event.message}")
        return delta, {}

    def _ending(self, response: Any) -> ModelResponse:
        seen = self.seen
        if response.usage:
            used = self._get_metrics(response.usage)
            seen.tokens = Tokens.reported(
                used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
            )
        if response.error:
            raise RuntimeError(f"{response.error.code}: {response.error.message}")
        reason = response.incomplete_details and response.incomplete_details.reason
        seen.finish = seen.finish or ("stop" if response.status == "completed" else _FINISHES.get(reason, "error"))
        items = [item.to_dict(exclude_none=True) for item in response.output]
        calls = [{"id": item["call_id"], "function": item} for item in items if item["type"] == "function_call"]
        return ModelResponse(tool_calls=calls, provider_data={"content_blocks": items})


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message.provider_data:
        yield from message.provider_data["content_blocks"]
    elif message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
    else:
        if message.content:
            yield {"role": message.role, "content": message.content}
        for call in message.tool_calls or ():
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def build_model(name: str, request: AgentExecutionRequest, timeout: float, client: openai.OpenAI) -> ObservedResponses:
    # The vendor is to store nothing, so its reasoning comes back encrypted, for the next turn.
    body: dict[str, Any] = {"include": ["reasoning.encrypted_content"]}
    if request.tools:
        # Left unsaid, `strict` is on here, and makes every optional argument required.
        body["tools"] = [{"type": "function", "strict": False, **declaration(tool)} for tool in request.tools]
    if request.output_schema:
        body["text"] = {"format": {"type": "json_schema", **output_format(request.output_schema)}}
    return ObservedResponses(id=name, client=client, store=False, extra_body=body, request_params={"timeout": timeout})
