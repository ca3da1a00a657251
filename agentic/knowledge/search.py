"""Hybrid search. A passage's score is the mean of how near its meaning is and how many of the words it has."""

import logging
from dataclasses import dataclass
from itertools import combinations
from operator import mul
from statistics import fmean
from typing import Any
from uuid import UUID

from agentic.accounts.tenancy import current_tenant
from agentic.contracts.values import clean, encode
from agentic.db.connection import query
from agentic.db.rows import joined_columns, loaded_part
from agentic.knowledge.embedders import embed
from agentic.knowledge.indexing import models_in_use
from agentic.knowledge.models import LANGUAGE, Document, Passage
from agentic.knowledge.vector_indexes import nearest
from agentic.knowledge.vectors import CannotEmbed

logger = logging.getLogger(__name__)

QUERY_LENGTH = 1000
MOST_RESULTS = 20
MOST_WORDS = 16
# A word in this many passages is common, and they are not counted further.
COMMON = 100
# The index reads every entry of a word to find even a few. A word that is on this many pages of a small sample of
# the table is all but surely common, and is not looked up.
PAGES_IF_COMMON, SAMPLE_BYTES = 4, 1024 * 1024
# A passage is relevant if it reaches either of these, and this share of the best passage's score.
NEAR_ENOUGH, WORDS_ENOUGH, SHARE_OF_BEST = 0.25, 0.6, 0.4
# One model rates unrelated texts 0 and another 0.7. These show where a model's scale starts.
UNRELATED = [
    "Knead the dough until it is smooth, then leave it to rise.",
    "The comet will next pass the sun in about seventy years.",
    "Who scored the winning goal in extra time?",
    "Tenants must give two months of notice in writing.",
    "Restart the router if the light keeps blinking.",
    "Her second symphony opens with a lone oboe.",
    "Take one tablet after meals for five days.",
    "Is the mountain pass open to lorries in winter?",
]
_baselines: dict[str, float] = {}

# A word weighs more the fewer passages have it, so one that none has counts against them all.
_BY_WORDS = f"""
    WITH terms AS MATERIALIZED (
        SELECT ('''' || replace(replace(lexeme, '\\', '\\\\'), '''', '''''') || '''')::tsquery AS term
        FROM unnest(to_tsvector('{LANGUAGE}', %(text)s)) ORDER BY positions[1] LIMIT {MOST_WORDS}
    ), sample AS MATERIALIZED (
        SELECT words, (ctid::text::point)[0] AS page FROM knowledge_passages
        TABLESAMPLE SYSTEM (least(0.5, 100.0 * {SAMPLE_BYTES} / (pg_relation_size('knowledge_passages') + 1)))
        REPEATABLE (0) WHERE organization_id = %(tenant)s
    ), found AS MATERIALIZED (
        SELECT term, CASE WHEN (SELECT count(DISTINCT page) FROM sample WHERE words @@ term) < {PAGES_IF_COMMON}
        THEN ARRAY(
            SELECT id FROM knowledge_passages WHERE organization_id = %(tenant)s AND words @@ term LIMIT {COMMON}
        ) END AS ids FROM terms
    ), weighed AS MATERIALIZED (
        SELECT term, ln(1 + 2.0 * {COMMON} / (COALESCE(cardinality(ids), {COMMON}) + 1))::float AS weight FROM found
    ), rare AS (
        SELECT unnest(ids) AS id FROM found WHERE cardinality(ids) < {COMMON}
    ), candidates AS (
        SELECT id FROM rare UNION SELECT unnest(%(near)s::uuid[]) UNION (
            SELECT id FROM knowledge_passages WHERE organization_id = %(tenant)s AND NOT EXISTS (SELECT FROM rare)
                AND words @@ (SELECT string_agg(term::text, '&')::tsquery FROM terms) LIMIT {COMMON}
        )
    )
    SELECT *, COALESCE((SELECT sum(weight) FILTER (WHERE words @@ term) / sum(weight) FROM weighed), 0) AS share
    FROM knowledge_passages WHERE id = ANY(ARRAY(SELECT id FROM candidates))
    ORDER BY id = ANY(%(near)s::uuid[]) DESC, share DESC, id LIMIT cardinality(%(near)s::uuid[]) + {MOST_RESULTS}
"""
# Nearness runs from 0 for an unrelated text to 1 for the same, on any model.
_RATED = f"""
    WITH asked AS MATERIALIZED (
        SELECT * FROM json_to_recordset(%(asked)s) AS asked(model text, vector halfvec, baseline float)
    )
    SELECT {joined_columns(Passage, "words", "embedding")}, {joined_columns(Document)}, share, COALESCE((
        SELECT (-(embedding <#> vector) - baseline) / (1 - baseline) FROM asked
        WHERE asked.model = knowledge_passages.model AND vector_dims(vector) = vector_dims(embedding)
    ), 0) AS nearness
    FROM ({_BY_WORDS}) AS knowledge_passages JOIN knowledge_documents ON knowledge_documents.id = document_id
"""


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    # Why some passages could be matched by their words alone.
    warning: str | None = None


def search(text: str, limit: int, *, bill_to: UUID) -> Results:
    """The tenant's relevant passages, best first. While it moves between two models, each is asked about its own."""
    text = clean(text).strip()[:QUERY_LENGTH]
    if not text or not Document.objects.filter(passages__gt=0).exists():
        return Results([])
    near: list[UUID] = []
    asked, warning = [], None
    for model in models_in_use():
        try:
            baseline, [vector] = _baseline(model, bill_to), embed(model, [text], bill_to=bill_to, is_query=True)
        except CannotEmbed as fault:
            logger.warning("Searching by words alone: %s", fault)
            warning = f"Passages were matched by their words alone. {fault}"
            continue
        near += nearest(model, vector, MOST_RESULTS)
        asked.append({"model": model, "vector": vector, "baseline": baseline})
    rows = query(_RATED, {"tenant": current_tenant(), "text": text, "near": near, "asked": encode(asked).decode()})
    hits = [_hit(row) for row in rows if row["nearness"] >= NEAR_ENOUGH or row["share"] >= WORDS_ENOUGH]
    hits.sort(key=lambda hit: (-hit.score, hit.passage.id))
    return Results([hit for hit in hits[:limit] if hit.score >= hits[0].score * SHARE_OF_BEST], warning)


def _hit(row: dict[str, Any]) -> Hit:
    passage = loaded_part(Passage, row)
    passage.document = loaded_part(Document, row)
    return Hit(passage, (max(row["nearness"], 0) + row["share"]) / 2)


def _baseline(model: str, bill_to: UUID) -> float:
    if model not in _baselines:
        pairs = combinations(embed(model, UNRELATED, bill_to=bill_to), 2)
        _baselines[model] = min(fmean(sum(map(mul, *pair)) for pair in pairs), 0.99)
    return _baselines[model]
