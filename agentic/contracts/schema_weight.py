"""How much checking a schema asks for. With `$ref`, a short one can ask for more than any server could do."""

import math
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

_ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")
_ON_A_PART = ("properties", "patternProperties", "additionalProperties", "prefixItems", "items", "contains")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def checks_of(root: dict[str, Any]) -> float:
    """The most checks on the way to any one part of a value. A schema of a tree counts one level of it."""
    known: dict[int, float] = {}

    def weigh(schema: Any, around: frozenset[int]) -> float:
        """`around` are those that are checking the same value, so that to meet one again would never end."""
        if not isinstance(schema, dict):
            return 1
        if (key := id(schema)) in around:
            return math.inf
        if key not in known:
            known[key] = 1
            beside = [*_under(schema, _ON_THE_VALUE), *_target(schema, root)]
            same = sum(weigh(inner, around | {key}) for inner in beside)
            known[key] = 1 + same + max((weigh(inner, frozenset()) for inner in _under(schema, _ON_A_PART)), default=0)
        return known[key]

    try:
        return weigh(root, frozenset())
    except RecursionError:
        return math.inf


def _under(schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[Any]:
    for keyword in filter(schema.__contains__, keywords):
        held = schema[keyword]
        if keyword in _BY_NAME and isinstance(held, dict):
            held = list(held.values())
        yield from held if isinstance(held, list) else [held]


def _target(schema: dict[str, Any], found: Any) -> Iterator[Any]:
    if isinstance(ref := schema.get("$ref"), str) and (steps := unquote(ref).split("/"))[0] == "#":
        for step in steps[1:]:
            parts = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
            found = parts.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(parts, dict) else None
        yield found
