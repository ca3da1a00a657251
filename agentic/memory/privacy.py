"""A model may repeat what it was told, so the words of a run that has met a private memory are its owner's alone."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from agentic.accounts.tenancy import find
from agentic.memory.models import PrivateJournal
from agentic.observability.models import Span
from agentic.observability.spans import WITHHELD
from agentic.runs.models import Run
from agentic.tools.registry import TOOLS

Row = TypeVar("Row")


def keep_private(run_id: UUID) -> None:
    """Call it before the model is told. A turn of the Front Door has no run, and is private as it is."""
    runs = Run.objects.filter(pk=run_id).values("organization_id", "journal_id", "actor_id")
    PrivateJournal.objects.bulk_create([PrivateJournal(**run) for run in runs], ignore_conflicts=True)


def closed_to(user_id: UUID | Subquery, journal: str = "journal_id") -> Exists:
    """For annotating runs as `withheld`."""
    return Exists(PrivateJournal.objects.filter(journal_id=OuterRef(journal)).exclude(actor_id=user_id))


def run_for(user_id: UUID, runs: QuerySet[Run], run_id: UUID) -> Any:
    """One run as this person may read it, and whether it is `withheld`."""
    return withhold(find(runs.annotate(withheld=closed_to(user_id)), run_id))


def withhold(run: Row) -> Row:
    """Blank the loaded words of a row that is annotated as `withheld`. A root's input came before any memory."""
    loaded = vars(run)
    if loaded["withheld"]:
        if loaded.get("result"):
            loaded["result"] = {**loaded["result"], "output": WITHHELD}
        if loaded.get("parent_run_id") and "input" in loaded:
            loaded["input"] = WITHHELD
        _withhold_error(loaded)
    return run


def withhold_span(span: Span) -> Span:
    """A write or a send stays on view, so that no memory hides what a run did."""
    tool = TOOLS.get(span.name) if span.kind == Span.Kind.TOOL else None
    if not tool or tool.effect == "read":
        span.input = span.output = WITHHELD
        _withhold_error(vars(span))
    return span


def _withhold_error(loaded: dict[str, Any]) -> None:
    if loaded.get("error"):
        loaded["error"] = {**loaded["error"], "message": WITHHELD}
