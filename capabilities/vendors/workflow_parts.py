"""What the workflows of research have in common."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from agentic.definitions.declared import Template, capability, template
from capabilities.vendors.access import standing

Node = dict[str, Any]
DEEP_WAIT_SECONDS = 2 * 3600


def step(node_id: str, tool: str, **arguments: Any) -> Node:
    return {"type": "tool", "id": node_id, "tool": tool, "arguments": arguments}


def read(path: str, **default: Any) -> dict[str, Any]:
    return {"$from": path, **default}


def inputs(schema: type[BaseModel], *names: str) -> dict[str, Any]:
    """These fields of the run's input, with their defaults."""
    defaults = schema.model_construct().model_dump(mode="json")
    return {name: read(f"input.{name}", **({"default": defaults[name]} if name in defaults else {})) for name in names}


def sequence(node_id: str, steps: Sequence[Node]) -> Node:
    return {"type": "sequence", "id": node_id, "steps": list(steps)}


def when(node_id: str, condition: dict[str, Any], then: Node) -> Node:
    return {"type": "branch", "id": node_id, "cases": [{"when": condition, "then": then}]}


def input_is(name: str, value: Any) -> dict[str, Any]:
    """A condition that is false, and not undecided, where the input leaves the field out."""
    path = f"input.{name}"
    return {"all": [{"op": "exists", "path": path}, {"op": "eq", "path": path, "value": value}]}


def research_capability(
    key: str,
    name: str,
    summary: str,
    takes: type[BaseModel],
    gives: type[BaseModel],
    vendors: Sequence[str],
    steps: list[Node],
    **options: Any,
) -> Template:
    """Its output is that of its last step, whose `refs` go under the capability's own word for them."""
    last = f"steps.{steps[-1]['id']}"
    own_word = {"companies": "refs", "people": "refs"}
    workflow = template(
        key,
        "workflow",
        name,
        summary,
        input_schema=takes.model_json_schema(),
        output_schema=gives.model_json_schema(),
        root=sequence("main", steps),
        output={field: read(f"{last}.{own_word.get(field, field)}") for field in gives.model_fields},
    )
    return capability(workflow, sources=partial(standing, *vendors), **options).template


def searching(subjects: str, search: type[BaseModel]) -> list[Node]:
    """The steps of a search, whose tools are those of one domain: `company` or `people`."""
    wanted, found = inputs(search, *search.model_fields), [read("steps.gather"), read("steps.discover")]
    return [
        step("gather", f"{subjects}.gather", **wanted),
        step("discover", f"{subjects}.discover", **wanted),
        step("shortlist", f"{subjects}.shortlist", search=read("input"), found=found),
    ]


def closing_an_enrichment() -> list[Node]:
    """The steps after `resolve` and `research`: deep research if the preset asks for it, and the report."""
    refs, job_id = read("steps.resolve.refs"), "steps.start_deep.job_id"
    wait = {
        "type": "wait",
        "id": "await_deep",
        "event_type": "provider_job.ended",
        "correlation": {"job_id": read(job_id)},
        "timeout_seconds": DEEP_WAIT_SECONDS,
        "on_timeout": "continue",
    }
    deep = [
        step("start_deep", "research.start_deep", refs=refs, refresh=read("input.refresh", default=False)),
        when("if_started", {"op": "exists", "path": job_id}, wait),
    ]
    coverage = [read(f"steps.{node}.coverage", default=[]) for node in ("resolve", "research", "start_deep")]
    return [
        when("if_deep", input_is("preset", "deep"), sequence("deep", deep)),
        step("report", "research.report", refs=refs, coverage=coverage, job_id=read(job_id, default=None)),
    ]
