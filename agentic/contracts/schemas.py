"""JSON Schemas that authors and tools declare."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from operator import getitem
from typing import Any

import jsonschema_rs

from agentic.contracts.bindings import is_bound, scan
from agentic.contracts.limits import FAULT_CHECKS, SCHEMA_CHECKS
from agentic.contracts.paths import is_index, is_path
from agentic.contracts.refusals import Issue, dotted
from agentic.contracts.schema_weight import asks_for_more, checks_of
from agentic.contracts.values import encode

Schema = dict[str, Any]
# Each path, and the JSON type of its value if that is known.
Paths = dict[str, str | None]


@lru_cache(maxsize=512)
def _validator(schema: bytes) -> Any:
    # Offline, so that a `$ref` cannot make the server fetch a URL or read a file.
    return jsonschema_rs.validator_for(schema.decode(), offline=True, validate_formats=True, mask="The value")


def schema_issues(schema: Schema, at: str) -> Iterator[Issue]:
    if checks_of(schema) > SCHEMA_CHECKS:
        message = f"Its references go in a circle, or ask for over {SCHEMA_CHECKS:,} checks of one value. Use fewer."
        yield Issue("invalid_schema", at, message)
        return
    try:
        _validator(encode(schema))
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        yield Issue("invalid_schema", at, f"This is not a valid JSON Schema: {str(error).splitlines()[0]}")
        return
    if schema.get("type") != "object":
        yield Issue("invalid_schema", at, 'The schema must describe an object. Set "type": "object".')


def _errors(schema: Schema | None, value: Any) -> Iterable[Any] | None:
    """None if there are some, but too many to list. The validator remembers its verdicts, and not its errors."""
    if not schema or (validator := _validator(encode(schema))).is_valid(value):
        return ()
    return None if asks_for_more(schema, value, FAULT_CHECKS) else validator.iter_errors(value)


def violations(schema: Schema | None, value: Any, at: str) -> list[Issue]:
    if (errors := _errors(schema, value)) is None:
        message = f"The value does not fit its schema, and it would take over {FAULT_CHECKS:,} checks to say where."
        return [Issue("invalid_value", at, message)]
    return [Issue("invalid_value", dotted(at, *e.instance_path), e.message) for e in islice(errors, 20)]


def template_violations(schema: Schema | None, template: Any, at: str) -> Iterator[Issue]:
    """The violations that are certain before a template is filled in."""
    for error in _errors(schema, template) or ():
        trail = list(accumulate(error.instance_path, getitem, initial=template))
        about_shape = type(error.kind).__name__.endswith(("Required", "AdditionalProperties", "Type"))
        if not any(map(is_bound, trail)) and (about_shape or not any(scan(trail[-1], at))):
            yield Issue("invalid_value", dotted(at, *error.instance_path), error.message)


def allows_path(schema: Any, parts: list[str], _root: Any = None) -> bool:
    """False when the schema rules the path out, or lists its fields and does not list this one."""
    root = _root or schema
    if not parts or not isinstance(schema, dict):
        return True
    if isinstance(ref := schema.get("$ref"), str):
        target = root.get("$defs", {}).get(ref.removeprefix("#/$defs/"))
        return not isinstance(target, dict) or "$ref" in target or allows_path(target, parts, root)
    if "allOf" in schema or "patternProperties" in schema:
        return True
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return "properties" in schema or any(allows_path(option, parts, root) for option in options)
    first, *rest = parts
    if first in schema.get("properties", {}):
        return allows_path(schema["properties"][first], rest, root)
    types = schema.get("type", ["object", "array"])
    if "array" in types and is_index(first):
        return allows_path(schema.get("items"), rest, root)
    return "object" in types and bool(schema.get("additionalProperties", not schema.get("properties")))


def type_of(schema: Any) -> str | None:
    """The one type, null apart, that a schema allows."""
    if not isinstance(schema, dict):
        return None
    options = schema.get("anyOf")
    named = [type_of(option) for option in options] if isinstance(options, list) else schema.get("type")
    listed = named if isinstance(named, list) else [named]
    types = [name for name in listed if name != "null"] or listed
    return types[0] if len(types) == 1 and isinstance(types[0], str) else None


def properties_of(schema: Any) -> dict[str, Any]:
    """A draft's schema can be any JSON."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else {}


def declared_paths(schema: Any, start: str) -> Paths:
    paths = {start: type_of(schema)}
    for name, part in properties_of(schema).items():
        if "." not in name and is_path(name):
            paths |= declared_paths(part, f"{start}.{name}")
    return paths
