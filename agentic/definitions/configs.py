"""The shape of each kind of definition. docs/definitions.md is the reference."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field

from agentic.contracts.context_policy import ContextPolicy
from agentic.contracts.schemas import Schema
from agentic.definitions.models import Kind
from agentic.definitions.nodes import ChildNode, Node, Placed, ToolNode, place
from agentic.definitions.parts import Id, Part, Text

PROVIDERS = {
    "openai": "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server.",
    "anthropic": "Set ANTHROPIC_API_KEY.",
    "scripted": "Only the dev command serves it.",
}


def how_to_connect(provider: str) -> str:
    return f"The {provider} provider is not configured. {PROVIDERS[provider]}"


def check_model_name(model: str) -> str:
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS or not name or name != name.strip():
        raise ValueError("Name the model as openai:<id> or anthropic:<id>, such as openai:gpt-4o-mini.")
    return model


class Config(Part):
    def references(self) -> Iterator[tuple[str, UUID, Kind]]:
        """Each definition that this one refers to: where, which, and of what kind it must be."""
        yield from ()

    def tools(self) -> Iterator[tuple[str, str]]:
        """Each tool that this one names, and where."""
        yield from ((f"tool_ids.{index}", name) for index, name in enumerate(getattr(self, "tool_ids", ())))


class Limits(Part):
    max_seconds: Annotated[float, Field(gt=0, le=86_400)] = 600
    max_cost_cents: Annotated[float, Field(ge=0, le=10_000_000)] = 100


class AgentLimits(Limits):
    max_turns: Annotated[int, Field(ge=1, le=500)] = 20


class RunnableConfig(Config):
    input_schema: Schema | None = None
    output_schema: Schema | None = None
    limits: Limits


class AgentConfig(RunnableConfig):
    instructions: Text
    model: Annotated[str, AfterValidator(check_model_name)] | None = None
    tool_ids: Annotated[list[str], Field(max_length=128)] = []
    skill_ids: Annotated[list[Id], Field(max_length=32)] = []
    context: ContextPolicy | None = None
    limits: AgentLimits = AgentLimits()

    def references(self) -> Iterator[tuple[str, UUID, Kind]]:
        yield from ((f"skill_ids.{index}", skill_id, Kind.SKILL) for index, skill_id in enumerate(self.skill_ids))


class SkillConfig(Config):
    description: str = ""
    instructions: Text
    tool_ids: list[str] = []


class WorkflowLimits(Limits):
    max_seconds: Annotated[float, Field(gt=0, le=86_400)] = 3600
    max_cost_cents: Annotated[float, Field(ge=0, le=10_000_000)] = 500


class WorkflowConfig(RunnableConfig):
    root: Node
    output: dict[str, Any] = {}
    limits: WorkflowLimits = WorkflowLimits()

    @cached_property
    def nodes(self) -> list[Placed]:
        """In the order in which they are written."""
        return list(place(self.root))

    def references(self) -> Iterator[tuple[str, UUID, Kind]]:
        for placed in self.nodes:
            if isinstance(node := placed.node, ChildNode):
                kind = Kind.AGENT if node.type == "agent" else Kind.WORKFLOW
                yield f"{placed.at}.definition_id", node.definition_id, kind

    def tools(self) -> Iterator[tuple[str, str]]:
        yield from (
            (f"{placed.at}.tool", placed.node.tool) for placed in self.nodes if isinstance(placed.node, ToolNode)
        )


CONFIGS: dict[str, type[Config]] = {Kind.AGENT: AgentConfig, Kind.WORKFLOW: WorkflowConfig, Kind.SKILL: SkillConfig}


def parse(kind: str, config: dict[str, Any]) -> Any:
    return CONFIGS[kind].model_validate(config)
