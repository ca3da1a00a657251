"""What is new to a saved search: the prospects and signals that none of its earlier runs returned."""

from collections.abc import Collection, Mapping
from uuid import UUID

from django.conf import settings
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from agentic.accounts.members import active_members
from agentic.accounts.notices import notify
from agentic.jobs.registry import job
from agentic.runs.models import Run, Source, Status
from capabilities.signals.models import Prospect, ReviewState, SavedSearch, Sighting
from capabilities.signals.selecting import in_brief

NEW, NEW_SIGNALS = "new", "new_signals"


def publish(search: SavedSearch, run_id: UUID, returned: Mapping[Prospect, Collection[UUID]]) -> None:
    """Compare a run's prospects and their signals with what this search, which is locked, has seen before.

    Runs that overlap share one diff. The later would otherwise find nothing new, and hide what the other found.
    """
    sightings = Sighting.objects.filter(saved_search=search)
    sightings.filter(last_seen_at__gte=Run.objects.filter(pk=run_id).values("created_at")).update(run_id=run_id)
    earlier = {row.prospect_id: row for row in sightings.filter(prospect__in=returned)}
    for prospect, signal_ids in returned.items():
        place = {"organization_id": search.organization_id, "saved_search": search, "prospect": prospect}
        seen = earlier.get(prospect.id) or Sighting(**place, signal_ids=[])
        unseen = [signal_id for signal_id in signal_ids if signal_id not in seen.signal_ids]
        if not (seen.run_id == run_id and seen.change_kinds):
            seen.change_kinds = [NEW] if prospect.id not in earlier else [NEW_SIGNALS] if unseen else []
        seen.signal_ids, seen.run_id, seen.last_seen_at = [*seen.signal_ids, *unseen], run_id, timezone.now()
        seen.save()
    SavedSearch.objects.filter(pk=search.pk).update(published_run_id=run_id)


def changes(search: SavedSearch, most_parts: int = 1) -> QuerySet[Sighting]:
    """Those of its last run that wrote prospects."""
    latest = Sighting.objects.filter(saved_search=search, run_id__in=filter(None, [search.published_run_id]))
    return latest.exclude(change_kinds=[]).prefetch_related(
        Prefetch("prospect", in_brief(Prospect.objects.all(), most_parts))
    )


@job("signals.tell_of_news")
def tell_of_news(search_id: UUID) -> None:
    """Nobody watches a scheduled run, so the person for whom it acted gets a mail if it found something."""
    search = SavedSearch.objects.filter(pk=search_id).first()
    runs = Run.objects.filter(owner_id=search_id, parent_run_id=None, source=Source.TRIGGER, status=Status.SUCCEEDED)
    run = runs.only("actor_id", "result").order_by("-created_at").first()
    if not (search and run) or search.told_run_id == run.id:
        return
    SavedSearch.objects.filter(pk=search_id).update(told_run_id=run.id)
    if count := changes(search).exclude(prospect__review_state=ReviewState.DISMISSED).count():
        reader = active_members().filter(user_id=run.actor_id).values_list("user__email", flat=True)
        summary = run.result["output"].get("summary", "") if run.result else ""
        body = f"{summary}\n\n{settings.PUBLIC_URL}{search.get_absolute_url()}\n"
        notify(list(reader), f"{count} new or changed in your search “{search.name}”", body)
