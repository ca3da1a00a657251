"""How much checking a schema asks for. With `$ref`, a short one can ask for more than any server could do."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product
from typing import Any
from urllib.parse import unquote

_ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
_ON_ANY_FIELD = ("patternProperties", "unevaluatedProperties", "propertyNames")
_ON_ANY_ITEM = ("prefixItems", "items", "additionalItems", "contains", "unevaluatedItems")
_ON_A_PART = ("properties", "additionalProperties", *_ON_ANY_FIELD, *_ON_ANY_ITEM)
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies")


def checks_of(root: dict[str, Any]) -> float:
    """The most checks on the way to any one part of a value. A schema of a tree counts one level of it."""
    known: dict[int, float] = {}
    references = _References(root)

    def weigh(schema: Any, around: frozenset[int]) -> float:
        """`around` are those that are checking the same value, so that to meet one again would never end."""
        if not isinstance(schema, dict):
            return 1
        if (key := id(schema)) in around:
            return math.inf
        if key not in known:
            known[key] = 1
            beside = [*_under(schema, _ON_THE_VALUE), *references.of(schema)]
            same = sum(weigh(inner, around | {key}) for inner in beside)
            known[key] = 1 + same + max((weigh(inner, frozenset()) for inner in _under(schema, _ON_A_PART)), default=0)
        return known[key]

    try:
        return weigh(root, frozenset())
    except RecursionError:
        return math.inf


def asks_for_more(root: dict[str, Any], value: Any, most: int) -> bool:
    """Whether it takes more checks than this to list a value's faults. Each level of a tree may double them."""
    references, checks = _References(root), [(root, value)]
    for schema, part in checks:
        if isinstance(schema, dict):
            beside = [*_under(schema, _ON_THE_VALUE), *references.of(schema)]
            checks += ((inner, part) for inner in beside)
            checks += islice(_of_parts(schema, part), most)
        if len(checks) > most:
            return True
    return False


def _of_parts(schema: dict[str, Any], value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, list):
        yield from product(_under(schema, _ON_ANY_ITEM), value)
    elif isinstance(value, dict):
        listed, other = schema.get("properties"), schema.get("additionalProperties")
        yield from ((listed.get(name, other) if isinstance(listed, dict) else other, value[name]) for name in value)
        yield from product(_under(schema, _ON_ANY_FIELD), value.values())


def _under(schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[Any]:
    for keyword in filter(schema.__contains__, keywords):
        held = schema[keyword]
        if keyword in _BY_NAME and isinstance(held, dict):
            held = list(held.values())
        yield from held if isinstance(held, list) else [held]


class _References:
    """Where a schema's references lead: along a pointer, or to each part that bears the name."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root

    def of(self, schema: dict[str, Any]) -> Iterator[Any]:
        for ref in map(schema.get, ("$ref", "$dynamicRef", "$recursiveRef")):
            if isinstance(ref, str):
                address, _, fragment = unquote(ref).partition("#")
                if fragment and not fragment.startswith("/"):
                    yield from self._named[fragment]
                else:
                    documents = self._named[_last_step(address)] if address else [self._root]
                    yield from (_at(document, fragment) for document in documents)

    @cached_property
    def _named(self) -> dict[str, list[Any]]:
        named, parts = defaultdict(list), [self._root]
        for part in parts:
            if isinstance(part, dict):
                for name in map(part.get, ("$id", "$anchor", "$dynamicAnchor")):
                    if isinstance(name, str):
                        named[_last_step(name)].append(part)
                parts.extend(part.values())
            elif isinstance(part, list):
                parts.extend(part)
        return named


def _last_step(address: str) -> str:
    return address.strip("#").rpartition("/")[2]


def _at(found: Any, pointer: str) -> Any:
    for step in pointer.split("/")[1:]:
        parts = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
        found = parts.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(parts, dict) else None
    return found
