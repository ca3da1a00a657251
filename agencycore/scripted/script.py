"""What a script is asked and what it may answer, free of any vendor's format."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call. String arguments go out as they are, so they can be malformed JSON."""

    name: str
    arguments: Json | str = field(default_factory=dict)
    id: str | None = None  # None gets a fresh id each time the call is sent.

    @property
    def argument_text(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else orjson.dumps(self.arguments).decode()


@dataclass(frozen=True)
class Reply:
    """One model turn. `input_tokens` includes the cached ones, and a count left as None is estimated."""

    text: str = ""
    calls: Sequence[Call] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    delay: float = 0
    chunk_delay: float = 0
    finish: Literal["stop", "length", "refusal"] | None = None
    usage: Literal["final", "every_chunk", "none"] = "final"
    breaks: Literal["silently", "disconnect", "overloaded"] | None = None
    fails_with: str | None = None  # The code of an error that ends it, which only the Responses format can say.


@dataclass(frozen=True)
class Failure:
    """An HTTP error, sent in the shape of the vendor that was asked."""

    status: int
    message: str = "The scripted model failed as its script asked."
    retry_after: float | None = None
    code: str | None = None


@dataclass(frozen=True)
class Prompt:
    """A request that passed the vendor's checks."""

    vendor: Literal["openai", "anthropic"]
    model: str
    system: str
    user_messages: list[str]
    turn: int  # The number of assistant messages so far.
    results: list[str]
    calls: list[Call]  # The call that each result answers.
    tools: dict[str, Json]
    output_schema: Json | None
    stream: bool
    body: Json = field(repr=False)


# A plain function runs on the server's event loop, so it must not block.
Script = Callable[[Prompt], Reply | Failure | Awaitable[Reply | Failure]]

# A 400, because clients do not retry it.
RAN_OUT = Failure(400, "The script ran out of answers.")


def in_order(*answers: Reply | Failure) -> Script:
    """Give one answer to each request."""
    remaining = iter(answers)
    return lambda prompt: next(remaining, RAN_OUT)


def by_turn(*replies: Reply | Failure) -> Script:
    """Answer by position in the conversation, so that concurrent and resumed runs can share a script."""
    return lambda prompt: replies[prompt.turn] if prompt.turn < len(replies) else RAN_OUT
