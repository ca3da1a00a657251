"""The whole trial: rounds of runs with a fault in each, then the checks, and then their controls."""

import time
from collections import Counter
from random import Random

from django.conf import settings

from agentic.accounts.tenancy import all_tenants
from agentic.runs.models import Run
from tests.chaos import checks
from tests.chaos.bill import Bill
from tests.chaos.cases import plan
from tests.chaos.controls import CONTROLS, sabotage
from tests.chaos.faults import FAULTS, Deployment
from tests.chaos.ledger import Ledger
from tests.chaos.people import People

RUNS_PER_FAULT = 40
DRAIN_SECONDS = 30
# With no run ending for this long, the rest count as lost. A wake-up's longest backoff is two minutes.
PATIENCE_SECONDS = 150


def conduct(folder, runs, seed):
    """Prints its findings, and returns whether all is well."""
    ledger, began = Ledger(seed), time.monotonic()
    with Deployment(folder, ledger, seed) as deployment:
        deployment.start()
        with People(ledger) as people:
            is_whole = _storm(deployment, people, list(plan(runs, seed)), Random(seed))
            sabotage(people)
        deployment.stop_workers()
        print(f"\n{runs} runs on the {settings.ENGINE} engine, seed {seed}, {time.monotonic() - began:.0f} s")
        with all_tenants():
            _describe(ledger)
            return all([is_whole, _drained(ledger), *(_holds(check, ledger) for check in checks.CHECKS)])


def _holds(check, ledger):
    found = list(check(ledger))
    breaches = [text for case, text in found if case not in CONTROLS]
    control = "caught" if len(found) > len(breaches) else "MISSED"
    print(f"{check.__name__.replace('_', ' ')}: {len(breaches)} (control {control})", *breaches[:10], sep="\n    ")
    return control == "caught" and not breaches


def _drained(ledger):
    slow = [
        f"{worker} ended with status {status}, {seconds:.0f} s after SIGTERM"
        for worker, status, seconds in ledger.drains
        if status != 0 or seconds > DRAIN_SECONDS
    ]
    print(f"failed drains: {len(slow)}", *slow, sep="\n    ")
    return not slow


def _storm(deployment, people, cases, dice):
    """Whether all the cases were begun, and came to an end."""
    rounds = max(1, len(cases) // (RUNS_PER_FAULT * len(FAULTS)))
    faults = [*FAULTS, *(fault for _ in range(rounds - 1) for fault in dice.sample(FAULTS, len(FAULTS)))]
    for number, fault in enumerate(faults):
        people.take_on(cases[number :: len(faults)])
        print(f"Fault {number + 1} of {len(faults)}: {fault}, with {people.unfinished()} runs open", flush=True)
        deployment.strike(fault)
        if not _settles(people, RUNS_PER_FAULT):
            deployment.calm()
            return False
    deployment.calm()
    return _settles(people, 0)


def _settles(people, most):
    fewest, since = people.unfinished(), time.monotonic()
    while (left := people.unfinished()) > most and time.monotonic() < since + PATIENCE_SECONDS:
        if left < fewest:
            fewest, since = left, time.monotonic()
        time.sleep(0.1)
    if left > most:
        print(f"STALLED: none of {left} runs has ended for {PATIENCE_SECONDS} s", flush=True)
    return left <= most


def _describe(ledger):
    cases, effects = ledger.cases.values(), checks.effects(ledger)
    bill = Bill(ledger)
    lost = Counter(answer.vendor for answer in bill.excused)
    figures = {
        **dict(sorted(ledger.faults.items())),
        "runs, with children and retries": Run.objects.count(),
        "runs cancelled": sum(case.ending == "cancelled" for case in cases),
        "runs retried": sum(len(case.retried) for case in cases),
        "runs retried after six interruptions": sum("crashed" in case.retried.values() for case in cases),
        "effects": effects.total(),
        "effects repeated on a person's word": sum(effects[label] > 1 for label in ledger.sent_again),
        "approvals given": len(ledger.consents),
        "interrupted calls put to a person": len(ledger.questions),
        "paid answers": sum(request.answered for request in ledger.requests),
        "unbilled: searches that died with their worker": lost["search"],
        "unbilled: model requests that died with their worker, in runs that went no further": lost["model"],
        "estimates for requests that were not answered": bill.spare_estimates.total(),
        "longest drain, seconds": round(max(seconds for *_, seconds in ledger.drains), 1),
    }
    print(*(f"{value:>8} {name}" for name, value in figures.items()), sep="\n")
