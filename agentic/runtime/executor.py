"""RunExecutor: turns a wake-up into one segment, and the segment's outcome into the run's next status."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Lock
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.tenancy import tenant
from agentic.contracts.log_context import logging_for
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed
from agentic.db.connection import release_connection
from agentic.definitions.models import Kind
from agentic.engine.port import Wakeup
from agentic.lifecycle import run_manager
from agentic.lifecycle.admission import ADMISSION_STEP, admission_proposal
from agentic.observability import live
from agentic.observability.models import Span
from agentic.observability.spans import SpanRecord, close_spans
from agentic.runs import lease
from agentic.runs.backoff import MOST_ATTEMPTS, retry_time
from agentic.runs.lease import LeaseLost
from agentic.runs.models import Run, Status
from agentic.runs.tree import lock_tree, node_span_id, reflect_descendants
from agentic.runtime import gate
from agentic.runtime.agent.executor import execute_agent
from agentic.runtime.checkpoint import JournalMoved
from agentic.runtime.segment import Draining, Halt, Segment
from agentic.runtime.workflow.executor import execute_workflow

logger = logging.getLogger(__name__)

EXECUTORS: dict[str, Callable[[Segment], ExecutionOutcome]] = {
    Kind.AGENT: execute_agent,
    Kind.WORKFLOW: execute_workflow,
}

INTERRUPTED = Failed("interrupted", "The worker stopped before this ended.")
# A run that has been in this many crashes may be their cause.
SUSPECT_CRASHES = 2


class RunExecutor:
    def __init__(self, stopping: Event) -> None:
        self._stopping = stopping
        self._segments: set[Segment] = set()
        self._suspect = Lock()

    @property
    def segments(self) -> set[Segment]:
        return self._segments.copy()

    def handle(self, wakeup: Wakeup) -> None:
        try:
            with tenant(wakeup.organization_id), suppress(LeaseLost):
                if not self._stopping.is_set() and (run := lease.take(wakeup)):
                    with logging_for(run_id=run.id, root_run_id=run.root_run_id, organization_id=run.organization_id):
                        self._serve(run)
        finally:
            release_connection()

    def _serve(self, run: Run) -> None:
        if run.crashes >= MOST_ATTEMPTS:
            message = f"The run was interrupted {run.crashes} times without progress. See the worker's log."
            run_manager.end(run, Failed("crashed", message))
        elif run.crashes < SUSPECT_CRASHES:
            self._run_segment(run)
        elif self._suspect.acquire(blocking=False):
            # One suspect at a time, so that the guilty one does not use up the others' attempts.
            try:
                self._run_segment(run)
            finally:
                self._suspect.release()
        else:
            lease.give_up(run, Status.QUEUED, None, retry_time(SUSPECT_CRASHES))

    def _run_segment(self, run: Run) -> None:
        try:
            outcome = self._execute(Segment(run, self._stopping))
            if isinstance(outcome, Blocked):
                _leave(run, Status.WAITING if outcome.on else Status.RUNNING, outcome)
            else:
                run_manager.end(run, outcome)
            logger.info("Segment %d of %s ended: %s", run.segment, run.definition_name, type(outcome).__name__)
        except LeaseLost:
            raise
        except (Draining, JournalMoved):
            _leave(run, Status.QUEUED, Blocked(None, timezone.now()))
        except Exception:
            logger.exception("Segment %d of run %s crashed", run.segment, run.id)
            release_connection()  # It may be the connection that broke.
            run.crashes += 1
            _leave(run, Status.QUEUED, Blocked(None, retry_time(run.crashes)), INTERRUPTED)

    def _execute(self, segment: Segment) -> ExecutionOutcome:
        self._segments.add(segment)
        try:
            _open(segment)
            outcome = _admission(segment) or EXECUTORS[segment.run.kind](segment)
        except Halt as halt:
            outcome = halt.failure
        finally:
            self._segments.discard(segment)
            segment.run.active_seconds = segment.active_seconds
        segment.run.crashes = 0
        return outcome


def _open(segment: Segment) -> None:
    run = segment.run
    if run.crashes:
        close_spans(run.root_run_id, [run.id], INTERRUPTED, run_too=False)
    above = run.parent_run_id and node_span_id(run.parent_run_id, run.node_id)
    # Every segment writes the run's span, since the first one may have died before it could.
    whole = SpanRecord(Span.Kind.RUN, run.definition_name, above, run.input, id=run.id)
    whole.started_at = run.started_at or whole.started_at
    segment.record(whole, segment.span)
    _announce(run, {run.id: (Status.RUNNING, None)})
    if run.parent_run_id and (run.segment > 1 or not run.admitted):
        with transaction.atomic():
            lock_tree(run)
            _announce(run, reflect_descendants(run))
    if segment.has_past:
        segment.load_journal()


def _admission(segment: Segment) -> ExecutionOutcome | None:
    if segment.run.admitted:
        return None
    proposal = admission_proposal(segment.run)
    span = segment.child_span(Span.Kind.NODE, proposal.action)
    if stop := gate.clear(segment, ADMISSION_STEP, proposal, span, spends=True):
        return stop
    lease.mark_admitted(segment.run)
    return None


@transaction.atomic
def _leave(run: Run, status: Status, blocked: Blocked, error: Failed | None = None) -> None:
    in_a_tree = run.parent_run_id or run.kind == Kind.WORKFLOW
    if in_a_tree:
        lock_tree(run)
    lease.give_up(run, status, blocked.on, blocked.until)
    close_spans(run.root_run_id, [run.id], error, run_too=False)
    _announce(run, {run.id: (status, blocked.on), **(reflect_descendants(run) if in_a_tree else {})})


def _announce(run: Run, changes: Mapping[UUID, tuple[str, str | None]]) -> None:
    for run_id, (status, waiting_on) in changes.items():
        live.publish("status", run.root_run_id, run_id, status=status, waiting_on=waiting_on)
