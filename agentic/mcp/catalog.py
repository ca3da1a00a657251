"""What a caller may start, as MCP tools."""

import re
from typing import Any

import orjson
from django.utils.text import slugify
from mcp.types import Tool, ToolAnnotations

from agentic.accounts.models import Member
from agentic.contracts.limits import KEY_LENGTH
from agentic.contracts.schemas import Schema, properties_of
from agentic.contracts.values import encode
from agentic.conversations.index import Candidate, startable
from agentic.db.fields import new_id
from agentic.lifecycle import run_manager
from agentic.mcp.reports import Report, report_of
from agentic.tools.spec import wire_name

KEY = "idempotency_key"
_KEY_SCHEMA = {
    "type": "string",
    "minLength": 1,
    "maxLength": KEY_LENGTH,
    "description": "Optional. A new random text, such as a UUID. Sent again, it gives the first run again.",
}
_MESSAGE = {"message": {"type": "string", "description": "What you want the agent to do."}}
REPORT_SCHEMA = Report.model_json_schema(mode="serialization")


def name_of(found: Candidate) -> str:
    if found.capability_id:
        return wire_name(found.capability_id)
    # Clients put a prefix of their own in front, and vendors accept 64 characters in all.
    words = re.sub("[-_]+", "_", slugify(found.name))[:30].strip("_")
    return f"{words or found.kind}{_mark(found)}"


def _mark(found: Candidate) -> str:
    return f"_{found.definition_id.hex[-10:]}"


def find_startable(actor: Member, name: str) -> Candidate | None:
    """A definition is found by the end of its tool's name, so that a rename breaks no caller."""
    named = (found for found in startable(actor) if name == name_of(found) or name.endswith(_mark(found)))
    return next(named, None)


def start(actor: Member, found: Candidate, arguments: dict[str, Any]) -> Report:
    key = str(arguments.get(KEY) or new_id())
    if KEY not in properties_of(found.input_schema):
        arguments = {name: value for name, value in arguments.items() if name != KEY}
    started = run_manager.start(run_manager.StartRunCommand(actor, found.definition_id, arguments, key))
    return report_of(actor, started.run.id, duplicate=started.outcome == "duplicate")


def startable_tools(actor: Member) -> list[Tool]:
    """Capabilities first, then by name, so that the list and a client's prompt cache stay put."""
    return [
        Tool(
            name=name_of(found),
            title=found.name,
            description=f"Run the {found.kind} “{found.name}”. {found.summary}",
            input_schema=_input_schema(found),
            output_schema=_output_schema(found.output_schema),
            annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=False),
        )
        for found in sorted(startable(actor), key=lambda found: (not found.capability_id, name_of(found)))
    ]


def _input_schema(found: Candidate) -> Schema:
    schema = found.input_schema or {"type": "object", "properties": _MESSAGE if found.kind == "agent" else {}}
    # Older clients refuse the whole list if one property's schema is just true or false.
    spelt = {
        name: part if isinstance(part, dict) else {} if part else {"not": {}}
        for name, part in properties_of(schema).items()
    }
    return {**schema, "properties": {**spelt, KEY: spelt.get(KEY, _KEY_SCHEMA)}}


def _output_schema(declared: Schema | None) -> Schema:
    """It describes the output, and accepts any: a client that refused a truncated one would lose the run's id."""
    if not declared:
        return REPORT_SCHEMA
    moved = orjson.loads(re.sub(rb'"\$ref":"#(?=["/])', rb"\g<0>/properties/output/anyOf/0", encode(declared)))
    moved.pop("$id", None)
    dialect = {"$schema": moved.pop("$schema")} if "$schema" in moved else {}
    fields = REPORT_SCHEMA["properties"]
    return {**dialect, **REPORT_SCHEMA, "properties": {**fields, "output": {**fields["output"], "anyOf": [moved, {}]}}}
