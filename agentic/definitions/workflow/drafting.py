"""Edits to a workflow's draft, which may be unfinished. Each leaves the rest of the JSON as it is."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from agentic.contracts.bindings import repoint
from agentic.contracts.conditions import condition_issues, leaves
from agentic.contracts.refusals import Issue, Reason, Refusal, issues_of
from agentic.definitions import nodes
from agentic.definitions.configs import WorkflowConfig

Raw = dict[str, Any]

NODE_CLASSES: dict[str, Any] = {
    "sequence": nodes.SequenceNode,
    "parallel": nodes.ParallelNode,
    "agent": nodes.ChildNode,
    "subworkflow": nodes.ChildNode,
    "tool": nodes.ToolNode,
    "approval": nodes.ApprovalNode,
    "wait": nodes.WaitNode,
    "branch": nodes.BranchNode,
}
# What a workflow may lack while it is being built, as pydantic reports it.
_GAPS = {("too_short", "steps"), ("missing", "then")}


class Draft:
    """A copy of a configuration. All but `faults` need one that has no faults.

    A slot is where a node can go: a place in `steps`, an empty `then` or `default`, or `<a node's place>.after`.
    """

    def __init__(self, config: Raw) -> None:
        self.config = deepcopy(config)
        self.config.setdefault("root", {"type": "sequence", "id": "main", "steps": []})

    def faults(self) -> list[Issue]:
        """What keeps it from being a tree of distinct nodes, finished or not."""
        try:
            WorkflowConfig.model_validate(self.config)
        except ValidationError as error:
            found = zip(error.errors(), issues_of(error), strict=True)
            if faults := [issue for item, issue in found if (item["type"], item["loc"][-1]) not in _GAPS]:
                return faults
        return list(self._tree_faults())

    def _tree_faults(self) -> Iterator[Issue]:
        taken = set()
        for at, node in self.nodes().items():
            if node["id"] in taken:
                yield Issue("duplicate_id", f"{at}.id", "Another step has this name. Choose another.")
            taken.add(node["id"])
            for index, case in enumerate(node.get("cases", ())):
                if case["when"]:
                    yield from condition_issues(case["when"], f"{at}.cases.{index}.when", lambda leaf, at: iter(()))

    def sketch(self) -> WorkflowConfig:
        """As typed nodes, with no check that it is finished."""
        return WorkflowConfig.model_construct(**{**self.config, "root": _sketch(self.config["root"])})

    def nodes(self) -> dict[str, Raw]:
        """By their places, in the order in which they are written."""
        return {placed.at: self.get(placed.at) for placed in self.sketch().nodes}

    def place_of(self, node_id: str) -> str | None:
        return next((at for at, node in self.nodes().items() if node["id"] == node_id), None)

    def free_id(self, wanted: str) -> str:
        taken = {node["id"] for node in self.nodes().values()}
        return next(name for n in count(1) if (name := wanted if n == 1 else f"{wanted}_{n}") not in taken)

    def slots(self) -> dict[str, str]:
        """Each slot, in words."""
        slots = {}
        for at, node in self.nodes().items():
            name = node["id"]
            if node["type"] == "sequence":
                slots[f"{at}.steps.0"] = f"At the start of {name}"
            if "steps" in node:
                where = "At the end of" if node["type"] == "sequence" else "Beside the other steps of"
                slots[f"{at}.steps.{len(node['steps'])}"] = f"{where} {name}"
            for index, case in enumerate(node.get("cases", ())):
                if "then" not in case:
                    slots[f"{at}.cases.{index}.then"] = f"In case {index + 1} of {name}"
            if node["type"] == "branch" and not node.get("default"):
                slots[f"{at}.default"] = f"In “Otherwise” of {name}"
            if at != "root" or node["type"] != "sequence":
                slots[f"{at}.after"] = f"After {name}"
        return slots

    def insert(self, slot: str, node: Raw) -> None:
        if slot not in self.slots():
            raise Refusal(Reason.INVALID_INPUT, "That place is not in the workflow any more. Choose another.")
        at = slot.removesuffix(".after")
        holder, key = self._holder(at)
        if at == slot and isinstance(holder, list):
            holder.insert(key, node)
        elif at == slot:
            holder[key] = node
        elif isinstance(holder, list) and self.get(at.rsplit(".", 2)[0])["type"] == "sequence":
            holder.insert(key + 1, node)
        else:
            self.nest(at, "sequence", unlike=node["id"])["steps"].append(node)

    def nest(self, at: str, container: str, unlike: str = "") -> Raw:
        """Put a node inside a new sequence, parallel or branch, which takes its place."""
        holder, key = self._holder(at)
        inside = {"cases": [{"when": {}, "then": holder[key]}]} if container == "branch" else {"steps": [holder[key]]}
        name = self.free_id(container)
        around = {"type": container, "id": name if name != unlike else self.free_id("group"), **inside}
        holder[key] = around
        return around

    def remove(self, at: str) -> None:
        holder, key = self._holder(at)
        del holder[key]

    def move(self, at: str, slot: str) -> None:
        if slot.startswith(f"{at}."):
            raise Refusal(Reason.INVALID_INPUT, "A step cannot move into itself.")
        node = self.get(at)
        self.insert(slot, dict(node))
        self.remove(next(now for now, other in self.nodes().items() if other is node))

    def can_shift(self, at: str, by: int) -> bool:
        holder, key = self._holder(at)
        return isinstance(holder, list) and 0 <= key + by < len(holder)

    def shift(self, at: str, by: int) -> None:
        if self.can_shift(at, by):
            holder, key = self._holder(at)
            holder.insert(key + by, holder.pop(key))

    def repoint(self, old_id: str, new_id: str) -> None:
        """Make whatever reads one node read it under its new id."""

        def change(path: str) -> str:
            parts = path.split(".")
            return ".".join(["steps", new_id, *parts[2:]]) if parts[:2] == ["steps", old_id] else path

        for placed in self.sketch().nodes:
            node = self.get(placed.at)
            node.update({name: repoint(node[name], change) for name in placed.node.templates() if name in node})
            for case in node.get("cases", ()):
                for leaf in leaves(case["when"]):
                    leaf["path"] = change(leaf["path"])
        if "output" in self.config:
            self.config["output"] = repoint(self.config["output"], change)

    def get(self, at: str) -> Any:
        holder, key = self._holder(at)
        return holder[key]

    def _holder(self, at: str) -> tuple[Any, Any]:
        *above, key = (int(part) if part.isdigit() else part for part in at.split("."))
        holder: Any = self.config
        for part in above:
            holder = holder[part]
        return holder, key


def _sketch(node: Raw | None) -> Any:
    if node is None:
        return None
    typed = {
        "steps": [_sketch(step) for step in node.get("steps", ())],
        "cases": [
            nodes.Case.model_construct(when=case["when"], then=_sketch(case.get("then")))
            for case in node.get("cases", ())
        ],
        "default": _sketch(node.get("default")),
        "definition_id": "definition_id" in node and UUID(node["definition_id"]),
    }
    return NODE_CLASSES[node["type"]].model_construct(**{name: typed.get(name, node[name]) for name in node})
