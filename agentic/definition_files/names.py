"""Definitions' ids into names, and back."""

from collections import defaultdict
from difflib import get_close_matches
from typing import Any
from uuid import UUID

from agentic.accounts.tenancy import current_tenant
from agentic.contracts.refusals import Refusal, dotted
from agentic.definition_files.entries import comparable
from agentic.definitions.declared import TEMPLATES
from agentic.definitions.installing import installed
from agentic.definitions.models import Definition
from agentic.definitions.workflow.rewriting import rewrite_children, with_key

# An installed template goes by its key, which is the same in every organization and survives a renaming.
BUILT_IN = "builtin:"


class Names:
    """The current tenant's definitions."""

    def __init__(self) -> None:
        self._built_in = {str(template.installed_id(current_tenant())): key for key, template in TEMPLATES.items()}
        self.rows: dict[str, Definition] = {}
        self._named: dict[str, list[Definition]] = defaultdict(list)
        for row in Definition.objects.order_by("name"):
            self.add(row)

    def add(self, row: Definition) -> Definition:
        self.rows[str(row.id)] = row
        self._named[comparable(self.name_of(row.id))].append(row)
        return row

    def name_of(self, definition_id: UUID | str) -> str:
        key = self._built_in.get(str(definition_id))
        return BUILT_IN + key if key else self.rows[str(definition_id)].name

    def find(self, name: str, at: str = "name") -> Definition | None:
        """An archived one counts only if no other has the name."""
        name = comparable(name)
        if not self._named[name] and name.startswith(BUILT_IN) and name.removeprefix(BUILT_IN) in TEMPLATES:
            self.add(installed(TEMPLATES[name.removeprefix(BUILT_IN)]))
        found = [row for row in self._named[name] if not row.archived_at] or self._named[name]
        if len(found) > 1:
            raise Refusal.at(at, f"{len(found)} definitions are called “{name}”. Rename one.", "ambiguous_name")
        return found[0] if found else None

    def id_of(self, name: Any, at: str) -> UUID:
        if isinstance(name, str) and (row := self.find(name, at)):
            return row.id
        close = get_close_matches(str(name)[:200], [known for known, rows in self._named.items() if rows], n=1)
        hint = f" Did you mean “{close[0]}”?" if close else ""
        raise Refusal.at(at, f"No definition is called “{str(name)[:200]}”.{hint}", "unknown_reference")

    def with_names(self, config: dict[str, Any]) -> dict[str, Any]:
        """An id that a draft holds of no definition stays as it is."""

        def named(node: dict[str, Any], at: str) -> dict[str, Any]:
            if (target := str(node.get("definition_id"))) not in self.rows:
                return node
            return with_key(node, "definition_id", "definition", self.name_of(target))

        if isinstance(skills := config.get("skill_ids"), list) and all(str(key) in self.rows for key in skills):
            config = with_key(config, "skill_ids", "skills", [self.name_of(key) for key in skills])
        return rewrite_children(config, named)

    def with_ids(self, config: dict[str, Any]) -> dict[str, Any]:
        def identified(node: dict[str, Any], at: str) -> dict[str, Any]:
            if "definition" not in node:
                return node
            target = self.id_of(node["definition"], dotted(at, "definition"))
            return with_key(node, "definition", "definition_id", str(target))

        if isinstance(skills := config.get("skills", ()), list):
            ids = [str(self.id_of(name, f"skills.{index}")) for index, name in enumerate(skills)]
            config = with_key(config, "skills", "skill_ids", ids)
        elif "skills" in config:
            raise Refusal.at("skills", "Write a list of names, such as [House style].")
        return rewrite_children(config, identified)
