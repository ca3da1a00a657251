"""Search by the beginnings of words, at one speed for rare and common ones."""

from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from capabilities.crm.matching import P, called
from capabilities.crm.words import WORDS_OF

# Up to this many matches are gathered from the index and sorted. More are dense enough to be met in any order.
_FEW = 1500
_MOST_CHARACTERS = 500
_MOST_WORDS = 12


def containing(rows: QuerySet[P], text: str) -> QuerySet[P]:
    """All of these rows in which each word of the text begins a word."""
    matches = _matches(rows, text)
    some = _some(matches, _FEW + 1)
    return matches if len(some) > _FEW else rows.filter(id__in=some)


def best(rows: QuerySet[P], text: str, limit: int) -> list[P]:
    """A few matches. An exact name comes first."""
    exact = called(rows, [text])[:limit]
    others = rows.filter(id__in=_some(_matches(rows, text), limit)).order_by(rows.model.NAME)
    return list(dict.fromkeys([*exact, *others]))[:limit]


def _matches(rows: QuerySet[P], text: str) -> QuerySet[P]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT tsvector_to_array({WORDS_OF.format('%s')})", [text.replace("\x00", " ")[:_MOST_CHARACTERS]]
        )
        words = [word for word in cursor.fetchone()[0] if word not in ("http", "https", "www")][:_MOST_WORDS]
    if not words:
        return rows.none()
    # One letter begins too many words to tell any apart.
    wanted = " & ".join(f"'{word}'{':*' * (len(word) > 1 or not word.isascii())}" for word in words)
    return rows.filter(RawSQL(f"{rows.model._meta.db_table}.words @@ %s::tsquery", [wanted], BooleanField()))


def _some(matches: QuerySet[Any], limit: int) -> list[UUID]:
    """Told of the limit, the planner would bet on meeting matches early, and read the whole table for a rare word."""
    if matches.query.is_empty():
        return []
    sql, parameters = matches.order_by().values("id").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT {limit}", parameters)
        return [found for (found,) in cursor.fetchall()]
