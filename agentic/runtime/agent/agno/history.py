"""Stored turns as Agno messages, in a form that vendors accept whatever the model wrote."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain

from agno.models.message import Message

from agentic.runtime.agent.parsing import parse_arguments
from agentic.runtime.agent.port import AgentExecutionRequest, Exchange, ProposedCall

_UNSAFE = re.compile(r"[^a-zA-Z0-9_-]")


class History:
    """That of one conversation, which only grows. Each exchange is converted once."""

    def __init__(self) -> None:
        self._exchanges: list[list[Message]] = []
        self._used_ids: set[str] = set()

    def messages_of(self, request: AgentExecutionRequest) -> list[Message]:
        self._exchanges += [list(_messages(new, self._used_ids)) for new in request.history[len(self._exchanges) :]]
        system = Message(role="system", content=request.system_prompt)
        return [system, Message(role="user", content=request.user_message), *chain(*self._exchanges)]


def _messages(exchange: Exchange, used_ids: set[str]) -> Iterator[Message]:
    turn = exchange.turn
    calls = [_acceptable(call, used_ids) for call in turn.calls]
    yield Message(
        role="assistant",
        content=turn.text,
        tool_calls=[
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in calls
        ]
        or None,
        # The vendor's own copy of the turn would bring back whatever was mended.
        provider_data=turn.vendor_data if calls == list(turn.calls) else None,
    )
    if not calls:
        yield Message(role="user", content=exchange.replies[0])
    for call, reply in zip(calls, exchange.replies, strict=False):
        yield Message(role="tool", tool_call_id=call.id, content=reply)


def _acceptable(call: ProposedCall, used_ids: set[str]) -> ProposedCall:
    """Models reuse ids, invent names and break off their JSON. Vendors refuse a history that shows it."""
    unusable = not call.id or call.id in used_ids or _UNSAFE.search(call.id)
    call_id = f"call_{hashlib.sha256(repr(sorted(used_ids)).encode()).hexdigest()[:24]}" if unusable else call.id
    used_ids.add(call_id)
    try:
        arguments = call.arguments if parse_arguments(call.arguments) else "{}"
    except ValueError:
        arguments = "{}"
    return ProposedCall(call_id, _UNSAFE.sub("_", call.name)[:64] or "unnamed", arguments)
