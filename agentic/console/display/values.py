"""JSON values as plain text for a person to read, which a template still escapes."""

import json
from typing import Any


def pretty(value: Any) -> str:
    return "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)


def as_text(value: Any) -> str:
    if value and isinstance(value, list) and all(isinstance(item, str) and "\n" not in item for item in value):
        return "\n".join(f"• {item}" for item in value)
    return value if isinstance(value, str) else pretty(value)


def pairs(named: dict[Any, Any] | None) -> list[tuple[str, str]]:
    """A template's `.items` would find a value that is named so."""
    return [(name, as_text(value)) for name, value in (named or {}).items()]
