"""The promises. Each check holds the ledger against the database, and yields each breach with its case."""

from collections import Counter, defaultdict

from agentic.approvals.models import Approval
from agentic.observability.models import Span, Usage
from agentic.runs.models import ENDED, Run
from capabilities.crm.models import Company
from tests.chaos.cases import GATED
from tests.chaos.ledger import case_of


def _cases_by_run():
    return {run_id: case_of(given["label"]) for run_id, given in Run.objects.values_list("id", "input")}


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
    cases = _cases_by_run()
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


def unbilled(ledger):
    """The answers that no usage row stands for, and the rows that claim an answer which was never given."""
    cases = _cases_by_run()
    answers = {request.serial: request for request in ledger.requests if request.answered}
    uncounted, phantoms = Counter(), []
    for row in Usage.objects.all():
        vendor, case = "model" if ":" in row.model else "search", cases[row.run_id]
        if row.estimated or vendor == "search":
            uncounted[vendor, case] += 1
        elif not (answer := answers.pop(row.input_tokens, None)) or case_of(answer.label) != case:
            phantoms.append((case, row))
    # Rows without the vendor's count cannot name their answers, so they are counted case by case.
    open_answers, dying = defaultdict(list), dying_requests(ledger)
    for answer in sorted(answers.values(), key=lambda answer: answer.serial in dying):
        open_answers[answer.vendor, case_of(answer.label)].append(answer)
    return [answer for key, rest in open_answers.items() for answer in rest[uncounted[key] :]], phantoms


def dying_requests(ledger):
    """The last that a worker asked for each agent or search before SIGKILL. It may have seen no answer to those."""
    return set({(r.worker, r.label): r.serial for r in ledger.requests if r.worker in ledger.killed}.values())


def unmetered_answers(ledger):
    answers, phantoms = unbilled(ledger)
    excused = dying_requests(ledger)
    for answer in answers:
        if answer.serial not in excused:
            yield case_of(answer.label), f"{answer} is on no bill"
    for case, row in phantoms:
        yield case, f"run {row.run_id} is billed for answer {row.input_tokens} wrongly, or twice"


def open_spans(ledger):
    cases = _cases_by_run()
    for span in Span.objects.filter(status="running") | Span.objects.filter(ended_at=None):
        yield cases.get(span.run_id), f"the {span.kind} span {span.name!r} of run {span.run_id} is open"


CHECKS = (lost_runs, repeated_effects, unapproved_effects, unmetered_answers, open_spans)
