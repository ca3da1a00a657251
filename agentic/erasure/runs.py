"""A person in the work of runs. A run is never edited and left to go on: it is cancelled, and then cleared."""

from uuid import UUID

import pgtrigger
from django.db.models import QuerySet

from agentic.approvals.models import Approval, Status
from agentic.erasure.rows import mentioning, strike_rows
from agentic.erasure.subjects import Subject
from agentic.events.models import Wait
from agentic.idempotency.models import Claim
from agentic.lifecycle import run_manager
from agentic.observability.models import Span
from agentic.runs.models import LIVE, Run
from agentic.runs.tree import lock_tree
from agentic.runtime.models import SessionTurn
from agentic.runtime.pruning import prune_journals

_RUN_FIELDS = ("input", "result", "error")
_APPROVAL_FIELDS = ("proposed_arguments", "target_summary", "preview", "note", "reason")


def _runs() -> QuerySet[Run]:
    return Run.objects.defer("snapshot", "principal")


def _journals_about(subject: Subject, roots: QuerySet[Run]) -> set[UUID]:
    """Of these roots' journals, those that hold something of the person on which a run could act."""
    among = {"journal_id__in": roots.values("journal_id")}
    places: list[tuple[QuerySet, tuple[str, ...]]] = [
        (_runs(), _RUN_FIELDS),
        (Claim.objects.all(), ("result",)),
        (SessionTurn.objects.all(), ("message",)),
        (Wait.objects.all(), ("correlation",)),
    ]
    found = {row.journal_id for rows, fields in places for row in mentioning(subject, rows.filter(**among), *fields)}
    approvals = Approval.objects.filter(root_run_id__in=roots.values("id"))
    asking = {approval.root_run_id for approval in mentioning(subject, approvals, *_APPROVAL_FIELDS)}
    return found | set(roots.filter(pk__in=asking).values_list("journal_id", flat=True))


def live_runs_about(subject: Subject) -> QuerySet[Run]:
    live = _runs().filter(parent_run_id=None, status__in=LIVE)
    return live.filter(journal_id__in=_journals_about(subject, live)).order_by("id")


def cancel_runs(subject: Subject) -> int:
    """This also withdraws their pending approvals."""
    return sum(map(run_manager.cancel_tree, live_runs_about(subject)))


def erase_from_runs(subject: Subject) -> int:
    """The run and its bill stay. Its journal is pruned, so it can never be retried on what is left."""
    all_roots = _runs().filter(parent_run_id=None)
    theirs = all_roots.filter(journal_id__in=_journals_about(subject, all_roots)).order_by("id")
    for run in theirs:
        lock_tree(run)  # A retry takes the same lock.
    roots = list(theirs.all())
    for run in roots:
        run_manager.cancel_subtree(run)  # One may have started since the others were cancelled.
    root_ids = [run.id for run in roots]
    prune_journals({run.journal_id for run in roots}, root_ids)
    with pgtrigger.ignore("runs.Run:frozen_at_start", "runs.Run:ended_is_final"):
        strike_rows(subject, _runs().filter(root_run_id__in=root_ids), *_RUN_FIELDS)
    with pgtrigger.ignore("approvals.Approval:resolved_is_final", "approvals.Approval:proposal_is_fixed"):
        strike_rows(subject, Approval.objects.exclude(status=Status.PENDING), *_APPROVAL_FIELDS)
    return len(roots)


def erase_from_spans(subject: Subject) -> int:
    """Of other runs, which were only briefed about the person."""
    return strike_rows(subject, Span.objects.all(), "input", "output", "error")
