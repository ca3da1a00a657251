"""One execution of a tool's handler, and what is written before and after it."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, Thread

from django.conf import settings
from django.db import OperationalError, connection, transaction
from psycopg.errors import QueryCanceled

from agentic.accounts.tenancy import tenant
from agentic.contracts.outcomes import Blocked, ExecutionOutcome, Failed, Succeeded, WaitingOn
from agentic.contracts.redaction import redact
from agentic.contracts.refusals import Refusal
from agentic.contracts.values import clean
from agentic.db.connection import query, release_connection
from agentic.idempotency.models import State
from agentic.observability.spans import SpanRecord
from agentic.runs.backoff import MOST_ATTEMPTS, retry_time
from agentic.runs.lease import LeaseLost
from agentic.runtime.checkpoint import JournalMoved
from agentic.runtime.segment import Segment
from agentic.runtime.tools.calls import ValidCall
from agentic.runtime.tools.unknown_outcomes import ask_whether_it_happened, drop_question, settle_if_found
from agentic.tools.spec import ToolDeferred, ToolError, ToolInterrupted, ToolUnavailable

logger = logging.getLogger(__name__)

DEFERRED = "deferred"


@dataclass
class Attempt:
    segment: Segment
    call: ValidCall
    span: SpanRecord
    number: int
    _has_claimed: bool = False
    _is_over: bool = False
    _claiming: Lock = field(default_factory=Lock)

    @property
    def _tries(self) -> int:
        """Attempts in this round, or zero if this is its last. A retried run begins another round."""
        return self.number % MOST_ATTEMPTS

    def make(self, obstacle: Callable[[], ExecutionOutcome | None]) -> ExecutionOutcome:
        """Execute the call, unless `obstacle` gives another outcome for it."""
        if not self.call.spec.local:
            return obstacle() or self._outside()
        # The check, the effect, its claim and its span are one transaction.
        try:
            with transaction.atomic():
                return obstacle() or self._record(self._execute_locally(), commit=True)
        except ToolError as error:
            return self._record(error)

    def _execute_locally(self) -> Succeeded:
        if (seconds := self.call.spec.timeout_seconds) != settings.STATEMENT_SECONDS:
            query("SELECT set_config('statement_timeout', %(timeout)s, true)", {"timeout": f"{seconds}s"})
        deadline = time.monotonic() + seconds
        try:
            result = self.call.execute()
        except ToolError:
            raise
        except Refusal as refusal:
            raise ToolError(refusal.message, str(refusal.reason)) from None
        except OperationalError as error:
            if _is_outage(error):
                raise  # The segment is run again.
            raise self._timed_out() from None
        except Exception as error:
            raise self._crashed(error) from None
        if time.monotonic() > deadline:
            raise self._timed_out()
        if connection.needs_rollback:
            raise ToolError(f"{self.call.spec.name} swallowed a database error, so its work was undone.")
        return result

    def _outside(self) -> ExecutionOutcome:
        """The claim commits first. If no receipt follows it, the next segment knows to have doubts."""
        segment, call = self.segment, self.call
        has_effect = call.spec.effect != "read"
        if has_effect and not call.spec.claims_late:
            self._write_claim()
        release_connection()
        running = _in_thread(partial(call.execute, claim=self._claim_late))
        in_time = bool(wait([running], call.spec.timeout_seconds).done)
        with self._claiming:
            self._is_over = True
        if in_time and isinstance(fenced := running.exception(), LeaseLost | JournalMoved):
            raise fenced
        if in_time and (receipt := _receipt(running)):
            return self._record_receipt(receipt) if self._has_claimed else self._record(receipt)

        error = self._crashed(running.exception()) if in_time else self._timed_out()
        if not has_effect and not (in_time and _is_outage(running.exception())):
            return self._record(error)
        if not self._has_claimed or (call.spec.repeatable and self._tries):
            return self._record(ToolUnavailable(str(error)))
        try:
            segment.record(self.span.finish(Failed(error.code, str(error))))
            claim = segment.claims[call.step]
            found = settle_if_found(segment, claim, call)
            return found or ask_whether_it_happened(segment, claim, call.proposal, str(error))
        finally:
            if not in_time:
                running.add_done_callback(self._record_late)

    def _write_claim(self) -> None:
        self.segment.record(self.span, claim=self.segment.claim(self.call.step, State.CLAIMED, self.number))
        self._has_claimed = True

    @contextmanager
    def _claim_late(self) -> Iterator[None]:
        """On the tool's thread. The run is locked last, as it is after a local tool."""
        with self._claiming, transaction.atomic():
            if self._is_over:  # It has been recorded as having had no effect, so it must have none.
                raise self._timed_out()
            yield
            self._write_claim()
        release_connection()

    def _defer(self, deferral: ToolDeferred, *, receipt: bool) -> Blocked:
        """The claim names no time, so that any wake-up has the tool look again."""
        waiting = {"waiting_for": "time", "reason": clean(str(deferral)), "until": deferral.until.isoformat()}
        claim = self.segment.claim(self.call.step, State.DEFERRED, self.number - (not self._has_claimed))
        self.segment.record(self.span.finish(Succeeded(waiting), DEFERRED), claim=claim, receipt=receipt)
        return Blocked(WaitingOn.DELAY, deferral.until)

    def _record(
        self, result: Succeeded | ToolError, *, receipt: bool = False, commit: bool = False
    ) -> ExecutionOutcome:
        if isinstance(result, ToolDeferred):
            return self._defer(result, receipt=receipt)
        segment, step = self.segment, self.call.step
        outcome = result if isinstance(result, Succeeded) else Failed(result.code, redact(clean(str(result))))
        self.span.finish(outcome)
        if isinstance(result, ToolUnavailable) and self._tries:
            again = retry_time(self._tries, result.retry_after)
            segment.record(self.span, claim=segment.claim(step, State.DEFERRED, self.number, again), receipt=receipt)
            return Blocked(WaitingOn.DELAY, again)
        segment.record(self.span, claim=segment.claim(step, outcome, self.number), receipt=receipt, commit=commit)
        return outcome

    def _record_receipt(self, result: Succeeded | ToolError) -> ExecutionOutcome:
        try:
            return self._record(result, receipt=True)
        except LeaseLost:
            drop_question(self.call, self.number)
            raise

    def _record_late(self, running: Future[Succeeded]) -> None:
        """A call that answers after its timeout spares a person the question."""
        if receipt := _receipt(running):
            with tenant(self.call.run.organization_id), suppress(LeaseLost, JournalMoved):
                self._record_receipt(receipt)
                drop_question(self.call, self.number)

    def _timed_out(self) -> ToolError:
        spec = self.call.spec
        return ToolError(f"{spec.name} did not answer within {spec.timeout_seconds:g} seconds.", "tool_timeout")

    def _crashed(self, error: BaseException | None) -> ToolError:
        if isinstance(error, ToolInterrupted):
            return ToolError(str(error))
        # Only the type goes on to the model: an unplanned message may hold anything.
        logger.error("%s failed in run %s", self.call.spec.name, self.call.run.id, exc_info=error)
        return ToolError(f"{self.call.spec.name} failed unexpectedly ({type(error).__name__}).")


def _is_outage(error: BaseException | None) -> bool:
    """The database failed, and the tool did not."""
    return isinstance(error, OperationalError) and not isinstance(error.__cause__, QueryCanceled)


def _receipt(finished: Future[Succeeded]) -> Succeeded | ToolError | None:
    """What the tool says has happened, or has not. None if it broke off without saying."""
    error = finished.exception()
    if error is None:
        return finished.result()
    return error if isinstance(error, ToolError) else None


def _in_thread(execute: Callable[[], Succeeded]) -> Future[Succeeded]:
    """A thread of its own, since one that hangs cannot be stopped and must not use up a pool."""
    future = Future[Succeeded]()

    def work() -> None:
        try:
            future.set_result(execute())
        except BaseException as error:
            future.set_exception(error)
        finally:
            release_connection()

    Thread(target=copy_context().run, args=[work], name="tool", daemon=True).start()
    return future
