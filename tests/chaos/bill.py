"""Matches the usage log with the answers that the vendors gave."""

from collections import Counter, defaultdict

from agentic.observability.models import Usage
from agentic.runs.models import Run
from tests.chaos.cases import cases_by_run
from tests.chaos.ledger import case_of


class Bill:
    def __init__(self, ledger):
        self.missing, self.excused, self.false, self.spare_estimates = [], [], [], Counter()
        answers = {request.serial: request for request in ledger.requests if request.answered}
        cases, nameless = cases_by_run(), defaultdict(list)
        for row in Usage.objects.all():
            vendor, case = "model" if ":" in row.model else "search", cases[row.run_id]
            if row.estimated or vendor == "search":
                nameless[vendor, case].append(row)
            elif not (answer := answers.pop(row.input_tokens, None)) or case_of(answer.label) != case:
                self.false.append((case, row))

        # A row without the vendor's count cannot name its answer, so it stands for any of its case.
        excused = _beyond_metering(ledger)
        for answer in sorted(answers.values(), key=lambda answer: answer.serial in excused):
            if rows := nameless[answer.vendor, case_of(answer.label)]:
                rows.pop()
            else:
                (self.excused if answer.serial in excused else self.missing).append(answer)
        for (vendor, case), rows in nameless.items():
            if vendor == "model":
                self.spare_estimates[case] += len(rows)
            else:
                self.false += [(case, row) for row in rows]


def _beyond_metering(ledger):
    """The last that a worker asked under a label before it died, if that was a search, or its run was cancelled."""
    cancelled = {given["label"] for given in Run.objects.filter(status="cancelled").values_list("input", flat=True)}
    last = {(request.worker, request.label): request for request in ledger.requests if request.worker in ledger.killed}
    return {request.serial for request in last.values() if request.vendor == "search" or request.label in cancelled}
