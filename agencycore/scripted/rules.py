"""The rules that both vendors apply to a request, checked while it is read into a Prompt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from .script import Call, Json, Prompt

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class InvalidRequest(Exception):
    """The real vendor would refuse this request."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: Sequence[Call] = ()
    call_id: str | None = None


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidRequest(problem)


def require_known_keys(definition: Json, known: set[str]) -> None:
    unknown = definition.keys() - known
    require(not unknown, f"Unknown keys: {', '.join(sorted(unknown))}.")


def require_unique_ids(calls: Iterable[Call]) -> None:
    seen = set()
    for call in calls:
        require(call.id not in seen, f"Duplicate tool call id {call.id!r}.")
        seen.add(call.id)


def optional_array(owner: Json, key: str) -> list[Json]:
    require(owner.get(key) != [], f"'{key}' must not be an empty array.")
    return owner.get(key) or []


def tool_name(name: str) -> str:
    require(TOOL_NAME.fullmatch(name), f"Tool name {name!r} does not match ^{TOOL_NAME.pattern}$.")
    return name


def require_plain_object(schema: Json, *refused: str) -> None:
    require(schema.get("type") == "object", "A tool's schema must be an object.")
    found = schema.keys() & {"oneOf", "anyOf", "allOf", *refused}
    require(not found, f"A tool's schema must not have {', '.join(sorted(found))} at its top level.")


def arrays_in(schema: Any) -> Iterator[Json]:
    if isinstance(schema, dict) and "array" in (kind if isinstance(kind := schema.get("type"), list) else [kind]):
        yield schema
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from arrays_in(part)


def past_call(name: str, arguments: Any, call_id: str) -> Call:
    require(call_id, "A tool call needs an id.")
    require(isinstance(arguments, dict), f"The arguments of tool call {call_id!r} are not a JSON object.")
    return Call(tool_name(name), arguments, call_id)


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if part["type"].endswith("text"))


def build_prompt(
    vendor: Literal["openai", "anthropic"],
    body: Json,
    history: list[Message],
    tools: list[tuple[str, Json]],
    output_schema: Json | None,
) -> Prompt:
    require(body["model"], "'model' must not be empty.")
    require(history, "'messages' must not be empty.")
    schemas = {tool_name(name): schema for name, schema in tools}
    require(len(schemas) == len(tools), "Tool names must be unique.")

    def texts(role: str) -> list[str]:
        return [message.text for message in history if message.role == role]

    return Prompt(
        vendor=vendor,
        model=body["model"],
        system="\n".join(texts("system")),
        user_messages=texts("user"),
        turn=len(texts("assistant")),
        results=texts("tool"),
        calls=_answered_calls(history),
        tools=schemas,
        output_schema=output_schema,
        stream=bool(body.get("stream")),
        body=body,
    )


def _answered_calls(history: list[Message]) -> list[Call]:
    """Pair each result with its call. Every call needs exactly one, before anything else is said."""
    answered = []
    waiting: dict[str | None, Call] = {}
    for message in history:
        if message.role == "tool":
            require(message.call_id in waiting, f"Tool result {message.call_id!r} answers no open call.")
            answered.append(waiting.pop(message.call_id))
        elif waiting:
            break
        else:
            require_unique_ids(message.calls)
            waiting = {call.id: call for call in message.calls}
    require(not waiting, f"Tool calls {list(waiting)} are not followed directly by their results.")
    return answered
