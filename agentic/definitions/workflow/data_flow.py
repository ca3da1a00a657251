"""Checks that each path can exist where it is read, and that what is certain fits where it goes."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from functools import partial
from typing import Any
from uuid import UUID

from django.utils import timezone

from agentic.contracts.bindings import FROM, Reference, is_bound, scan
from agentic.contracts.conditions import Condition, condition_issues
from agentic.contracts.refusals import Issue, dotted
from agentic.contracts.schemas import Paths, Schema, allows_path, declared_paths, template_violations
from agentic.definitions.catalog import Catalog, Entry
from agentic.definitions.configs import WorkflowConfig
from agentic.definitions.models import Kind
from agentic.definitions.nodes import (
    ApprovalNode,
    BranchNode,
    ChildNode,
    Node,
    SequenceNode,
    ToolNode,
    WaitNode,
)
from agentic.definitions.workflow.timing import wake_time
from agentic.events.matching import correlation_fault
from agentic.events.types import PLATFORM_TYPES
from agentic.tools.registry import TOOLS

Earlier = dict[str, Node]
# A place that reads paths, its node (the output has none), and the nodes that end before it.
Point = tuple[str, Node | None, Earlier]

_SCALAR: Schema = {"type": "string"}
_FLAG: Schema = {"type": "boolean"}


def _fields(*scalars: str, **others: Schema) -> Schema:
    properties = {**dict.fromkeys(scalars, _SCALAR), **others}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def data_flow_issues(config: WorkflowConfig, catalog: Catalog) -> Iterator[Issue]:
    flow = _Flow(config, catalog)
    for at, node, earlier in _points(config):
        if node:
            yield from flow.check(node, at, earlier)
        else:
            yield from flow.check_template(config.output, at, earlier)
    yield from template_violations(config.output_schema, config.output, "output")


def readable_paths(config: WorkflowConfig, catalog: Mapping[UUID, Entry], at: str) -> Paths:
    """The declared paths that the node at `at`, or "output", may read. The configuration need not be valid."""
    earlier = next(earlier for point, _, earlier in _points(config) if point == at)
    return {
        path: kind
        for start, schemas in _Flow(config, catalog).sources(earlier).items()
        for schema in schemas
        for path, kind in declared_paths(schema, start).items()
    }


def _points(config: WorkflowConfig) -> Iterator[Point]:
    everything = yield from _walk(config.root, "root", {})
    yield "output", None, everything


def _walk(node: Node, at: str, earlier: Earlier) -> Generator[Point, None, Earlier]:
    """Returns the nodes that may have an output once this one has ended."""
    yield at, node, earlier
    inside = {**earlier, node.id: node} if isinstance(node, BranchNode) else earlier
    after = dict(earlier)
    for step, child in node.children():
        # Parallel steps and a branch's cases cannot see one another.
        after |= yield from _walk(child, f"{at}.{step}", dict(after) if isinstance(node, SequenceNode) else inside)
    return {**after, node.id: node}


class _Flow:
    def __init__(self, config: WorkflowConfig, catalog: Mapping[UUID, Entry]) -> None:
        self._config = config
        self._catalog = catalog

    def check(self, node: Node, at: str, earlier: Earlier) -> Iterator[Issue]:
        for field, template in node.templates().items():
            yield from self.check_template(template, dotted(at, field), earlier)
        yield from self._literal_issues(node, at)
        if isinstance(node, BranchNode):
            for index, case in enumerate(node.cases):
                yield from condition_issues(case.when, f"{at}.cases.{index}.when", partial(self._leaf_issues, earlier))

    def sources(self, earlier: Earlier) -> dict[str, list[Schema | None]]:
        """Where a path may start, and each shape that the value there can take."""
        steps = {f"steps.{node_id}": self._outputs(node) for node_id, node in earlier.items()}
        return {"input": [self._config.input_schema], **steps, "run": [_fields("id", "url", "date")]}

    def check_template(self, template: Any, at: str, earlier: Earlier) -> Iterator[Issue]:
        for found in scan(template, at):
            yield from self._path_issues(found, earlier) if isinstance(found, Reference) else [found]

    def _leaf_issues(self, earlier: Earlier, leaf: Condition, at: str) -> Iterator[Issue]:
        yield from self._path_issues(Reference(at, leaf["path"]), earlier)
        is_flag = leaf["path"].startswith("steps.") and leaf["path"].split(".")[2:] in (["approved"], ["timed_out"])
        if is_flag and leaf["op"] in ("eq", "ne") and leaf["value"] in ("true", "false", "True", "False"):
            yield Issue("invalid_condition", at, "Compare this with true or false, and not with a text.")
        if any(scan(leaf.get("value"), at)):
            yield Issue("invalid_condition", at, "A condition compares a path with a literal, not with another path.")

    def _path_issues(self, reference: Reference, earlier: Earlier) -> Iterator[Issue]:
        if fault := self._path_fault(reference.path.split("."), earlier):
            yield Issue("invalid_path", reference.at, f"{reference.path} cannot exist here. {fault}")

    def _path_fault(self, parts: list[str], earlier: Earlier) -> str | None:
        match parts:
            case ["input" | "run" as start, *rest]:
                schemas = self.sources({})[start]
            case ["steps", node_id, *rest] if node_id in earlier:
                schemas = self._outputs(earlier[node_id])
            case ["steps", node_id, *_]:
                return f"No node with the id {node_id} ends before this point."
            case _:
                return "A path starts at input, steps.<id> or run."
        if any(allows_path(schema, rest) for schema in schemas):
            return None
        known = [name for schema in schemas for name in (schema or {}).get("properties", ())]
        return f"The fields there are {', '.join(known)}." if known else "Check it against that node's output."

    def _outputs(self, node: Node) -> list[Schema | None]:
        """Each shape that a node's output can take. None is any shape."""
        continued = [_fields(timed_out=_FLAG, error={})] if "continue" in (node.on_error, node.on_timeout) else []
        match node:
            case ToolNode() if node.tool in TOOLS:
                return [TOOLS[node.tool].output_schema, *continued]
            case ChildNode() if node.definition_id in self._catalog:
                return [_output_of(self._catalog[node.definition_id]), *continued]
            case ApprovalNode():
                return [_fields("resolved_by", "note", approved=_FLAG, timed_out=_FLAG), *continued]
            case WaitNode():
                return [_fields(timed_out=_FLAG, event=_data_of(node.event_type)), *continued]
            case BranchNode():
                return [_fields(case={"type": ["integer", "string"]}), *continued]
        return [*continued]

    def _literal_issues(self, node: Node, at: str) -> Iterable[Issue]:
        match node:
            case ToolNode():
                return template_violations(TOOLS[node.tool].contract.input_schema, node.arguments, f"{at}.arguments")
            case ChildNode():
                schema = self._catalog[node.definition_id].config.input_schema
                return template_violations(schema, node.input, f"{at}.input")
            case WaitNode():
                return _wait_issues(node, at)
        return ()


def _data_of(event_type: str | None) -> Schema:
    if not (declared := PLATFORM_TYPES.get(event_type or "")):
        return {}
    return {
        **_fields(**{name: {} for name in declared.fields}),
        "additionalProperties": not declared.has_only_these_fields,
    }


def _output_of(child: Entry) -> Schema | None:
    config = child.config
    if config.output_schema:
        return config.output_schema
    if child.kind == Kind.AGENT:
        return _fields("text")
    return None if FROM in config.output else _fields(**{name: {} for name in config.output})


def _wait_issues(node: WaitNode, at: str) -> Iterator[Issue]:
    stand_ins = {key: "later" if is_bound(value) else value for key, value in node.correlation.items()}
    if fault := FROM not in node.correlation and correlation_fault(stand_ins):
        yield Issue("invalid_value", f"{at}.correlation", fault)
    for field in ("delay_seconds", "until"):
        value = getattr(node, field)
        # A placeholder always gives a text, which can be a time but never a number.
        if value is not None and not (is_bound(value) and (field == "until" or isinstance(value, dict))):
            try:
                wake_time(field, value, timezone.now())
            except ValueError as error:
                yield Issue("invalid_value", f"{at}.{field}", str(error))
