from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from agentic.contracts.limits import ARGUMENTS_BYTES
from agentic.contracts.redaction import redact_fault
from agentic.contracts.refs import ResourceRef
from agentic.contracts.refusals import Reason, Refusal, describe, issues_of
from agentic.contracts.schemas import Schema
from agentic.contracts.values import clean, require_storable

Effect = Literal["read", "write", "send"]


class Arguments(BaseModel):
    """Base class of a tool's arguments. Rules and reviewers see them as the validators leave them."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def normalized(self) -> dict[str, Any]:
        return clean(self.model_dump(mode="json", by_alias=True))


@dataclass(frozen=True)
class ToolInvocation:
    """Who is calling. `key` is the same on every attempt of a call: pass it to a vendor that dedupes."""

    organization_id: UUID
    user_id: UUID
    run_id: UUID
    root_run_id: UUID
    key: str
    timeout_seconds: float
    # The depth of any event that this call causes.
    event_depth: int
    # Rows that the call made or changed. A tool appends them, and they reach the run's result.
    refs: list[ResourceRef] = field(default_factory=list)
    # For a tool that `claims_late`: a transaction that commits together with the claim. The effect comes after it.
    claim: Callable[[], AbstractContextManager[None]] = nullcontext


class ToolError(Exception):
    """The call had no effect. The message goes to the model, or fails the node."""

    def __init__(self, message: str, code: str = "tool_error") -> None:
        super().__init__(redact_fault(message))
        self.code = code


class ToolUnavailable(ToolError):
    """The call had no effect, and is worth trying again later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message, "tool_unavailable")
        self.retry_after = retry_after


class ToolDeferred(ToolError):
    """The call had no effect, and its time has not come. It starts afresh then, or when its run is next woken."""

    def __init__(self, reason: str, until: datetime) -> None:
        super().__init__(reason, "tool_deferred")
        self.until = until


class ToolInterrupted(Exception):
    """The call may have taken effect. The message goes to the person who is asked whether it did."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redact_fault(message))


class ToolContract(BaseModel):
    """What a model is told of a tool. A run freezes it."""

    name: str
    description: str
    input_schema: Schema

    def declaration(self) -> dict[str, Any]:
        return {"name": wire_name(self.name), "description": self.description, "parameters": self.input_schema}


@dataclass(frozen=True)
class ToolSpec:
    name: str
    title: str
    description: str
    effect: Effect
    handler: Callable[[ToolInvocation, Any], Any]
    arguments: type[Arguments]
    returns: Any
    local: bool
    paid: bool
    private: bool
    repeatable: bool
    role: str
    timeout_seconds: float
    summary: Callable[[Any], str] | None
    preview: Callable[[Any], str] | None
    if_happened: Callable[[ToolInvocation, Any], Any] | None
    claims_late: bool = False
    complete: Callable[[UUID, Any], Arguments] | None = None
    look_up: Callable[[ToolInvocation, Any], Any] | None = None
    if_needless: Callable[[ToolInvocation, Any], Any] | None = None
    # Why every call is refused for now, if it is.
    off: str = ""

    def parse(self, arguments: Any, user_id: UUID) -> Arguments:
        """The arguments of a call that is made for this person."""
        require_storable(arguments, "arguments", ARGUMENTS_BYTES)
        try:
            parsed = self.arguments.model_validate(arguments)
        except ValidationError as error:
            issues = list(issues_of(error))
            raise Refusal(Reason.INVALID_INPUT, clean(describe(issues)), issues) from None
        return self.complete(user_id, parsed) if self.complete else parsed

    @cached_property
    def contract(self) -> ToolContract:
        schema = self.arguments.model_json_schema()
        return ToolContract(name=self.name, description=self.description, input_schema=schema)

    @cached_property
    def output_schema(self) -> Schema:
        return TypeAdapter(self.returns).json_schema(mode="serialization")


def wire_name(name: str) -> str:
    """A tool's name as models see it. Vendors allow no dots."""
    return name.replace(".", "_")
