from collections.abc import Sequence
from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from agentic.accounts.models import Member
from agentic.memory import memories
from agentic.memory.memories import About, NewMemory, Scope
from agentic.memory.models import Memory
from agentic.memory.privacy import keep_private
from agentic.tools import Arguments, ToolInvocation, tool


class MemoryData(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    text: str
    scope: Scope
    about: list[About]
    created_at: datetime


def _actor(call: ToolInvocation) -> Member:
    return Member.objects.get(user_id=call.user_id)


def _told(call: ToolInvocation, found: Sequence[Memory]) -> list[MemoryData]:
    if any(memory.owner_id for memory in found):
        keep_private(call.run_id)
    return list(map(MemoryData.model_validate, found))


@tool(
    "memory.remember",
    title="Remember a fact",
    effect="write",
    local=True,
    private=True,
    repeatable=True,
    summary=lambda a: f"Remember something for the {a.scope}",
    preview=lambda a: a.text,
)
def remember(call: ToolInvocation, arguments: NewMemory) -> MemoryData:
    """Keep a lasting fact or preference for later runs. Never a secret, nor what the CRM or a document holds."""
    return _told(call, [memories.remember(_actor(call), arguments, call.run_id)])[0]


class Recall(Arguments):
    query: Annotated[str, Field(max_length=1000, description="Words to look for. Empty gives the newest.")] = ""
    limit: Annotated[int, Field(ge=1, le=20)] = 10


@tool(
    "memory.recall",
    title="Recall memories",
    effect="read",
    local=True,
    private=True,
    summary=lambda a: "Recall memories",
)
def recall(call: ToolInvocation, arguments: Recall) -> list[MemoryData]:
    """Find memories, this person's and the organization's, that share words with the query. They may be out of date."""
    return _told(call, memories.recall(call.user_id, arguments.query, arguments.limit))


class Forget(Arguments):
    id: UUID


@tool(
    "memory.forget",
    title="Forget a memory",
    effect="write",
    local=True,
    repeatable=False,
    summary=lambda a: "Forget a memory",
)
def forget(call: ToolInvocation, arguments: Forget) -> Forget:
    """Delete a memory that is wrong or no longer wanted. Recall it first, for its id."""
    memories.forget(_actor(call), arguments.id)
    return arguments
