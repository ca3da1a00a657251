"""The condition language of rules, triggers and branches.

A condition is true, false, or cannot be decided. The last raises `MissingValue`, so that each caller
chooses its own safe side.
"""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from agentic.contracts.limits import CONDITION_DEPTH
from agentic.contracts.paths import MissingValue, exists, is_path, lookup
from agentic.contracts.refusals import Issue, dotted

Condition = dict[str, Any]
LeafCheck = Callable[[Condition, str], Iterator[Issue]]

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = ("eq", "ne", *_ORDERINGS, "in", "contains", "ends_with", "exists")


def holds(condition: Condition, facts: Any) -> bool:
    if op := condition.get("op"):
        path = condition["path"]
        if op == "exists":
            return exists(facts, path) == condition.get("value", True)
        return _compare(op, lookup(facts, path), condition["value"], path)
    if "not" in condition:
        return not holds(condition["not"], facts)
    if "all" in condition:
        return not _some_part_is(False, condition["all"], facts)
    return _some_part_is(True, condition["any"], facts)


def _some_part_is(wanted: bool, parts: list[Condition], facts: Any) -> bool:
    """One deciding part settles a group, even beside a part that cannot be decided."""
    undecided = None
    for part in parts:
        try:
            if holds(part, facts) == wanted:
                return True
        except MissingValue as missing:
            undecided = missing
    if undecided:
        raise undecided
    return False


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _equal(actual: Any, expected: Any, path: str) -> bool:
    if actual is not None and expected is not None and _kind(actual) != _kind(expected):
        raise MissingValue(f"The value at {path} is not of the type that the condition compares it with.")
    return bool(actual == expected)


def _compare(op: str, actual: Any, expected: Any, path: str) -> bool:
    if isinstance(actual, list) and op == "contains":
        return any(_kind(item) == _kind(expected) and item == expected for item in actual)
    if isinstance(actual, list) and (op == "in" or not isinstance(expected, list | None)):
        # Recipients of whom only some match must trip both "ends with" and its negation.
        answers = {_compare(op, item, expected, path) for item in actual}
        if len(answers) != 1:
            raise MissingValue(f"The items at {path} do not all give the same answer.")
        return answers.pop()
    if op in ("eq", "ne"):
        return _equal(actual, expected, path) == (op == "eq")
    if op == "in":
        return _some_part_is(True, [{"op": "eq", "path": path, "value": v} for v in expected], {path: actual})
    if op in _ORDERINGS and _kind(expected) is float and isinstance(actual, str) and _NUMBER.fullmatch(actual):
        actual = float(actual)  # Forms send every value as text.
    if op in _ORDERINGS and _kind(actual) == _kind(expected):
        return bool(_ORDERINGS[op](actual, expected))
    if isinstance(actual, str) and isinstance(expected, str):
        return expected in actual if op == "contains" else actual.endswith(expected)
    raise MissingValue(f"The value at {path} is not of a type that `{op}` can test.")


def leaves(condition: Condition) -> Iterator[Condition]:
    if "op" in condition:
        yield condition
    for part in [condition["not"]] if "not" in condition else condition.get("all") or condition.get("any") or ():
        yield from leaves(part)


def condition_issues(condition: Any, at: str, check_leaf: LeafCheck, _depth: int = 1) -> Iterator[Issue]:
    """What is wrong with a condition. `check_leaf` judges each well-formed leaf for the caller's purpose."""
    if _depth > CONDITION_DEPTH:
        yield Issue("invalid_condition", at, f"Nest conditions at most {CONDITION_DEPTH} levels deep.")
        return
    match condition:
        case {"not": inner, **rest} if not rest:
            yield from condition_issues(inner, dotted(at, "not"), check_leaf, _depth + 1)
        case {"all": [_, *_] as parts} | {"any": [_, *_] as parts} if len(condition) == 1:
            for index, part in enumerate(parts):
                yield from condition_issues(part, dotted(at, *condition, index), check_leaf, _depth + 1)
        case {"op": _, "path": _, **rest} if rest.keys() <= {"value"}:
            if fault := _leaf_fault(condition):
                yield Issue("invalid_condition", at, fault)
            else:
                yield from check_leaf(condition, at)
        case _:
            shapes = '{"op", "path", "value"}, {"all": [...]}, {"any": [...]} or {"not": ...}'
            yield Issue("invalid_condition", at, f"Write a condition as {shapes}.")


def _leaf_fault(leaf: Condition) -> str | None:
    op, value = leaf["op"], leaf.get("value")
    if op not in OPERATORS:
        return f"`op` must be one of {', '.join(OPERATORS)}."
    if not is_path(leaf["path"]):
        return "`path` must be names joined by dots."
    if op == "exists":
        return None if isinstance(leaf.get("value", True), bool) else "`exists` takes true, false or no value."
    if "value" not in leaf:
        return f"`{op}` needs a `value`."
    if op in _ORDERINGS and _kind(value) not in (float, str):
        return f"`{op}` needs a number or a text as its value."
    if op == "in" and not isinstance(value, list):
        return "`in` needs a list as its value."
    if op == "ends_with" and not isinstance(value, str):
        return "`ends_with` needs a text as its value."
    return None
