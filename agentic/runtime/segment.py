"""One stretch of a run's execution, from taking the lease to ending or parking."""

import time
from collections.abc import Collection
from datetime import datetime
from threading import Event
from typing import Any

from django.db import DatabaseError
from django.db.models import Q

from agentic.approvals.models import Approval, Status
from agentic.approvals.requests import expire
from agentic.approvals.steps import asked_about, question_prefix
from agentic.contracts.outcomes import Failed, Succeeded
from agentic.definitions.snapshot import Snapshot
from agentic.idempotency.models import OUTCOME_UNKNOWN, Claim, State
from agentic.observability.models import Span
from agentic.observability.spans import SpanRecord
from agentic.policy.decisions import lost_right, over_budget
from agentic.policy.live import LiveState, read_live
from agentic.policy.principal import RUN_START, Principal
from agentic.runs.lease import LeaseLost
from agentic.runs.models import Run
from agentic.runtime import checkpoint

HEARTBEAT_SECONDS = 0.5


class Halt(Exception):
    """The whole run fails, whatever the step that met this would do with an error of its own."""

    def __init__(self, failure: Failed) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Draining(Exception):
    """The worker is stopping. The run goes back to the queue, and loses nothing."""


class Segment:
    def __init__(self, run: Run, stopping: Event) -> None:
        self.run = run
        self.snapshot = Snapshot.load(run.snapshot)
        self.config = self.snapshot.own.config
        self.principal = Principal.from_json(run.principal)
        self.span = SpanRecord(Span.Kind.SEGMENT, f"segment {run.segment}", run.id)
        self.claims: dict[str, Claim] = {}
        self._approvals: dict[str, Approval] = {}
        self._stopping = stopping
        self._clock_zero = time.monotonic() - run.active_seconds
        self._stored_setbacks, self._beat_at = (run.crashes, run.retries), time.monotonic()

    @property
    def has_past(self) -> bool:
        """Whether an earlier segment, or the run that this one retries, may have left rows to read."""
        return self.run.segment > 1 or self.run.journal_id != self.run.root_run_id or not self.run.admitted

    @property
    def active_seconds(self) -> float:
        return time.monotonic() - self._clock_zero

    @property
    def seconds_left(self) -> float:
        return float(self.config.limits.max_seconds - self.active_seconds)

    def load_journal(self, busy_steps: Collection[str] = ()) -> None:
        """Read the claims and approvals, except those of steps that a thread of this segment is working on."""
        claims = Claim.objects.filter(journal_id=self.run.journal_id, path=self.run.path)
        self.claims.update({claim.step: claim for claim in claims if claim.step not in busy_steps})
        approvals = Approval.objects.filter(run=self.run).order_by("created_at")
        self._approvals.update({row.step: row for row in approvals if asked_about(row.step) not in busy_steps})

    def begun_steps(self) -> set[str]:
        return {asked_about(step) for step in (*self.claims, *self._approvals)}

    def inherited_failure(self, step: str) -> Failed | None:
        """How a step failed in the run that this one retries."""
        claim = self.claims.get(step)
        outcome = claim.outcome if claim and claim.run_id != self.run.id else None
        return outcome if isinstance(outcome, Failed) else None

    def reopen(self, step: str) -> None:
        """Let a failed step be tried again. One that may have taken effect goes back to being in doubt."""
        claim = self.claims[step]
        in_doubt = claim.result is not None and claim.result["code"] == OUTCOME_UNKNOWN
        claim.state, claim.result = State.UNKNOWN if in_doubt else State.FAILED, None

    def approval(self, step: str) -> Approval | None:
        """The latest approval of a step."""
        approval = self._approvals.get(step)
        if approval and approval.status == Status.PENDING and approval.current_status == Status.EXPIRED:
            expire(approval)
        return approval

    def last_shown(self, step: str) -> Approval | None:
        """What a person last saw of a step that has begun. It may be in the run that this one retries."""
        if (own := self.approval(step)) or not (claim := self.claims.get(step)):
            return own
        asked = Approval.objects.filter(Q(step=step) | Q(step__startswith=question_prefix(step)), run_id=claim.run_id)
        return asked.order_by("created_at").last()

    def steps_in_doubt(self) -> set[str]:
        return {step for step, claim in self.claims.copy().items() if claim.may_have_happened}

    def remember(self, approval: Approval) -> None:
        self._approvals[approval.step] = approval

    def check(self, action: str | None = None, *, spends: bool = False, model: str = "") -> LiveState:
        """The read before a step. It returns only if the run may go on at all."""
        if self._stopping.is_set():
            raise Draining
        if self.seconds_left <= 0:
            limit = self.config.limits.max_seconds
            raise Halt(Failed("time_limit_exceeded", f"The run has worked for its limit of {limit:g} seconds."))
        live = read_live(self.principal, self.run, action=action, spends=spends, model=model)
        if not live.leased:
            raise LeaseLost
        failure = lost_right(self.principal, live, RUN_START) or (spends and over_budget(live, self.snapshot.ceilings))
        if failure:
            raise Halt(failure)
        return live

    def record(self, *spans: SpanRecord, **rows: Any) -> None:
        """The write after a step. See `checkpoint.write`."""
        claim, before = rows.get("claim"), (self.run.crashes, self.run.retries)
        if rows.get("turn") or (claim and claim.outcome):
            self.run.crashes = self.run.retries = 0
        setbacks, now = (self.run.crashes, self.run.retries), time.monotonic()
        beats = setbacks != self._stored_setbacks or now > self._beat_at + HEARTBEAT_SECONDS
        try:
            checkpoint.write(self.run, spans, beats=beats, **rows)
        except DatabaseError:
            self.run.crashes, self.run.retries = before  # Or a step that can never be stored would be tried for ever.
            raise
        if beats:
            self._stored_setbacks, self._beat_at = setbacks, now
        if claim:
            self.claims[claim.step] = claim

    def claim(
        self,
        step: str,
        state: State | Succeeded | Failed,
        attempt: int | None = None,
        not_before: datetime | None = None,
    ) -> Claim:
        """A claim for `record` to write: in an unfinished state, or finished with an outcome."""
        result = None
        if attempt is None:
            attempt = self.claims[step].attempt if step in self.claims else 1
        if not isinstance(state, State):
            state, result = State.DONE if isinstance(state, Succeeded) else State.FAILED, dict(vars(state))
        return Claim(
            organization_id=self.run.organization_id,
            journal_id=self.run.journal_id,
            path=self.run.path,
            step=step,
            run_id=self.run.id,
            state=state,
            attempt=attempt,
            not_before=not_before,
            result=result,
        )

    def child_span(self, kind: Span.Kind, name: str, span_input: Any = None, **attributes: Any) -> SpanRecord:
        return SpanRecord(kind, name, self.span.id, span_input, attributes=attributes)
