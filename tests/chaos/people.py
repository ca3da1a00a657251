"""Those who start runs, decide, pay, cancel and retry. They use the functions behind the API, and try again."""

import time
from collections import deque
from contextlib import suppress
from threading import Event, Thread

from django.db import InterfaceError, OperationalError, connection

from agentic.accounts.tenancy import tenant
from agentic.approvals.decisions import decide, with_status
from agentic.approvals.editing import edit_proposal
from agentic.connections.connecting import connect
from agentic.contracts.refusals import Refusal
from agentic.lifecycle import run_manager
from agentic.policy.limits import set_daily_cap
from agentic.runs.models import ENDED, Run
from agentic.triggers.router import publish_for_caller
from tests.chaos.cases import publish
from tests.chaos.ledger import Entry, case_of
from tests.support import factories as make

ROUND_SECONDS = 0.2
EDITED = "As edited."


class Office:
    """One organization."""

    def __init__(self, ledger):
        self._ledger = ledger
        self.admin = make.organization()
        with tenant(self.admin.organization_id):
            set_daily_cap(self.admin, None)
            connect(self.admin, "exa", {"api_key": "a key for the scripted vendor"})
        self._definitions = publish(self.admin)
        self.to_start, self.open = deque(), {}

    def work(self):
        with tenant(self.admin.organization_id):
            if self.to_start:
                self._start(self.to_start[0])
                self.to_start.popleft()
            for approval in with_status("pending").order_by("created_at"):
                self._answer(approval)
            for case in self.open.values():
                self._follow(case)
            for run in Run.objects.filter(pk__in=list(self.open), status__in=ENDED).only("status", "error"):
                self._close(self.open[run.id], run.error["code"] if run.error else run.status)

    def _start(self, case):
        definition = self._definitions[case.shape]
        run = make.start(self.admin, definition, {"label": str(case.number)}, key=str(case.number))
        case.run_id, case.started_at = run.id, time.monotonic()
        self.open[run.id] = case

    def _follow(self, case):
        age = time.monotonic() - case.started_at
        if case.shape == "order" and not case.paid and age > case.number % 3:  # Some come before their wait opens.
            publish_for_caller(self.admin, "order.paid", {"label": str(case.number)}, str(case.number))
            case.paid = True
        if case.cancel_after is not None and age > case.cancel_after:
            run_manager.cancel(self.admin, case.run_id)

    def _close(self, case, ending):
        run_id = case.run_id
        # After six interruptions at one step a run fails as `crashed`, in plain sight. Its owner retries it.
        if ending == "crashed" or (case.is_refused and ending in ("model_error", "tool_error")):
            case.retried[run_id] = ending
        if run_id in case.retried:
            case.run_id = run_manager.retry(self.admin, run_id).run.id
            self.open[case.run_id] = case
        else:
            case.ending = ending
        del self.open[run_id]

    def _answer(self, approval):
        shown = approval.proposed_arguments
        label = shown.get("label") or shown.get("subject") or shown["summary"]
        field = next(name for name in ("text", "body", "preview") if name in shown)
        verdict = self._ledger.cases[case_of(label)].verdict
        # Each yes is written down first, since an outage can hide whether it was stored.
        if approval.raised_by == "outcome_unknown":
            happened = self._ledger.has_effect(label)
            self._ledger.questions[approval.id] = (label, happened)
            decide(self.admin, approval.id, approve=True, answer="happened" if happened else "send_again")
        elif verdict == "reject":
            decide(self.admin, approval.id, approve=False)
        elif verdict == "edit" and approval.raised_by == "action" and shown[field] != EDITED:
            with suppress(Refusal):  # It has just been withdrawn.
                edit_proposal(self.admin, approval.id, {**shown, field: EDITED})
        else:
            self._ledger.consents.append(Entry(label, shown[field]))
            decide(self.admin, approval.id, approve=True)


class People:
    """Two offices at work on a thread, for as long as the block lasts."""

    def __init__(self, ledger):
        self._ledger, self._done = ledger, Event()
        self.offices = [Office(ledger), Office(ledger)]
        self._thread = Thread(target=self._work)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()

    def take_on(self, cases):
        for case in cases:
            self._ledger.cases[case.number] = case
            self.offices[case.number % 2].to_start.append(case)

    def unfinished(self):
        assert self._thread.is_alive(), "A call that people made has failed. See above."
        return sum(not case.ending for case in self._ledger.cases.values())

    def _work(self):
        while not self._done.wait(0.02 if any(office.to_start for office in self.offices) else ROUND_SECONDS):
            try:
                for office in self.offices:
                    office.work()
            except (OperationalError, InterfaceError) as error:
                # Only an outage may fail a person's request. A deadlock, say, is a fault of ours.
                if (getattr(error.__cause__, "sqlstate", None) or "57P")[:3] not in ("57P", "080"):
                    raise
            finally:
                connection.close()
