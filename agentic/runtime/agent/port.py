"""AgentRuntime: the framework-neutral boundary around the model. Nothing outside `agno/` knows Agno."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from agentic.contracts.outcomes import Failed
from agentic.contracts.schemas import Schema
from agentic.observability.pricing import Tokens
from agentic.tools.spec import ToolContract

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class ProposedCall:
    """As the model wrote it. The name may be no tool's, and the arguments may not be JSON."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Turn:
    text: str
    calls: Sequence[ProposedCall] = ()
    # What the vendor needs to see again, such as signed reasoning.
    vendor_data: dict[str, Any] | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["text"], [ProposedCall(**call) for call in data["calls"]], data["vendor_data"])


@dataclass(frozen=True)
class Exchange:
    """A whole turn: what the model said, and one reply for each call, or one correction if it made none."""

    turn: Turn
    replies: Sequence[str]


@dataclass(frozen=True)
class AgentExecutionRequest:
    model: str
    system_prompt: str
    user_message: str
    history: Sequence[Exchange]
    tools: Sequence[ToolContract]
    output_schema: Schema | None
    timeout_seconds: float
    on_text: Callable[[str], None] = field(default=lambda text: None)

    def estimate_tokens(self) -> int:
        return len(repr([self.system_prompt, self.user_message, self.history, self.tools])) // CHARACTERS_PER_TOKEN + 1


@dataclass(frozen=True)
class ModelFault:
    failure: Failed
    retryable: bool = False
    retry_after: float | None = None


@dataclass(frozen=True)
class AgentExecutionResult:
    """`tokens` is None only when the vendor began no answer. An answer that broke off is still paid for."""

    answer: Turn | ModelFault
    tokens: Tokens | None = None
    estimated: bool = False


class AgentRuntime(Protocol):
    def take_turn(self, request: AgentExecutionRequest) -> AgentExecutionResult:
        """Make one model request. It executes no call, and raises nothing."""
