"""OpenAI's Responses API. Its newer reasoning models take tools nowhere else."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agno.models.message import Message
from agno.models.openai.responses import OpenAIResponses
from agno.models.response import ModelResponse

from agentic.observability.pricing import Tokens
from agentic.runtime.agent.agno.declarations import declaration, output_format
from agentic.runtime.agent.agno.observed import Observed
from agentic.runtime.agent.agno.openai_http import Endpoint
from agentic.runtime.agent.port import AgentExecutionRequest

_FINISHES = {"max_output_tokens": "length", "content_filter": "refusal"}


class ObservedResponses(Observed, OpenAIResponses):
    """Agno's own reading keeps one reasoning item of a turn, and misses an answer that failed or was cut short."""

    ask: Callable[..., Iterator[Any]]

    def invoke_stream(self, messages: list[Message], *args: Any, **kwargs: Any) -> Iterator[ModelResponse]:
        is_commentary = False
        for event in self.ask(input=[item for message in messages for item in _items(message)]):
            delta = ModelResponse()
            match event["type"]:
                case "response.output_item.added":
                    is_commentary = event["item"].get("phase") == "commentary"
                case "response.output_text.delta" if not is_commentary:
                    delta.content = event["delta"]
                case "response.refusal.delta":
                    self.seen.finish = "refusal"
                case "response.completed" | "response.incomplete" | "response.failed":
                    yield self._ending(event["response"])
                    return
                case "error":
                    raise _said(event)
            yield delta

    def _ending(self, response: dict[str, Any]) -> ModelResponse:
        seen = self.seen
        seen.said_done = True
        if usage := response.get("usage"):
            cache = usage.get("input_tokens_details") or {}
            counts = usage.get("input_tokens"), usage.get("output_tokens")
            seen.tokens = Tokens.reported(*counts, cache.get("cached_tokens"), cache.get("cache_write_tokens"))
        if error := response.get("error"):
            raise _said(error)
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        seen.finish = seen.finish or ("stop" if response["status"] == "completed" else _FINISHES.get(reason, "error"))
        items = [{key: part for key, part in item.items() if part is not None} for item in response["output"]]
        calls = [{"id": item["call_id"], "function": item} for item in items if item["type"] == "function_call"]
        return ModelResponse(tool_calls=calls, provider_data={"content_blocks": items})


def _said(error: dict[str, Any]) -> RuntimeError:
    return RuntimeError(f"{error.get('code')}: {error.get('message')}")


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


def build_model(name: str, request: AgentExecutionRequest, timeout: float, endpoint: Endpoint) -> ObservedResponses:
    # The vendor is to store nothing, so its reasoning comes back encrypted, for the next turn.
    body: dict[str, Any] = {"store": False, "include": ["reasoning.encrypted_content"]}
    if request.tools:
        # Left unsaid, `strict` is on here, and makes every optional argument required.
        body["tools"] = [{"type": "function", "strict": False, **declaration(tool)} for tool in request.tools]
    if request.output_schema:
        body["text"] = {"format": {"type": "json_schema", **output_format(request.output_schema)}}
    model = ObservedResponses(id=name)
    model.ask = partial(endpoint.stream, timeout, model=name, **body)
    return model
