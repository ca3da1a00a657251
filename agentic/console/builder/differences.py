"""How two versions of a definition differ, field by field and line by line."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.utils.text import capfirst

from agentic.console.display.values import pretty
from agentic.console.fields.schemas import TYPES, rows_of
from agentic.definitions.models import Definition

LABELS = {
    "tool_ids": "Tools",
    "skill_ids": "Skills",
    "input_schema": "Input",
    "output_schema": "Output",
    "root": "Steps",
}
CONTEXT_LINES = 3


@dataclass(frozen=True)
class Difference:
    label: str
    # Each line's text, after "same", "removed", "added" or "gap".
    lines: list[tuple[str, str]]


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[Difference]:
    names = {str(key): name for key, name in Definition.objects.values_list("id", "name")}
    found = []
    for key in dict.fromkeys([*after, *before]):
        versions = before.get(key), after.get(key)
        if versions[0] != versions[1]:
            old, new = (_readable(key, value, names) for value in versions)
            if old == new:  # Such as two skills of one name.
                old, new = (pretty(value).splitlines() for value in versions)
            found.append(Difference(LABELS.get(key) or capfirst(key), list(_compared(old, new))))
    return found


def _readable(key: str, value: Any, names: dict[str, str]) -> list[str]:
    if key.endswith("_schema") and (rows := rows_of(value)) is not None:
        words = [(TYPES[r["type"]][0], r["choices"], r["required"] and "required", r["description"]) for r in rows]
        return [f"{row['name']}: {' · '.join(filter(None, said))}" for row, said in zip(rows, words, strict=True)]
    return [] if value is None else list(_outline(value, names))


def _outline(value: Any, names: dict[str, str]) -> Iterator[str]:
    """Indented text without JSON's punctuation, and with names in place of ids."""
    match value:
        case str():
            yield from names.get(value, value).split("\n")
        case {"$from": str(path)} if len(value) == 1:
            yield f"the value of {path}"
        case dict() if value:
            for key, part in value.items():
                lines = list(_outline(part, names))
                yield from [f"{key}: {lines[0]}"] if len(lines) == 1 else [f"{key}:", *(f"  {line}" for line in lines)]
        case list() if value:
            for part in value:
                yield from (f"{'  ' if at else '• '}{line}" for at, line in enumerate(_outline(part, names)))
        case _:
            yield pretty(value)


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for index, group in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES)):
        if index:
            yield "gap", "⋯"
        for change, old_from, old_to, new_from, new_to in group:
            yield from (("same" if change == "equal" else "removed", line) for line in old[old_from:old_to])
            if change != "equal":
                yield from (("added", line) for line in new[new_from:new_to])
