"""What the wire formats share when they write a reply."""

import re
import secrets
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import orjson

from .script import Call, Failure, Json, Prompt, Reply

CHARACTERS_PER_TOKEN = 4
Headers = Mapping[bytes, bytes]
WORD = re.compile(r"\S+\s*|\s+")


class Tokens(NamedTuple):
    input: int  # Includes the cached tokens.
    output: int
    cache_read: int
    cache_write: int


class Stream(NamedTuple):
    """Server-sent events, split where a broken stream stops."""

    content: list[bytes]
    ending: list[bytes]


class Vendor(Protocol):
    """A module that speaks one wire format."""

    OVERLOADED: Failure

    def has_key(self, headers: Headers) -> bool: ...
    def read(self, body: Json, headers: Headers) -> Prompt: ...
    def whole(self, prompt: Prompt, reply: Reply, tokens: Tokens) -> Json: ...
    def stream(self, prompt: Prompt, reply: Reply, tokens: Tokens) -> Stream: ...
    def error(self, failure: Failure) -> Json: ...
    def event(self, data: Json) -> bytes: ...


def count_tokens(reply: Reply, request_size: int) -> Tokens:
    cached = reply.cache_read_tokens + reply.cache_write_tokens
    reply_size = len(reply.text) + sum(len(call.name) + len(call.argument_text) for call in reply.calls)
    return Tokens(
        cached + _estimate(request_size) if reply.input_tokens is None else reply.input_tokens,
        _estimate(reply_size) if reply.output_tokens is None else reply.output_tokens,
        reply.cache_read_tokens,
        reply.cache_write_tokens,
    )


def _estimate(characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN + 1


def has_bearer_token(headers: Headers) -> bool:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return scheme.lower() == b"bearer" and bool(token)


def fresh_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def json_or_text(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def text_deltas(reply: Reply) -> list[str]:
    """Words when the reply is paced. Otherwise three pieces at most, as each costs the client CPU time."""
    words = WORD.findall(reply.text)
    size = 1 if reply.chunk_delay else len(words) // 3 + 1
    return ["".join(words[start : start + size]) for start in range(0, len(words), size)]


def argument_deltas(call: Call) -> tuple[str, str]:
    text = call.argument_text
    return text[: len(text) // 2], text[len(text) // 2 :]
