"""The promises. Each check holds the ledger against the database, and yields each breach with its case."""

from collections import Counter

from agentic.approvals.models import Approval
from agentic.observability.models import Span
from agentic.runs.models import ENDED, Run
from capabilities.crm.models import Company
from tests.chaos.bill import Bill
from tests.chaos.cases import GATED, cases_by_run
from tests.chaos.ledger import case_of


def effects(ledger):
    """How often each has happened. A local write is its own record."""
    return Counter([*(entry.label for entry in ledger.effects), *Company.objects.values_list("name", flat=True)])


def lost_runs(ledger):
    happened, ended = effects(ledger), set(Run.objects.filter(status__in=ENDED).values_list("id", flat=True))
    for case in ledger.cases.values():
        if case.run_id not in ended or case.ending not in case.endings:
            yield case.number, f"{case} should have ended as {' or '.join(case.endings)}"
        elif case.ending != "cancelled" and (missing := case.effects - happened.keys()):
            yield case.number, f"{case} lacks {sorted(missing)}"
    cases = cases_by_run()
    for run in Run.objects.exclude(status__in=ENDED):
        yield cases[run.id], f"run {run.id} is still {run.status}"
    for approval in Approval.objects.filter(status="pending"):
        yield cases[approval.run_id], f"run {approval.run_id} still asks about {approval.target_summary}"


def repeated_effects(ledger):
    """Only a person who finds no trace of an interrupted call, and says to send it again, allows one more."""
    allowed = ledger.sent_again
    for label, times in effects(ledger).items():
        if times > 1 + allowed[label]:
            yield case_of(label), f"{label} happened {times} times"


def unapproved_effects(ledger):
    agreed_at = {(yes.label, yes.text): yes.at for yes in reversed(ledger.consents)}
    for entry in ledger.effects:
        if entry.label.endswith(GATED) and agreed_at.get((entry.label, entry.text), entry.at) >= entry.at:
            yield case_of(entry.label), f"{entry.label} went out as {entry.text!r} before anyone agreed to that"


def unmetered_answers(ledger):
    for answer in Bill(ledger).missing:
        yield case_of(answer.label), f"{answer} is on no bill"


def false_charges(ledger):
    """A worker may die just before it asks, so each interruption allows one estimate too many."""
    bill, cases = Bill(ledger), cases_by_run()
    for case, row in bill.false:
        yield case, f"run {row.run_id} is billed for {row.model} answer {row.input_tokens} wrongly, or twice"
    interrupted = Span.objects.filter(kind="segment", status="error").values_list("run_id", "error")
    allowed = Counter(cases.get(run_id) for run_id, error in interrupted if error["code"] == "interrupted")
    for case, count in (bill.spare_estimates - allowed).items():
        yield case, f"case {case} has {count} estimates that stand for nothing"


def open_spans(ledger):
    cases = cases_by_run()
    for span in Span.objects.filter(status="running") | Span.objects.filter(ended_at=None):
        yield cases.get(span.run_id), f"the {span.kind} span {span.name!r} of run {span.run_id} is open"


CHECKS = (lost_runs, repeated_effects, unapproved_effects, unmetered_answers, false_charges, open_spans)
