"""Pages by position, for the lists that the CLI reads that way. Any other list takes a cursor: see `paging`."""

from typing import Any, Generic

from django.db.models import QuerySet
from pydantic import Field

from agentic.api.shapes import Input, Item, Shape


class OffsetQuery(Input):
    limit: int = Field(50, ge=1, le=100)
    offset: int = Field(0, ge=0, le=10_000_000)


class Position(Shape):
    total: int
    limit: int
    offset: int
    has_more: bool


class OffsetPage(Position, Generic[Item]):
    data: list[Item]


def offset_page(query: OffsetQuery, rows: QuerySet, total: int | None = None) -> dict[str, Any]:
    """`rows` must be in an order that has no ties. They are counted, unless their `total` is known."""
    total, end = rows.count() if total is None else total, query.offset + query.limit
    position = {"total": total, "limit": query.limit, "offset": query.offset, "has_more": end < total}
    return {"data": list(rows[query.offset : end]) if query.offset < total else [], **position}
