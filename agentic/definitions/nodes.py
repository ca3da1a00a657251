"""The eight node types. A field typed `Any` takes a literal, a `$from` or a text with placeholders."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from agentic.contracts.conditions import Condition
from agentic.contracts.limits import CORRELATION_FIELDS, LONGEST_WAIT_SECONDS, PARALLEL_STEPS
from agentic.definitions.declared import CAPABILITIES
from agentic.definitions.parts import Id, Part, Text
from agentic.events.types import check_event_type
from agentic.policy.models import DEFAULT_APPROVAL_SECONDS

Seconds = Annotated[float, Field(gt=0, le=LONGEST_WAIT_SECONDS)]
Handling = Literal["fail", "continue"]


class BaseNode(Part):
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$")]
    on_error: Handling = "fail"
    on_timeout: Handling = "fail"

    def children(self) -> Iterator[tuple[str, "Node"]]:
        yield from ((f"steps.{index}", step) for index, step in enumerate(getattr(self, "steps", ())))

    def templates(self) -> dict[str, Any]:
        """The fields that are filled in at run time."""
        return {}


class SequenceNode(BaseNode):
    type: Literal["sequence"]
    steps: Annotated[list["Node"], Field(min_length=1)]


class ParallelNode(BaseNode):
    type: Literal["parallel"]
    steps: Annotated[list["Node"], Field(min_length=1, max_length=PARALLEL_STEPS)]


class ChildNode(BaseNode):
    type: Literal["agent", "subworkflow"]
    definition_id: Id
    input: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _names_no_unknown_capability(cls, node: Any) -> Any:
        """Saving the draft has turned each known one into a `definition_id`."""
        if "capability_id" in node:
            known = ", ".join(CAPABILITIES) or "none"
            raise ValueError(
                f"A subworkflow takes either a definition_id or a capability_id, which is one of: {known}."
            )
        return node

    def templates(self) -> dict[str, Any]:
        return {"input": self.input}


class ToolNode(BaseNode):
    type: Literal["tool"]
    tool: str
    arguments: dict[str, Any] = {}

    def templates(self) -> dict[str, Any]:
        return {"arguments": self.arguments}


class ApprovalNode(BaseNode):
    type: Literal["approval"]
    summary: Text
    preview: Any = None
    ttl_seconds: Seconds = DEFAULT_APPROVAL_SECONDS
    approver_role: Literal["member", "admin"] = "member"
    forbid_self_approval: bool = False

    def templates(self) -> dict[str, Any]:
        return {"summary": self.summary, "preview": self.preview}


class WaitNode(BaseNode):
    type: Literal["wait"]
    delay_seconds: Any = None
    until: Any = None
    event_type: Annotated[str, AfterValidator(check_event_type)] | None = None
    correlation: Annotated[dict[str, Any], Field(max_length=CORRELATION_FIELDS)] = {}
    timeout_seconds: Seconds = 7 * 86_400

    @model_validator(mode="after")
    def _waits_for_one_thing(self) -> Self:
        if sum(mode is not None for mode in (self.delay_seconds, self.until, self.event_type)) != 1:
            raise ValueError("Give a wait exactly one of delay_seconds, until and event_type.")
        if not self.event_type and self.model_fields_set & {"correlation", "timeout_seconds"}:
            raise ValueError("Only a wait for an event takes correlation and timeout_seconds.")
        return self

    def templates(self) -> dict[str, Any]:
        return {"delay_seconds": self.delay_seconds, "until": self.until, "correlation": self.correlation}


class Case(Part):
    when: Condition
    then: "Node"


class BranchNode(BaseNode):
    type: Literal["branch"]
    cases: Annotated[list[Case], Field(min_length=1)]
    default: "Node | None" = None

    def children(self) -> Iterator[tuple[str, "Node"]]:
        yield from ((f"cases.{index}.then", case.then) for index, case in enumerate(self.cases) if case.then)
        if self.default:
            yield "default", self.default

    def taken(self, case: int | str | None) -> "Node | None":
        return self.cases[case].then if isinstance(case, int) else self.default


def _tag(node: Any) -> str | None:
    kind = node.get("type") if isinstance(node, dict) else getattr(node, "type", None)
    return "<agent>" if kind == "subworkflow" else f"<{kind}>"


Node = Annotated[
    Annotated[SequenceNode, Tag("<sequence>")]
    | Annotated[ParallelNode, Tag("<parallel>")]
    | Annotated[ChildNode, Tag("<agent>")]
    | Annotated[ToolNode, Tag("<tool>")]
    | Annotated[ApprovalNode, Tag("<approval>")]
    | Annotated[WaitNode, Tag("<wait>")]
    | Annotated[BranchNode, Tag("<branch>")],
    Discriminator(
        _tag,
        custom_error_type="node_type",
        custom_error_message="A node is an object whose `type` is sequence, parallel, agent, subworkflow, tool, "
        "approval, wait or branch.",
    ),
]


@dataclass(frozen=True)
class Placed:
    """A node, its path in the configuration, and the nodes around it from the outermost in."""

    node: Node
    at: str
    ancestors: tuple[Node, ...]


def place(node: Node, at: str = "root", ancestors: tuple[Node, ...] = ()) -> Iterator[Placed]:
    yield Placed(node, at, ancestors)
    for step, child in node.children():
        yield from place(child, f"{at}.{step}", (*ancestors, node))
