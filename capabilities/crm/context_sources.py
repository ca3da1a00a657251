"""What a model is told of a record, and which records a request speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from agentic.accounts.tenancy import current_tenant
from agentic.context.sources import ContextItem, ContextRequest, Tier, context_source, ref_resolver
from agentic.contracts.identities import company_domain, normal_email
from agentic.db.connection import query
from capabilities.crm.fields import given
from capabilities.crm.kinds import KINDS, data_of
from capabilities.crm.matching import plain
from capabilities.crm.models import Activity, Party, Record, Signal
from capabilities.crm.selecting import visible
from capabilities.crm.words import PLAIN

MOST_RECORDS = 8
MOST_ENTRIES = 3
LONGEST_NAME = 6
LONGEST_TEXT = 600
_UNSAID = {"id", "kind", "domain", "intel_signal_id", "prospect_id", "workflow_run_id"}
_NAME, _FULL_NAME = PLAIN.format("name"), PLAIN.format("full_name")
# Every turn of chat asks this, and mostly finds nothing. Each list comes as lines, which are quick to send.
_MENTIONED = f"""
    WITH named AS ((
        SELECT 'person' AS kind, id FROM crm_people WHERE organization_id = %(tenant)s AND deleted_at IS NULL AND (
            {_FULL_NAME} = ANY(string_to_array(%(names)s, chr(10)))
            OR email <> '' AND email = ANY(string_to_array(%(emails)s, chr(10)))
        )
    ) UNION ALL (
        SELECT 'company', id FROM crm_companies WHERE organization_id = %(tenant)s AND deleted_at IS NULL AND (
            {_NAME} = ANY(string_to_array(%(names)s, chr(10)))
            OR domain <> '' AND domain = ANY(string_to_array(%(domains)s, chr(10)))
        )
    ))
    SELECT kind, id FROM named UNION ALL
    SELECT 'company', id FROM string_to_table(%(beginnings)s, chr(10)) AS word, LATERAL (
        SELECT id FROM crm_companies WHERE organization_id = %(tenant)s AND deleted_at IS NULL
            AND {_NAME} ~>=~ (word || ' ') AND {_NAME} ~<~ (word || '!')  -- The index's "begins with".
        ORDER BY {_NAME} USING ~<~ LIMIT {MOST_RECORDS}
    ) AS begun WHERE NOT EXISTS (SELECT FROM named)
    LIMIT {MOST_RECORDS}
"""


def _resolve(model: type[Record], user_id: UUID, ids: list[UUID]) -> list[ContextItem]:
    return _items(list(visible(model).filter(id__in=ids)))  # Every member may read the whole CRM.


for _name, _kind in KINDS.items():
    ref_resolver(f"crm.{_name}")(partial(_resolve, _kind.model))


@context_source("crm", "CRM", Tier.APPLICATION)
def mentioned(request: ContextRequest) -> list[ContextItem]:
    """The companies and people that the text names, or whose address or website it holds."""
    words = [word.strip("\"'“”()[]{}<>,;:!?") for word in request.query.split()]
    bare = [re.sub(r"\.$|['\u2019]s$", "", word) for word in words]
    parts, ends = list(map(plain, words)), list(map(plain, bare))
    names = {
        " ".join([*parts[start:end], last])
        for start in range(len(words))
        for end in range(start, min(start + LONGEST_NAME, len(words)))
        for last in (parts[end], ends[end])
    } - {""}
    # People say "Acme" for "Acme Robotics Ltd".
    beginnings = [plain(word) for word in dict.fromkeys(bare) if word[:1].isupper() and len(word) > 2][:8]
    dotted = [word for word in bare if "." in word]
    sought = {
        "names": names,
        "emails": map(normal_email, dotted),
        "domains": map(company_domain, dotted),
        "beginnings": beginnings,
    }
    rows = query(_MENTIONED, {"tenant": current_tenant(), **{key: "\n".join(texts) for key, texts in sought.items()}})
    ids = defaultdict(list)
    for row in rows:
        ids[row["kind"]].append(row["id"])
    return [item for kind in ids for item in _resolve(KINDS[kind].model, request.user_id, ids[kind])]


def _items(records: Sequence[Any]) -> list[ContextItem]:
    latest = _latest([record for record in records if isinstance(record, Party)])
    return [
        ContextItem(
            record.ref,
            "\n".join([*_facts(record), *latest[record.id]]),
            reverse(f"admin:{record.KIND}", args=[record.id]),
        )
        for record in records
    ]


def _facts(record: Record) -> Iterator[str]:
    facts = data_of(record).model_dump(mode="json", exclude=_UNSAID)
    custom = facts.pop("custom", {})
    for name, value in [*given(facts).items(), *list(custom.items())[:20]]:
        yield f"{name}: {', '.join(value) if isinstance(value, list) else value}"[:LONGEST_TEXT]


def _latest(parties: list[Party]) -> defaultdict[UUID, list[str]]:
    lines = defaultdict(list)
    for kind in {party.KIND for party in parties}:
        place = Window(RowNumber(), partition_by=F(kind), order_by="-created_at")
        for model, type_field in ((Signal, "signal_type"), (Activity, "type")):
            entries = visible(model).filter(**{f"{kind}__in": [party.id for party in parties]})
            for entry in entries.annotate(place=place).filter(place__lte=MOST_ENTRIES).order_by("-created_at"):
                day = getattr(entry, "signal_date", None) or entry.created_at.date()
                text = entry.description if model is Signal else f"{entry.title} ({entry.status})"
                line = f"{entry.KIND}, {day}, {getattr(entry, type_field)}: {text}"
                lines[getattr(entry, f"{kind}_id")].append(line[:LONGEST_TEXT])
    return lines
