from collections.abc import Iterator

from django.utils import timezone

from agentic.contracts.bindings import Reference, scan
from agentic.contracts.conditions import Condition, condition_issues
from agentic.contracts.refusals import Issue, describe
from agentic.contracts.schemas import template_violations, violations
from agentic.definitions.catalog import Catalog, Entry, tools_in
from agentic.events.types import PLATFORM_TYPES, WEBHOOK_PREFIX, check_event_type, is_reserved
from agentic.triggers.cron import schedule_issues, zone_issues
from agentic.triggers.event_types import SCHEDULE_FIRED
from agentic.triggers.models import InputBuilder, Kind, Trigger

EVENT_FIELDS = ("id", "type", "created_at")


def tools_of(target: Entry) -> list[str]:
    """Every tool that the target, or anything that it starts, can call."""
    return sorted(tools_in(Catalog(target).values()))


def target_warnings(target: Entry) -> Iterator[Issue]:
    """What publishing this would do to the triggers that start it."""
    triggers = list(Trigger.objects.filter(target_definition_id=target.id, enabled=True))
    needed = tools_of(target) if triggers else []
    for trigger in triggers:
        if issues := list(trigger_issues(trigger, target)):
            yield Issue("breaks_trigger", "", f"The trigger “{trigger.name}” could not start this. {describe(issues)}")
        if lacking := [name for name in needed if not trigger.owner and name not in trigger.scopes]:
            message = (
                f"Runs that the trigger “{trigger.name}” starts may not use {', '.join(lacking)}. Add to its scopes."
            )
            yield Issue("breaks_trigger", "", message)


def trigger_issues(trigger: Trigger, target: Entry) -> Iterator[Issue]:
    if trigger.kind == Kind.SCHEDULE:
        yield from schedule_issues(trigger.cron, trigger.timezone, timezone.now())
        if trigger.conditions or trigger.event_type != SCHEDULE_FIRED:
            yield Issue("invalid_value", "kind", "A schedule takes no event_type and no conditions.")
    else:
        yield from _event_issues(trigger)
        yield from zone_issues(trigger.timezone)

    if not isinstance(trigger.input_config, dict):
        yield Issue("invalid_value", "input_config", "This must be a JSON object.")
    elif trigger.input_builder == InputBuilder.STATIC:
        yield from violations(target.config.input_schema, trigger.input_config, "input_config")
        if any(isinstance(found, Reference) and _reads_event(found.path) for found in scan(trigger.input_config, "")):
            yield Issue("invalid_value", "input_builder", "This input reads the event. Choose the builder `event`.")
    else:
        for found in scan(trigger.input_config, "input_config"):
            yield from _path_issues(trigger, found.path, found.at) if isinstance(found, Reference) else [found]
        yield from template_violations(target.config.input_schema, trigger.input_config, "input_config")


def _event_issues(trigger: Trigger) -> Iterator[Issue]:
    name = trigger.event_type
    try:
        check_event_type(name)
    except ValueError as error:
        yield Issue("invalid_value", "event_type", str(error))
    if is_reserved(name) and name not in PLATFORM_TYPES and not name.startswith(WEBHOOK_PREFIX):
        yield Issue("invalid_value", "event_type", f"The platform's events are {', '.join(sorted(PLATFORM_TYPES))}.")
    if trigger.cron:
        yield Issue("invalid_value", "cron", "Only a schedule takes this.")
    if trigger.conditions is not None:

        def leaf_issues(leaf: Condition, at: str) -> Iterator[Issue]:
            return _path_issues(trigger, leaf["path"], at)

        yield from condition_issues(trigger.conditions, "conditions", leaf_issues)


def _reads_event(path: str) -> bool:
    return path.partition(".")[0] in ("data", "event")


def _path_issues(trigger: Trigger, path: str, at: str) -> Iterator[Issue]:
    declared = PLATFORM_TYPES.get(trigger.event_type)
    match path.split("."):
        case ["data", field, *_] if declared and declared.has_only_these_fields and field not in declared.fields:
            yield Issue(
                "invalid_path", at, f"{declared.name} has no field {field}. It has {', '.join(declared.fields)}."
            )
        case ["data", *_]:
            pass
        case ["event", field] if field in EVENT_FIELDS:
            pass
        case _:
            yield Issue(
                "invalid_path", at, "A path starts with `data`, or is event.id, event.type or event.created_at."
            )
