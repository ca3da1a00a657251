from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self
from uuid import UUID

import orjson

from agentic.accounts.tenancy import current_tenant, find
from agentic.contracts.values import encode
from agentic.db.connection import query
from agentic.db.rows import columns_of, loaded
from agentic.definitions.configs import parse
from agentic.definitions.models import Definition, Kind, State


@dataclass(frozen=True)
class Entry:
    """A definition with one configuration: the published one, or one that is being considered."""

    id: UUID
    kind: str
    name: str
    source: dict[str, Any]
    active: bool = True
    capability_id: str | None = None

    @classmethod
    def published(cls, row: Definition) -> Self:
        return cls(row.id, row.kind, row.name, row.published_config or {}, row.state == State.ACTIVE, row.capability_id)

    @cached_property
    def config(self) -> Any:
        return _parsed(self.kind, encode(self.source))

    @cached_property
    def referenced_ids(self) -> list[UUID]:
        return list(dict.fromkeys(target for _, target, _ in self.config.references()))


@lru_cache(maxsize=256)
def _parsed(kind: str, source: bytes) -> Any:
    return parse(kind, orjson.loads(source))


def find_definition(definition_id: UUID) -> Definition:
    """As `find` would, in a fraction of the time: every start begins with this."""
    rows = query(
        f"""
        SELECT {columns_of(Definition)} FROM definitions
        WHERE id = %(id)s AND organization_id = %(organization)s AND trial_of_id IS NULL
        """,
        {"id": definition_id, "organization": current_tenant()},
    )
    return loaded(Definition, rows[0]) if rows else find(Definition.objects.none(), definition_id)


class Catalog(dict[UUID, Entry]):
    """Some definitions, and every published one of this tenant that they lead to."""

    def __init__(self, *entries: Entry) -> None:
        super().__init__()
        level = list(entries)
        while level:
            self.update((entry.id, entry) for entry in level)
            wanted = {target for entry in level for target in entry.referenced_ids} - self.keys()
            rows = Definition.objects.filter(pk__in=wanted).exclude(state=State.DRAFT) if wanted else ()
            level = [Entry.published(row) for row in rows]

    def reachable_from(self, start: UUID) -> list[Entry]:
        found = {start: self[start]}
        queue = [start]
        for current in queue:
            for target in self[current].referenced_ids:
                if target in self and target not in found:
                    found[target] = self[target]
                    queue.append(target)
        return list(found.values())


def tools_in(tree: Iterable[Entry]) -> list[str]:
    """Every tool that these can call, in the order in which they name them. A skill grants none."""
    return list(dict.fromkeys(name for entry in tree if entry.kind != Kind.SKILL for _, name in entry.config.tools()))
