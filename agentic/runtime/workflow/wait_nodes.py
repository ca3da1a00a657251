from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from agentic.contracts.limits import RUN_RESULT_BYTES
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded, WaitingOn
from agentic.contracts.payloads import fit
from agentic.definitions.nodes import WaitNode
from agentic.definitions.workflow.timing import wake_time
from agentic.events.matching import correlation_fault
from agentic.events.models import Wait
from agentic.events.waits import give_up_wait, look_for_event, open_wait
from agentic.idempotency.models import State
from agentic.runtime.workflow.steps import NodeFailure, Steps


def step_wait(steps: Steps, node: WaitNode) -> ExecutionOutcome:
    return _for_event(steps, node, node.event_type) if node.event_type else _for_time(steps, node)


def _deadline(steps: Steps, node: WaitNode) -> datetime | None:
    claim = steps.segment.claims.get(node.id)
    return claim.not_before if claim and claim.state == State.DEFERRED else None


def _for_time(steps: Steps, node: WaitNode) -> ExecutionOutcome:
    if (until := _deadline(steps, node)) is None:
        steps.segment.check()
        field = "delay_seconds" if node.until is None else "until"
        try:
            until = wake_time(field, steps.fill(getattr(node, field)), timezone.now())
        except ValueError as error:
            raise NodeFailure("invalid_value", str(error)) from None
        steps.begin(node, {"until": until}, until)
    if until > timezone.now():
        return Blocked(WaitingOn.DELAY, until)
    return steps.finish(node, Succeeded({"timed_out": False, "event": None}))


def _for_event(steps: Steps, node: WaitNode, event_type: str) -> ExecutionOutcome:
    segment, run = steps.segment, steps.segment.run
    until = _deadline(steps, node)
    wait = until and Wait.objects.filter(journal_id=run.journal_id, path=run.path, step=node.id).first()
    if not (wait and until):
        segment.check()
        if fault := correlation_fault(correlation := steps.fill(node.correlation)):
            raise NodeFailure("missing_value", fault)
        until = timezone.now() + timedelta(seconds=node.timeout_seconds)
        with transaction.atomic():
            steps.begin(node, {"event_type": event_type, "correlation": correlation, "until": until}, until)
            wait = open_wait(run, node.id, event_type, correlation, until)

    is_over = until <= timezone.now()  # Read before the look, so that a timeout has always looked once more.
    while not (event := look_for_event(wait)):
        if not is_over:
            return Blocked(WaitingOn.EVENT, until)
        with transaction.atomic():
            segment.record()  # The fence: it locks the run, which an arriving event must also do.
            if give_up_wait(wait):
                message = f"No {event_type} came in time, and this wait is set to stop the run when its time runs out."
                return steps.finish(node, Failed("wait_timed_out", message, {"timed_out": True, "event": None}))
    return steps.finish(node, Succeeded({"timed_out": False, "event": fit(event.data, RUN_RESULT_BYTES)[0]}))
