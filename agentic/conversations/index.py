"""CapabilityIndex: a shortlist of what one person may start, for the Front Door to choose from."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import Any
from uuid import UUID

from agentic.accounts.models import Member
from agentic.context.builder import tokens_in
from agentic.contracts.schemas import Schema, properties_of
from agentic.contracts.values import encode
from agentic.db.connection import query
from agentic.definitions.capabilities import contract_issues
from agentic.definitions.catalog import Catalog, Entry, tools_in
from agentic.definitions.declared import OFFERED, TEMPLATES
from agentic.definitions.models import Definition, Kind, State
from agentic.policy.principal import RUN_START, has_right

MOST_DEFINITIONS = 8
DEFINITION_TOKENS = 4000
SUMMARY_LENGTH = 300
NAME_WEIGHT = 3


@dataclass(frozen=True)
class Candidate:
    definition_id: UUID
    capability_id: str | None
    kind: str
    name: str
    summary: str
    input_schema: Schema | None
    output_schema: Schema | None
    # The rights that its whole tree needs.
    scopes: frozenset[str]

    @property
    def target(self) -> str:
        return self.capability_id or str(self.definition_id)

    @cached_property
    def line(self) -> str:
        shown = {name: getattr(self, name) for name in ("target", "name", "kind", "summary", "input_schema")}
        return encode(shown).decode()

    @property
    def weights(self) -> dict[str, int]:
        described = _stems(" ".join([self.summary, *properties_of(self.input_schema)]))
        return dict.fromkeys(described, 1) | dict.fromkeys(_stems(self.name), NAME_WEIGHT)


class Index:
    """What one role may start, newest first."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates = candidates
        self.capabilities = [found for found in candidates if found.capability_id]
        self.definitions = [found for found in candidates if not found.capability_id]
        self._by_stem: dict[str, list[tuple[int, int]]] = {}
        for place, found in enumerate(self.definitions):
            for stem, weight in found.weights.items():
                self._by_stem.setdefault(stem, []).append((place, weight))

    def scores(self, text: str) -> list[float]:
        """One for each definition. A word counts for more the fewer of them have it."""
        scores = [0.0] * len(self.definitions)
        for stem in _stems(text) & self._by_stem.keys():
            rarity = math.log(1 + len(scores) / len(self._by_stem[stem]))
            for place, weight in self._by_stem[stem]:
                scores[place] += rarity * weight
        return scores


def startable(actor: Member) -> list[Candidate]:
    return _index_for(actor).candidates


def shortlist(actor: Member, text: str, recent: Collection[UUID] = ()) -> list[Candidate]:
    """Every capability, then the definitions that were used lately or share the rarest words with the text."""
    index, lately = _index_for(actor), set(recent)
    scored = zip(index.definitions, index.scores(text), strict=True)
    best = nlargest(MOST_DEFINITIONS, scored, key=lambda pair: (pair[0].definition_id in lately, pair[1]))
    chosen, room = list(index.capabilities), DEFINITION_TOKENS
    for place, (found, score) in enumerate(best):
        # One with a huge schema must not make every turn dear, yet has to be within reach.
        if (size := tokens_in(found.line)) <= room or (score and not place):
            chosen.append(found)
            room -= size
    return chosen


def _stems(text: str) -> set[str]:
    """Beginnings of words, so that "invoices" finds "invoicing" in any language that inflects at the end."""
    return {word.removesuffix("s")[:5] for word in re.findall(r"[^\W_]{2,}", text.casefold())}


def _index_for(actor: Member) -> Index:
    """A start checks everything again, so this only has to be fresh enough to choose from."""
    [row] = query(
        """
        SELECT count(*), sum(extract(epoch FROM updated_at)) AS edits FROM definitions
        WHERE organization_id = %(organization)s AND state = 'active' AND trial_of_id IS NULL
        """,
        {"organization": actor.organization_id},
    )
    return _index(actor.organization_id, actor.role, tuple(row.values()))


@lru_cache(maxsize=64)
def _index(organization_id: UUID, role: str, stamp: tuple[Any, ...]) -> Index:
    """`stamp` changes with any active definition, so each process rebuilds this when it has to."""
    rows = list(Definition.objects.filter(state=State.ACTIVE).defer("draft_config").order_by("-published_at"))
    catalog = Catalog(*map(Entry.published, rows))
    inner = {template.installed_id(organization_id) for key, template in TEMPLATES.items() if key not in OFFERED}
    summaries = {template.id: template.summary for template in TEMPLATES.values()}
    candidates = (
        candidate
        for row in rows
        if row.kind != Kind.SKILL and row.id not in inner
        for candidate in _candidate(catalog.reachable_from(row.id), summaries.get(str(row.source_definition_id)))
    )
    return Index([found for found in candidates if all(has_right(role, scope) for scope in found.scopes)])


def _candidate(tree: list[Entry], summary: str | None) -> Iterator[Candidate]:
    own = tree[0]
    if all(entry.active for entry in tree) and not any(contract_issues(own)):
        tools = sorted(tools_in(tree))
        schema = own.config.input_schema
        steps = f"Uses {', '.join([*(entry.name for entry in tree[1:]), *tools]) or 'no tool'}."
        summary = summary or (schema or {}).get("description") or own.source.get("instructions") or steps
        described = own.kind, own.name, summary[:SUMMARY_LENGTH], schema, own.config.output_schema
        yield Candidate(own.id, own.capability_id, *described, frozenset([RUN_START, *tools]))
