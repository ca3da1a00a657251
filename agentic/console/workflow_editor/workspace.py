"""One workflow as the editor holds it during a request: its draft, and what it may use."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from agentic.accounts.models import Member
from agentic.console.forms import on_its_field
from agentic.console.workflow_editor.boxes import Box, box_of
from agentic.contracts.refusals import Issue, refuse_issues
from agentic.contracts.schemas import Paths
from agentic.definitions import authoring
from agentic.definitions.catalog import Entry
from agentic.definitions.configs import WorkflowConfig
from agentic.definitions.models import Definition, Kind, State, agents_and_workflows
from agentic.definitions.validation import draft_of, validate_draft
from agentic.definitions.workflow.data_flow import readable_paths
from agentic.definitions.workflow.drafting import Draft
from agentic.policy.models import Decision
from agentic.policy.what_if import gates
from agentic.tools.registry import TOOLS

CHILD_KINDS = {"agent": Kind.AGENT, "subworkflow": Kind.WORKFLOW}

Note = tuple[str, Issue]


class Workspace:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.draft = Draft(definition.draft_config)

    def save(self, actor: Member, token: str, draft: Draft, name: str | None = None) -> Definition:
        """It may be unfinished, but never something that the editor could not open again."""
        refuse_issues(Draft(draft.config).faults())
        return authoring.replace_draft(actor, self.definition, draft.config, token, name=name)

    @cached_property
    def _sketch(self) -> WorkflowConfig:
        return self.draft.sketch()

    @cached_property
    def _others(self) -> list[Definition]:
        rows = agents_and_workflows().exclude(pk=self.definition.id)
        return list(rows.only("name", "kind", "state", "archived_at").order_by("name"))

    @cached_property
    def names(self) -> dict[str, str]:
        return {str(row.id): row.name for row in self._others}

    def choices(self, node_type: str) -> dict[str, str]:
        """What a node of this type can call."""
        if node_type == "tool":
            return {name: f"{name}: {TOOLS[name].title}" for name in sorted(TOOLS)}
        return {
            str(row.id): f"{row.name} (draft)" if row.state == State.DRAFT else row.name
            for row in self._others
            if row.kind == CHILD_KINDS[node_type] and row.state != State.DISABLED and not row.archived_at
        }

    @cached_property
    def children(self) -> dict[UUID, Entry]:
        """What its nodes run: as published, or else as a draft that can be read."""
        wanted = [target for _, target, _ in self._sketch.references()]
        children = {}
        for row in agents_and_workflows().filter(pk__in=wanted):
            entry = draft_of(row) if row.state == State.DRAFT else Entry.published(row)
            with suppress(ValidationError):
                if entry.config:
                    children[row.id] = entry
        return children

    def paths_at(self, at: str) -> Paths:
        return readable_paths(self._sketch, self.children, at)

    @cached_property
    def notes(self) -> dict[str, list[Note]]:
        """Issues, warnings and hints, by the place of their node and with paths from there. "" has the rest."""
        validation = validate_draft(self.definition)
        found = [
            *(self._judged(issue) for issue in validation.issues if self.definition.draft_config.get("root")),
            *(("warning", issue) for issue in validation.warnings),
            *self._gates(),
        ]
        notes: dict[str, list[Note]] = {"": [], **{placed.at: [] for placed in self._sketch.nodes}}
        for level, issue in found:
            at = issue.path
            while at not in notes:
                at = at.rpartition(".")[0]
            notes[at].append((level, relative(issue, at)))
        return notes

    def general_notes(self) -> list[Note]:
        return self.notes[""]

    def _judged(self, issue: Issue) -> Note:
        if issue.code == "unknown_reference" and self.draft.get(issue.path) in self.names:
            return "info", Issue(issue.code, issue.path, "It is still a draft, and is published with this one.")
        return "error", _reworded(issue)

    def _gates(self) -> Iterator[Note]:
        calls = [(at, tool) for at, tool in self._sketch.tools() if tool in TOOLS]
        rules = gates({tool for _, tool in calls}, self.definition.id)
        for at, tool in calls:
            for rule, always in rules[tool]:
                does = "refuse this call" if rule.decision == Decision.DENY else "ask a person to approve this"
                yield "info", Issue("gated", at, f"The rule “{rule.name}” {'will' if always else 'may'} {does}.")

    def picture(self) -> Box:
        root = box_of(self.draft.config["root"], names=self.names)
        for box in root.walk():
            box.notes = [(level, _on_box(issue)) for level, issue in self.notes[box.at]]
        return root


def relative(issue: Issue, at: str) -> Issue:
    return Issue(issue.code, issue.path.removeprefix(at).removeprefix("."), issue.message)


def _on_box(issue: Issue) -> str:
    parts: list[Any] = issue.path.split(".")
    match parts:
        case ["cases", index, *_]:
            return f"Case {int(index) + 1}: {issue.message}"
        case ["arguments" | "input" | "correlation", name, *_]:
            return f"{name}: {issue.message}"
    return issue.message


def _reworded(issue: Issue) -> Issue:
    """What a step that is not yet filled in lacks, in the editor's terms."""
    issue = on_its_field(issue)
    if issue.path.endswith((".steps", ".then")) and issue.message.startswith(
        ("List should have at least", "This field")
    ):
        return Issue(issue.code, issue.path, "It is empty. Add a step to it.")
    if issue.path.endswith(".when") and issue.message.startswith("Write a condition"):
        return Issue(issue.code, issue.path, "Say when this case applies.")
    return issue
