"""What a run freezes at its start, so that no later edit or release changes work in flight."""

from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Self
from uuid import UUID

import orjson
from django.conf import settings
from pydantic import BaseModel

from agentic.contracts.limits import SNAPSHOT_BYTES
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import encode
from agentic.definitions.catalog import Catalog, Entry, tools_in
from agentic.definitions.configs import AgentConfig, parse
from agentic.definitions.declared import CAPABILITIES
from agentic.definitions.models import Kind
from agentic.tools.registry import TOOLS
from agentic.tools.spec import ToolContract


class FrozenDefinition(BaseModel):
    kind: str
    name: str
    source: dict[str, Any]
    system_prompt: str | None = None
    capability_id: str | None = None
    contract_version: int | None = None

    @cached_property
    def config(self) -> Any:
        return parse(self.kind, self.source)


class Snapshot(BaseModel):
    # Definition ids from the tree's root down to this run, and the cost ceiling of each of those runs by path.
    lineage: list[str]
    ceilings: dict[str, float]
    definitions: dict[str, FrozenDefinition]
    tools: dict[str, ToolContract]

    @property
    def own(self) -> FrozenDefinition:
        return self.definitions[self.lineage[-1]]

    @staticmethod
    def load(stored: dict[str, Any]) -> "Snapshot":
        """Runs of one definition share the result, so it must not be changed."""
        return _loaded(encode(stored))

    @classmethod
    def freeze(cls, catalog: Catalog, root_id: UUID) -> Self:
        entries = catalog.reachable_from(root_id)
        # A skill's text is frozen inside its agent's prompt.
        runnable = [entry for entry in entries if entry.kind != Kind.SKILL]
        names = tools_in(entries)
        faults = [f"the tool {name} is not installed" for name in names if name not in TOOLS] + [
            f"a definition that “{entry.name}” refers to is not active"
            for entry in entries
            if not all(target in catalog and catalog[target].active for target in entry.referenced_ids)
        ]
        if faults:
            raise Refusal(Reason.NOT_RUNNABLE, f"This cannot run, because {faults[0]}.")

        snapshot = cls(
            lineage=[str(root_id)],
            ceilings={"": catalog[root_id].config.limits.max_cost_cents},
            definitions={str(entry.id): _frozen(entry, catalog) for entry in runnable},
            tools={name: TOOLS[name].contract for name in names},
        )
        if (size := len(snapshot.model_dump_json().encode())) > SNAPSHOT_BYTES:
            raise Refusal(
                Reason.SNAPSHOT_TOO_LARGE,
                f"With all that it refers to, this is {size:,} bytes, and the limit is {SNAPSHOT_BYTES:,}. "
                "Shorten its instructions or use fewer skills.",
            )
        return snapshot

    def spending_at_most(self, cents: Decimal | None) -> Self:
        if cents is None:
            return self
        return self.model_copy(update={"ceilings": {"": min(float(cents), self.own.config.limits.max_cost_cents)}})

    def for_child(self, definition_id: UUID, path: str) -> Self:
        """The part of this snapshot that a child run needs."""
        wanted = [str(definition_id)]
        for current in wanted:
            targets = {str(target) for _, target, _ in self.definitions[current].config.references()}
            wanted += sorted((targets & self.definitions.keys()).difference(wanted))
        definitions = {key: self.definitions[key] for key in wanted}
        return type(self)(
            lineage=[*self.lineage, wanted[0]],
            ceilings={**self.ceilings, path: definitions[wanted[0]].config.limits.max_cost_cents},
            definitions=definitions,
            tools={name: self.tools[name] for frozen in definitions.values() for _, name in frozen.config.tools()},
        )


@lru_cache(maxsize=256)
def _loaded(stored: bytes) -> Snapshot:
    return Snapshot.model_validate(orjson.loads(stored))


def _frozen(entry: Entry, catalog: Catalog) -> FrozenDefinition:
    """Defaults are written out, so that a new default does not reach a run that has begun."""
    source = {**entry.source, "limits": entry.config.limits.model_dump()}
    if entry.kind != Kind.AGENT:
        capability = CAPABILITIES.get(entry.capability_id or "")
        serves = {"capability_id": capability.id, "contract_version": capability.contract_version} if capability else {}
        return FrozenDefinition.model_validate({"kind": entry.kind, "name": entry.name, "source": source, **serves})
    if not (model := entry.config.model or settings.MODEL):
        raise Refusal(Reason.NOT_RUNNABLE, f"“{entry.name}” names no model, and AGENCYCORE_MODEL is not set.")
    if entry.config.context:
        source["context"] = entry.config.context.model_dump()
    prompt = system_prompt(entry.config, catalog)
    return FrozenDefinition(kind=entry.kind, name=entry.name, source={**source, "model": model}, system_prompt=prompt)


def system_prompt(agent: AgentConfig, catalog: Catalog) -> str:
    sections = [agent.instructions]
    for skill in (catalog[skill_id] for skill_id in dict.fromkeys(agent.skill_ids)):
        sections += [f"# Skill: {skill.name}", skill.config.description, skill.config.instructions]
    if agent.output_schema:
        sections += [
            "# Final answer",
            "Your final answer must be one JSON object, with no other text, that this JSON Schema accepts:",
            encode(agent.output_schema).decode(),
        ]
    return "\n\n".join(filter(None, sections))
