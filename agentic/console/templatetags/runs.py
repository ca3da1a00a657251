import re
from typing import Any

from django import template

from agentic.console.display.values import as_text, pairs
from agentic.console.templatetags.console import badge
from agentic.runs.models import Run

register = template.Library()
register.filter("pairs", pairs)

_UNITS = (("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))


@register.filter
def duration(seconds: float) -> str:
    """In the largest unit of which there are two, or else in seconds or less."""
    for unit, size in _UNITS:
        if seconds >= (2 * size if size > 1 else 1):
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.0f} ms"


@register.filter
def took(run: Run) -> str:
    return duration((run.ended_at - run.created_at).total_seconds()) if run.ended_at else "—"


@register.filter
def run_badge(run: Run) -> str:
    return badge(f"waiting_on_{run.waiting_on}" if run.waiting_on else run.status)


@register.filter
def in_steps(message: str) -> str:
    """An error begins with the nodes that it came through, which the console calls steps."""
    return re.sub(r"^(?:Node \S+: )+", lambda found: found[0].replace("Node ", "Step "), message)


@register.inclusion_tag("console/runs/values.html")
def values(value: Any) -> dict[str, Any]:
    """An object as named values, and anything else as one text."""
    if isinstance(value, dict) and value:
        return {"named": pairs(value)}
    return {"text": "" if value in (None, {}) else as_text(value)}
