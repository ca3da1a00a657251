"""Dotted paths into JSON, such as `arguments.to.0`."""

import re
from typing import Any

from agentic.contracts.limits import PATH_LENGTH
from agentic.contracts.payloads import DROPPED
from agentic.contracts.redaction import REDACTED

PATH = re.compile(r"[^.{}\s](?:[^.{}\n]*[^.{}\s])?(?:\.[^.{}\s](?:[^.{}\n]*[^.{}\s])?)*")


class MissingValue(Exception):
    """A value is absent or unusable, so nothing may be decided or built from it."""


def is_path(text: Any) -> bool:
    return isinstance(text, str) and len(text) <= PATH_LENGTH and bool(PATH.fullmatch(text))


def is_index(part: str) -> bool:
    return part.isascii() and part.isdigit()


def lookup(facts: Any, path: str) -> Any:
    value = _walk(facts, path)
    if _is_withheld(value):
        raise MissingValue(f"The value at {path}, or a part of it, was redacted or dropped for its size.")
    return value


def exists(facts: Any, path: str) -> bool:
    """An object exists even if a part of it is withheld."""
    try:
        value = _walk(facts, path)
    except MissingValue:
        return False
    return value not in (None, REDACTED) and not (isinstance(value, dict) and value.keys() == {DROPPED})


def _walk(value: Any, path: str) -> Any:
    parts = path.split(".")
    for position, part in enumerate(parts):
        if isinstance(value, dict) and part in value:
            value = value[part]
        elif isinstance(value, dict) and (rest := ".".join(parts[position:])) in value:
            return value[rest]  # A last field with dots in its own name, as forms have.
        elif isinstance(value, list) and is_index(part) and int(part) < len(value):
            value = value[int(part)]
        else:
            raise MissingValue(f"There is no value at {path}.")
    return value


def _is_withheld(value: Any) -> bool:
    if isinstance(value, dict):
        return DROPPED in value or any(map(_is_withheld, value.values()))
    if isinstance(value, list):
        return any(map(_is_withheld, value))
    return bool(value == REDACTED)
