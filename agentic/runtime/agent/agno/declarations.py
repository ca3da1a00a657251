"""Schemas in a form that both vendors accept. One that either refuses would fail every request of its agent.

Calls and answers are still validated against the schema as its author wrote it.
"""

import re
from functools import lru_cache
from typing import Any

import orjson

from agentic.contracts.schemas import Schema, properties_of
from agentic.contracts.values import encode
from agentic.tools.spec import ToolContract, wire_name

_NOT_AT_THE_TOP = ("allOf", "anyOf", "oneOf", "enum", "not")
_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def declaration(tool: ToolContract, schema_key: str = "parameters") -> dict[str, Any]:
    schema, said_in_words = _parameters(encode(tool.input_schema))
    return {"name": wire_name(tool.name), "description": tool.description + said_in_words, schema_key: schema}


def output_format(schema: Schema) -> dict[str, Any]:
    """Not strict: that mode refuses most schemas as people write them."""
    return {"name": "output", "schema": _with_items(schema), "strict": False}


@lru_cache(maxsize=1024)
def _parameters(encoded: bytes) -> tuple[Schema, str]:
    """What a vendor would refuse goes into the description, where the model still reads it."""
    schema = _with_items(orjson.loads(encoded))
    schema.pop("$schema", None)
    aside = {key: schema.pop(key) for key in _NOT_AT_THE_TOP if key in schema}
    properties = schema["properties"] = properties_of(schema)
    if odd := [name for name in properties if not _PROPERTY_NAME.fullmatch(name)]:
        aside["properties"] = {name: properties.pop(name) for name in odd}
        schema.pop("additionalProperties", None)
    return schema, f"\n\nThe arguments must also fit this schema: {encode(aside).decode()}" if aside else ""


def _with_items(part: Any) -> Any:
    """OpenAI refuses an array with no `items`, and Anthropic the list of them that older drafts allow."""
    if isinstance(part, list):
        return [_with_items(item) for item in part]
    if not isinstance(part, dict):
        return part
    part = {key: _with_items(item) for key, item in part.items()}
    types = part.get("type")
    if "array" in (types if isinstance(types, list) else [types]):
        if isinstance(part.get("items"), list):
            part["prefixItems"] = part.pop("items")
        part.setdefault("items", {})
    return part
