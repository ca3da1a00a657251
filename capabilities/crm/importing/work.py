"""The worker's part. An organization's imports take turns, so that two of them never add the same record."""

import time
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from agentic.accounts.members import acting_member
from agentic.db.bulk import store_rows
from agentic.db.connection import query
from agentic.db.fields import new_id
from agentic.jobs.registry import job
from agentic.tables.models import Upload
from agentic.tables.reading import Row
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.event_types import IMPORT_FINISHED
from capabilities.crm.importing.slices import Slice
from capabilities.crm.models import Import, ImportProblem, Party
from capabilities.crm.writing import add_to_list

SOURCE = "import"
CELLS_AT_ONCE = 25_000
ROWS_AT_ONCE = 1000
ANNOUNCED_AT_ONCE = 100
SECONDS_AT_ONCE = 5


def _next() -> Import | None:
    return Import.objects.filter(status=Import.Status.RUNNING).order_by("created_at").first()


@transaction.atomic
def _give_up(organization_id: UUID) -> None:
    if stuck := _next():
        end(stuck, Import.Status.FAILED, "Something went wrong in the worker. Its log says what.")
        import_rows.enqueue(organization_id)


@job("crm.import", on_give_up=_give_up)
def import_rows(organization_id: UUID) -> datetime | None:
    until = time.monotonic() + SECONDS_AT_ONCE
    while running := _next():
        if time.monotonic() > until:
            return timezone.now()
        size = ANNOUNCED_AT_ONCE if running.announce else min(ROWS_AT_ONCE, CELLS_AT_ONCE // len(running.mapping))
        try:
            _advance(running.id, size)
        except IntegrityError:
            # Someone has just added one of these records, or rows hand an address from one record to another.
            for _ in range(size):
                _advance(running.id, 1)
    return None


@transaction.atomic
def _advance(import_id: UUID, size: int) -> None:
    """A slice's records and the import's position commit together, so no row is taken twice."""
    running = Import.objects.select_for_update(no_key=True).get(id=import_id)
    if running.status != Import.Status.RUNNING:
        return
    member, upload = acting_member(running.actor_id), Upload.objects.filter(id=running.upload_id).first()
    if not member or not upload:
        why = "Whoever began it may no longer change the CRM." if upload else "The uploaded file has expired."
        end(running, Import.Status.FAILED, why)
    elif rows := upload.rows.filter(line__gt=running.last_line).values_list(*Row._fields)[:size]:
        _take(Author.of(member, SOURCE), running, [Row(*row) for row in rows])
    else:
        end(running, Import.Status.FINISHED)


def _take(author: Author, running: Import, rows: Sequence[Row]) -> None:
    part = Slice(author, running, rows)
    part.store()
    problems = []
    for outcome in part.outcomes:
        vars(running)[outcome.result] += 1
        if outcome.message:
            where = {"id": new_id(), "organization_id": running.organization_id, "of_id": running.id}
            problems.append(
                {**where, **outcome.row._asdict(), "rejected": not outcome.record, "message": outcome.message}
            )
    store_rows(ImportProblem, problems)
    running.last_line = rows[-1].line
    running.save()

    members = [outcome.record for outcome in part.outcomes if outcome.record]
    if running.announce:
        for record, changed in part.touched.items():
            records.announce(author, record, changed)
    if running.list and running.announce:
        add_to_list(author, running.list, members)
    elif running.list:
        _add_quietly(running, members)


def _add_quietly(running: Import, members: Sequence[Party]) -> None:
    query(
        f"""
        INSERT INTO crm_list_members (organization_id, list_id, {running.kind}_id)
        SELECT %(organization)s, %(list)s, unnest(%(ids)s::uuid[]) ON CONFLICT DO NOTHING RETURNING id
        """,
        {"organization": running.organization_id, "list": running.list_id, "ids": [member.id for member in members]},
    )


def end(running: Import, status: Import.Status, error: str = "") -> None:
    running.status, running.error = status, error
    running.save(update_fields=["status", "error"])
    counts = {name: getattr(running, name) for name in ("created", "updated", "unchanged", "failed")}
    about = {"id": str(running.id), "kind": running.kind, "list_id": running.list_id and str(running.list_id)}
    if status == Import.Status.FINISHED:
        Author(running.organization_id, SOURCE).announce(IMPORT_FINISHED, {**about, **counts})
