"""What Agno would lose or hide of one model request, kept on the model object that makes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agno.models.message import Message
from agno.tools.function import Function, FunctionCall

from agentic.observability.pricing import Tokens

_LEAVE_THE_LOOP = Function(name="external", external_execution=True, skip_entrypoint_processing=True)


@dataclass
class Observation:
    deadline: float
    message: Message | None = None
    error: Exception | None = None
    finish: str | None = None
    # The latest count and never a sum, because some servers repeat the running total in every chunk.
    tokens: Tokens = field(default_factory=Tokens)
    is_plain_json: bool = False
    said_done: bool = False
    chunks: int = 0
    characters: int = 0


class Observed:
    """A mixin for an Agno model that serves one request."""

    seen: Observation

    def _invoke_stream_with_retry(self, **kwargs: Any) -> Iterator[Any]:
        """With no retry, which is the run's to make."""
        seen = self.seen
        seen.message = kwargs["assistant_message"]
        for delta in self.invoke_stream(**kwargs):  # type: ignore[attr-defined]
            seen.chunks += 1
            seen.characters += len(delta.content or "") + len(delta.reasoning_content or "")
            yield delta

    def get_function_calls_to_run(self, *args: Any, **kwargs: Any) -> list[FunctionCall]:
        """Pause on any call. Left alone, Agno answers unknown tools and bad arguments itself, in a loop."""
        return [FunctionCall(function=_LEAVE_THE_LOOP, call_id="external")]
