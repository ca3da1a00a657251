"""Turns a trigger and its event into a start, through the same boundary as any other."""

from django.db import transaction

from agentic.accounts.members import active_members
from agentic.contracts.bindings import ValueTooLarge, resolve
from agentic.contracts.limits import EVENT_DEPTH
from agentic.contracts.paths import MissingValue
from agentic.contracts.refusals import Reason, Refusal
from agentic.events.models import PlatformEvent
from agentic.jobs.registry import JOBS
from agentic.lifecycle import run_manager
from agentic.runs.models import Source
from agentic.triggers.matcher import facts_of
from agentic.triggers.models import Firing, InputBuilder, Outcome, Trigger

_OUTCOMES = {
    Reason.BUDGET_DENIED: Outcome.BUDGET,
    Reason.FORBIDDEN: Outcome.AUTHOR_UNAUTHORIZED,
    Reason.INVALID_INPUT: Outcome.INPUT_UNBUILDABLE,
    Reason.INPUT_TOO_LARGE: Outcome.INPUT_UNBUILDABLE,
}


@transaction.atomic
def fire(trigger: Trigger, event: PlatformEvent) -> None:
    """Once for each event, however often and by however many processes it is routed."""
    firing, is_new = Firing.objects.get_or_create(
        organization_id=trigger.organization_id, trigger=trigger, event_id=event.id
    )
    if not is_new:
        return
    _start(trigger, event, firing)
    firing.save()
    last_run = {"last_run_id": firing.run_id} if firing.run_id else {}
    Trigger.objects.filter(pk=trigger.pk).update(
        last_outcome=firing.outcome, last_outcome_at=firing.created_at, **last_run
    )


def _start(trigger: Trigger, event: PlatformEvent, firing: Firing) -> None:
    author = active_members().filter(user_id=trigger.authored_by_id).first()
    if author is None:
        firing.outcome = Outcome.AUTHOR_UNAUTHORIZED
        firing.message = "Its author has left the organization. An admin must take it over."
        return
    if event.depth > EVENT_DEPTH:
        firing.outcome = Outcome.TOO_DEEP
        firing.message = f"This event ends a chain of {event.depth} runs. The trigger may be feeding itself."
        return

    try:
        is_static = trigger.input_builder == InputBuilder.STATIC
        started = run_manager.start(
            run_manager.StartRunCommand(
                author,
                trigger.target_definition_id,
                trigger.input_config if is_static else resolve(trigger.input_config, facts_of(event)),
                idempotency_key=f"{trigger.id}/{event.id}",
                source=Source.TRIGGER,
                trigger_id=trigger.id,
                scopes=None if trigger.owner else trigger.scopes,
                event_depth=event.depth,
                owner=(JOBS[trigger.owner], trigger.owner_id) if trigger.owner and trigger.owner_id else None,
            )
        )
    except (MissingValue, ValueTooLarge) as error:
        firing.outcome, firing.message = Outcome.INPUT_UNBUILDABLE, str(error)
    except Refusal as refusal:
        firing.outcome, firing.message = _OUTCOMES.get(refusal.reason, Outcome.TARGET_UNAVAILABLE), refusal.message
    else:
        firing.outcome, firing.run_id = started.outcome, started.run.id
        if started.outcome == "started" and started.run.error:
            firing.outcome, firing.message = Outcome.POLICY_DENIED, started.run.error["message"]
