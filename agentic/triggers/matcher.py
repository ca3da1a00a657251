"""TriggerMatcher: which triggers an event fires."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agentic.contracts.conditions import Condition, holds
from agentic.contracts.paths import MissingValue
from agentic.events.matching import is_scalar, listener_ids
from agentic.events.models import PlatformEvent
from agentic.triggers.models import Trigger


def facts_of(event: PlatformEvent) -> dict[str, Any]:
    about = {"id": str(event.id), "type": event.type, "created_at": event.created_at.isoformat()}
    return {"data": event.data, "event": about}


def required_fields(condition: Condition | None) -> dict[str, Any]:
    """The equalities without which a condition cannot hold. The index is built on these."""
    match condition:
        case {"all": parts}:
            return {path: value for part in parts for path, value in required_fields(part).items()}
        case {"op": "eq", "path": path, "value": value} if is_scalar(value) and path.startswith("data."):
            return {path.removeprefix("data."): value}
    return {}


def matching_triggers(event: PlatformEvent) -> Iterator[Trigger]:
    """A condition that cannot be decided for this event does not match it."""
    if not (ids := listener_ids(event, "triggers", "enabled", lists_of_one=True)):
        return
    facts = facts_of(event)
    for trigger in Trigger.objects.filter(pk__in=ids, enabled_at__lte=event.created_at).order_by("id"):
        with suppress(MissingValue):
            if not trigger.conditions or holds(trigger.conditions, facts):
                yield trigger


def why_undecided(trigger: Trigger, event: PlatformEvent) -> str:
    """Worked out when someone asks, since routing never meets a trigger whose required field an event lacks."""
    try:
        if trigger.conditions:
            holds(trigger.conditions, facts_of(event))
    except MissingValue as missing:
        return str(missing)
    return ""
