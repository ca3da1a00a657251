"""Where a batch's rows come from. A product declares its own sources in its `jobs` module."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from agentic.accounts.tenancy import find
from agentic.contracts.refusals import Refusal
from agentic.tables.models import Upload
from agentic.tables.reading import Row, Table


@dataclass(frozen=True)
class RowSource:
    # Gives the name and the table that an id stands for.
    read: Callable[[UUID], tuple[str, Table]]
    # Gives the ids and names for a page to offer.
    offer: Callable[[], Mapping[UUID, str]]


def _uploaded(upload_id: UUID) -> tuple[str, Table]:
    upload = find(Upload.objects, upload_id)
    rows: Iterable[tuple] = upload.rows.values_list("line", "cells", "fault").iterator(500)
    return upload.name, Table(upload.columns, map(Row._make, rows), upload.notes)


SOURCES: dict[str, RowSource] = {"upload": RowSource(_uploaded, dict)}


def read_source(kind: str, source_id: UUID) -> tuple[str, Table]:
    if kind not in SOURCES:
        raise Refusal.at("source.kind", f"Choose one of {', '.join(SOURCES)}.")
    return SOURCES[kind].read(source_id)
