"""Matches the usage log with the answers that the vendors gave."""

from collections import Counter, defaultdict

from agentic.observability.models import Usage
from tests.chaos.cases import cases_by_run
from tests.chaos.ledger import case_of


class Bill:
    def __init__(self, ledger):
        self.missing, self.false, self.spare_estimates = [], [], Counter()
        answers = {request.serial: request for request in ledger.requests if request.answered}
        cases, nameless = cases_by_run(), defaultdict(list)
        for row in Usage.objects.all():
            vendor, case = "model" if ":" in row.model else "search", cases[row.run_id]
            if row.estimated or vendor == "search":
                nameless[vendor, case].append(row)
            elif not (answer := answers.pop(row.input_tokens, None)) or case_of(answer.label) != case:
                self.false.append((case, row))

        # A row without the vendor's count cannot name its answer, so it stands for any of its case.
        for answer in sorted(answers.values(), key=lambda answer: is_beyond_metering(ledger, answer)):
            if rows := nameless[answer.vendor, case_of(answer.label)]:
                rows.pop()
            else:
                self.missing.append(answer)
        for (vendor, case), rows in nameless.items():
            if vendor == "model":
                self.spare_estimates[case] += len(rows)
            else:
                self.false += [(case, row) for row in rows]


def is_beyond_metering(ledger, answer):
    """Whether it died with its worker, and is a search, or else of a run that never asked the model again."""
    if answer.worker not in ledger.killed:
        return False
    later = [request for request in ledger.requests[answer.serial :] if request.label == answer.label]
    if answer.vendor == "search":
        return all(request.worker != answer.worker for request in later)
    return not later and ledger.cases[case_of(answer.label)].ending == "cancelled"
