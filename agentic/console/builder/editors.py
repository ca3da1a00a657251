"""A form for each kind of definition. A kind with none is edited as JSON."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest
from django.template.loader import render_to_string
from pydantic import BaseModel

from agentic.console.display.values import pretty
from agentic.console.fields.schemas import SchemaField
from agentic.console.forms import GuardedForm, JsonField, TextField
from agentic.console.workflow_editor.workspace import Workspace
from agentic.context.sources import SOURCES
from agentic.contracts.context_policy import ContextPolicy
from agentic.contracts.refusals import Issue
from agentic.definitions.configs import AgentLimits
from agentic.definitions.models import Definition, Kind, State
from agentic.definitions.workflow.drafting import Draft
from agentic.policy.what_if import gates
from agentic.tools.registry import TOOLS
from agentic.tools.switches import disabled_tools


class Editor(GuardedForm):
    name = forms.CharField()

    def __init__(self, request: HttpRequest, definition: Definition | None) -> None:
        draft = definition.draft_config if definition else {}
        self.draft: dict[str, Any] = draft if self.fits(draft) else {}
        super().__init__(request, definition, {"name": definition.name if definition else "", **self.shown()})

    @classmethod
    def fits(cls, draft: dict[str, Any]) -> bool:
        return True

    def shown(self) -> dict[str, Any]:
        """The draft, as the fields' initial values."""
        raise NotImplementedError

    def patch(self) -> dict[str, Any]:
        """The fields, as keys of the draft. None removes a key."""
        raise NotImplementedError

    def typed(self) -> dict[str, Any]:
        """The draft as a save would leave it."""
        stored = self.row.draft_config if self.row else {}
        return {key: value for key, value in {**stored, **self.patch()}.items() if value is not None}


class JsonEditor(Editor):
    config = JsonField(label="Configuration", rows=24)

    def shown(self) -> dict[str, Any]:
        return {"config": pretty(self.draft)}

    def patch(self) -> dict[str, Any]:
        return {**dict.fromkeys(self.draft), **(self.cleaned_data["config"] or {})}

    def place(self, issue: Issue) -> tuple[str | None, str]:
        return super().place(issue) if issue.path == "name" else ("config", str(issue))


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


class FieldEditor(Editor):
    """One field for each key."""

    shape: dict[str, type]

    instructions = TextField(rows=10, strip=False, help_text="Say what to do and what to avoid, as to a new colleague.")
    tool_ids = forms.MultipleChoiceField(label="Tools", required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, request: HttpRequest, definition: Definition | None) -> None:
        super().__init__(request, definition)
        # A tool that has gone stays on offer, so that the author removes it and a save does not.
        self.offer("tool_ids", self.tool_labels(sorted({*TOOLS, *self.draft.get("tool_ids", ())})))

    def tool_labels(self, names: list[str]) -> dict[str, str]:
        gated, off = gates(TOOLS, self.row.id if self.row else None), disabled_tools()
        return {
            name: render_to_string(
                "console/parts/tool_choice.html",
                {"name": name, "tool": TOOLS.get(name), "gates": gated.get(name), "off": name in off},
            )
            for name in names
        }

    @classmethod
    def fits(cls, draft: dict[str, Any]) -> bool:
        """A draft may hold any JSON. Fields must not hide, and then lose, what they cannot show."""
        lists = [value for value in draft.values() if isinstance(value, list)]
        is_shaped = all(isinstance(value, cls.shape.get(key, ())) for key, value in draft.items())
        return is_shaped and all(map(_is_list_of_text, lists))

    def shown(self) -> dict[str, Any]:
        return self.draft

    def patch(self) -> dict[str, Any]:
        changed = {key: self.cleaned_data[key] for key in self.shape if key in self.changed_data}
        for key, value in changed.items():
            if isinstance(value, list):  # Order reaches the prompt, so what was there keeps its place.
                changed[key] = [item for item in dict.fromkeys([*self.draft.get(key, ()), *value]) if item in value]
        return {key: value or None for key, value in changed.items()}


class SkillEditor(FieldEditor):
    shape = {"description": str, "instructions": str, "tool_ids": list}
    field_order = ["name", *shape]

    description = TextField(rows=2, help_text="When an agent should use this skill.")

    def __init__(self, request: HttpRequest, definition: Definition | None) -> None:
        super().__init__(request, definition)
        self.fields["tool_ids"].help_text = "The tools that it teaches. It grants none: an agent needs them itself."


# The keys of an agent whose own keys each get a field.
_GROUPS: dict[str, type[BaseModel]] = {"limits": AgentLimits, "context": ContextPolicy}


def _limit(field: type[forms.IntegerField], name: str, label: str) -> forms.IntegerField:
    default = {**AgentLimits.model_fields, **ContextPolicy.model_fields}[name].default
    return field(label=label, required=False, widget=forms.NumberInput({"placeholder": default, "step": "any"}))


class AgentEditor(FieldEditor):
    shape = {
        "instructions": str,
        "model": str,
        "tool_ids": list,
        "skill_ids": list,
        "input_schema": dict,
        "output_schema": dict,
        "context": dict,
        "limits": dict,
    }
    field_order = ["name", "instructions", "model", "tool_ids", "skill_ids", *ContextPolicy.model_fields, *shape]
    paths = {f"{key}.{name}": name for key, group in _GROUPS.items() for name in group.model_fields}

    model = forms.CharField(required=False, help_text="Such as openai:gpt-4o-mini. Empty means the deployment's model.")
    skill_ids = forms.MultipleChoiceField(label="Skills", required=False, widget=forms.CheckboxSelectMultiple)
    sources = forms.MultipleChoiceField(
        label="Context",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Before it begins, it is given what these hold about its input.",
    )
    max_tokens = _limit(forms.IntegerField, "max_tokens", "Most tokens of context")
    input_schema = SchemaField(label="Input", help_text="What a run asks for. With no fields, it accepts anything.")
    output_schema = SchemaField(
        label="Output", help_text="What its answer must hold. With no fields, it answers in text."
    )
    max_turns = _limit(forms.IntegerField, "max_turns", "Most model turns in a run")
    max_seconds = _limit(forms.FloatField, "max_seconds", "Most seconds of work in a run")
    max_cost_cents = _limit(forms.FloatField, "max_cost_cents", "Most US cents for a run")

    def __init__(self, request: HttpRequest, definition: Definition | None) -> None:
        super().__init__(request, definition)
        skills = Definition.objects.filter(kind=Kind.SKILL, archived_at=None).only("name", "state").order_by("name")
        labels = {str(s.id): s.name if s.state == State.ACTIVE else f"{s.name} ({s.state})" for s in skills}
        for chosen in self.draft.get("skill_ids", ()):
            labels.setdefault(chosen, f"{chosen} (archived or deleted)")
        self.offer("skill_ids", labels)
        gone = {name: f"{name} (not installed)" for name in self.initial.get("sources", ())}
        ranked = sorted(SOURCES.values(), key=lambda source: (source.tier, source.name))
        self.offer("sources", gone | {source.name: source.title for source in ranked})
        if not labels:
            self.fields["skill_ids"].help_text = "You have no skills yet. A skill is advice that agents can share."

    @classmethod
    def fits(cls, draft: dict[str, Any]) -> bool:
        if not super().fits(draft):
            return False
        return all(
            name in group.model_fields
            and (_is_list_of_text(value) if name == "sources" else type(value) in (int, float))
            for key, group in _GROUPS.items()
            for name, value in draft.get(key, {}).items()
        )

    def shown(self) -> dict[str, Any]:
        return {**super().shown(), **self.draft.get("limits", {}), **self.draft.get("context", {})}

    def patch(self) -> dict[str, Any]:
        groups = {
            key: {name: value for name in group.model_fields if (value := self.cleaned_data[name]) not in (None, [])}
            for key, group in _GROUPS.items()
            if group.model_fields.keys() & self.changed_data
        }
        return {**super().patch(), **{key: values or None for key, values in groups.items()}}


class WorkflowOverview(Editor):
    """Its steps have pages of their own. Here they are a picture, which shows their issues too."""

    @classmethod
    def fits(cls, draft: dict[str, Any]) -> bool:
        return not Draft(draft).faults()

    @cached_property
    def workspace(self) -> Workspace | None:
        return Workspace(self.row) if self.fits(self.row.draft_config) else None

    def shown(self) -> dict[str, Any]:
        return {}

    def patch(self) -> dict[str, Any]:
        return {}

    def annotate(self, issues: Iterable[Issue], level: str) -> None:
        pass


EDITORS: dict[str, type[Editor]] = {Kind.AGENT: AgentEditor, Kind.SKILL: SkillEditor, Kind.WORKFLOW: WorkflowOverview}


def editor_for(kind: str, draft: dict[str, Any]) -> type[Editor]:
    editor = EDITORS.get(kind, JsonEditor)
    return editor if editor.fits(draft) else JsonEditor
