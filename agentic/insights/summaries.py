"""Tallies are stored for the settled past, and read live for the last few minutes. Together they are exact."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import Max, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from agentic.accounts.editing import take_turns_at
from agentic.accounts.models import Organization
from agentic.accounts.tenancy import current_tenant, tenant
from agentic.insights.models import DaySummary
from agentic.insights.settling import settled_until
from agentic.insights.tallies import Cell, Tally, read_cells

DAYS_KEPT = 90


def last_days(count: int) -> list[date]:
    """UTC days, oldest first and ending with today."""
    today = timezone.now().date()
    return [today - timedelta(days=ago) for ago in reversed(range(count))]


def cells_since(first: date) -> list[Cell]:
    """Up to this moment. A day and definition can have two cells: a stored one and a live one."""
    # As text, because orjson reads long lists of numbers several times faster than the driver does.
    summaries = DaySummary.objects.filter(day__gte=first).values_list("day", "until", Cast("tallies", TextField()))
    stored = [
        Cell(day, UUID(definition_id), Tally(**tally))
        for day, _, tallies in summaries
        for definition_id, tally in orjson.loads(tallies).items()
    ]
    return stored + read_cells(max((until for _, until, _ in summaries), default=midnight(first)))


def summarize_organizations() -> None:
    until = settled_until()
    for organization_id in Organization.objects.values_list("id", flat=True):
        with tenant(organization_id):
            summarize(until)


@transaction.atomic
def summarize(until: datetime) -> None:
    """Work the current tenant's unfinished days out afresh."""
    organization_id, oldest = current_tenant(), last_days(DAYS_KEPT)[0]
    take_turns_at("summary")
    DaySummary.objects.filter(day__lt=oldest).delete()
    reached = DaySummary.objects.aggregate(reached=Max("until", default=midnight(oldest)))["reached"]
    if until <= reached:
        return
    # The last day is stored even if it is empty, since it says where live reading begins.
    days: dict[date, dict[str, Any]] = defaultdict(dict, {until.date(): {}})
    for cell in read_cells(midnight(reached.date()), until):
        days[cell.day][str(cell.definition_id)] = vars(cell.tally)
    DaySummary.objects.bulk_create(
        [DaySummary(organization_id=organization_id, day=day, until=until, tallies=days[day]) for day in days],
        update_conflicts=True,
        unique_fields=["organization", "day"],
        update_fields=["until", "tallies"],
    )


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
