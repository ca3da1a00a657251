"""From a row's cells, which are text, to a run's input."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.schemas import Schema, properties_of, type_of, violations
from agentic.lifecycle.run_manager import require_input
from agentic.tables.reading import heading_key

_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")
# 1.234 is a little over one in London, and over a thousand in Berlin.
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_ANSWERS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}


def guess_mapping(schema: Schema | None, columns: Sequence[str]) -> dict[str, str]:
    """Each field takes the column of its own name. Where the schema names no fields, the input is the whole row."""
    if not (fields := properties_of(schema)):
        return {column: column for column in columns}
    by_key = {heading_key(column): column for column in reversed(columns)}
    return {name: by_key[heading_key(name)] for name in fields if heading_key(name) in by_key}


@dataclass(frozen=True)
class InputMaker:
    schema: Schema | None
    columns: Sequence[str]
    # The column for each field, and the values that are the same for all rows. Those also stand in for empty cells.
    mapping: dict[str, str]
    fixed: dict[str, Any]

    def check(self) -> None:
        known, issues = properties_of(self.schema), []
        for name in {**self.mapping, **self.fixed}:
            if known and name not in known:
                issues.append(Issue("unknown_field", f"mapping.{name}", "The input has no such field."))
            elif name in self.mapping and self.mapping[name] not in self.columns:
                issues.append(Issue("invalid_value", f"mapping.{name}", "The table has no such column."))
        for name in (self.schema or {}).get("required", ()):
            if name not in self.mapping and name not in self.fixed:
                issues.append(Issue("missing_field", f"mapping.{name}", "Choose its column, or give it a value."))
        if not self.mapping:
            issues.append(Issue("missing_field", "mapping", "Use at least one column, or all runs would be the same."))
        refuse_issues(issues)

    def make(self, cells: Sequence[str]) -> dict[str, Any]:
        by_column, fields = dict(zip(self.columns, cells, strict=True)), properties_of(self.schema)
        made = dict(self.fixed)
        for name, column in self.mapping.items():
            if text := by_column[column]:
                made[name] = typed(text, fields.get(name), column)
        if not any(by_column[column] for column in self.mapping.values()):
            raise Refusal(Reason.INVALID_INPUT, "Every cell that the run would use is empty.")
        require_input(made)
        refuse_issues(violations(self.schema, made, ""))
        return made


def typed(text: str, schema: Any, where: str) -> Any:
    """The text as the type that the schema asks for. What does not convert stays text, for the schema to refuse."""
    kind = type_of(schema)
    if kind != "string" and text.startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text) if kind != "array" or text[0] == "[" else [orjson.loads(text)]
    if kind in ("number", "integer"):
        if not _NUMBER.fullmatch(text) or (kind == "integer" and _AMBIGUOUS.fullmatch(text)):
            message = f"{where}: “{text[:40]}” is not a plain number. Write it like 1200 or 0.5, with no separators."
            raise Refusal(Reason.INVALID_INPUT, message)
        return float(text) if "." in text else int(text)
    if kind == "array":
        parts = re.split(r"[;\n]" if re.search(r"[;\n]", text) else ",", text)
        return [typed(part.strip(), schema.get("items"), where) for part in parts if part.strip()]
    return _ANSWERS.get(text.lower(), text) if kind == "boolean" else text
