"""The form of a trigger. What it offers follows from two of its own fields: the target and the event type."""

import json
from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest

from agentic.console.display.event_samples import Sample, sample_of
from agentic.console.fields.conditions import ConditionField
from agentic.console.fields.listed_rows import redraws
from agentic.console.fields.literals import kind_of, same
from agentic.console.fields.schedules import ScheduleForm, choices_of
from agentic.console.fields.values import ValuesField
from agentic.console.forms import GuardedForm, on_its_field
from agentic.contracts.bindings import scan
from agentic.contracts.refusals import Issue
from agentic.contracts.schemas import Paths
from agentic.definitions.catalog import Entry
from agentic.definitions.models import State, agents_and_workflows
from agentic.events.models import PlatformEvent
from agentic.events.types import PLATFORM_TYPES
from agentic.triggers.models import InputBuilder, Kind, Trigger
from agentic.triggers.validation import EVENT_FIELDS, tools_of

_ONLY_FOR: dict[str, tuple[str, ...]] = {
    Kind.EVENT: ("event_type", "conditions"),
    Kind.SCHEDULE: tuple(ScheduleForm.base_fields),
}
_INPUT = "values-input_config"
_DRIVERS = ("target_definition_id", "event_type")


class TriggerForm(GuardedForm, ScheduleForm):
    field_order = ("name",)

    name = forms.CharField()
    event_type = forms.CharField(
        widget=forms.TextInput(
            {"list": "event-types", "autocomplete": "off", **redraws("sample", "paths-conditions", _INPUT)}
        ),
        help_text="Choose a suggestion, or type one that your programs send to the API.",
    )
    conditions = forms.Field()
    target_definition_id = forms.ChoiceField(
        label="Starts",
        widget=forms.Select({"data-refreshes": "[data-field=scopes], [name=scopes_for]", **redraws(_INPUT)}),
        help_text="A published agent or workflow.",
    )
    input_config = forms.Field()
    scopes = forms.MultipleChoiceField(
        label="Tools that it may use", required=False, widget=forms.CheckboxSelectMultiple
    )
    # The target whose tools the check boxes showed.
    scopes_for = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, request: HttpRequest, kind: str, trigger: Trigger | None) -> None:
        shown = trigger or Trigger()
        initial = {
            **forms.model_to_dict(shown),
            **choices_of(shown.cron),
            "target_definition_id": str(trigger.target_definition_id) if trigger else "",
        }
        super().__init__(request, trigger, initial)
        for name in _ONLY_FOR[Kind.SCHEDULE if kind == Kind.EVENT else Kind.EVENT]:
            del self.fields[name]
        if not self.is_bound:  # The page asks for itself again, with these, when one of them changes.
            self.initial.update({name: request.GET[name] for name in _DRIVERS if name in request.GET})
        self.target = self._offer_targets()
        self._offer_scopes(trigger)
        paths = self._paths()
        takes = self.target.source.get("input_schema") if self.target else None
        self.fields["input_config"] = ValuesField(shown.input_config, takes, paths, label="What to give it")
        if kind == Kind.EVENT:
            hint = "With no test, every event of this type starts it."
            self.fields["conditions"] = ConditionField(shown.conditions, paths, label="Only when", help_text=hint)

    def _paths(self) -> Paths:
        about: Paths = {f"event.{name}": "string" for name in EVENT_FIELDS}
        if "event_type" not in self.fields:
            return about
        seen = {path: kind_of(json.loads(value)) for path, value in self.sample.paths} if self.sample else {}
        return {"data": "object", **dict.fromkeys(self.declared_paths()), **seen, **about}

    def place(self, issue: Issue) -> tuple[str | None, str]:
        field, text = super().place(issue := on_its_field(issue))
        name = issue.path.partition(".")[2]
        return field, f"{name}: {text}" if field == "input_config" and name else text

    def _offer_targets(self) -> Entry | None:
        chosen = self["target_definition_id"].value()
        published = agents_and_workflows().exclude(state=State.DRAFT)
        rows = published.only("name", "kind", "state", "archived_at").order_by("name")
        labels = {
            str(row.id): f"{row.name} ({row.kind if row.state == State.ACTIVE else row.state})"
            for row in rows
            if not row.archived_at or str(row.id) == chosen
        }
        self.offer("target_definition_id", {"": "Choose…" if labels else "Nothing is published yet", **labels})
        return Entry.published(published.get(pk=chosen)) if chosen in labels else None

    def _offer_scopes(self, trigger: Trigger | None) -> None:
        tools = tools_of(self.target) if self.target else []
        self.initial["scopes_for"] = chosen = str(self.target.id) if self.target else ""
        if not (trigger and chosen == str(trigger.target_definition_id)):
            self.initial["scopes"] = tools
        if self.is_bound and self.data.get("scopes_for") != chosen:
            # The boxes were another target's, so they say nothing about this one.
            self.data.setlist("scopes", self.initial["scopes"])  # type: ignore[attr-defined]
            self.data["scopes_for"] = chosen  # type: ignore[index]
        self.offer_tools("scopes", {*tools, *self.initial["scopes"]})
        self.fields["scopes"].help_text = (
            "Its runs act for its author, with only these. A tool that the target gains later is not added."
            if tools
            else "The target's tools show here, if it has any."
        )

    @cached_property
    def sample(self) -> Sample | None:
        event_type = (self["event_type"].value() or "").replace("\0", "")
        return sample_of(PlatformEvent.objects.filter(type=event_type).order_by("-created_at", "-id").first())

    def declared_paths(self) -> list[str]:
        declared = PLATFORM_TYPES.get(self["event_type"].value())
        return [f"data.{field}" for field in declared.fields or ()] if declared else []

    def trigger_fields(self) -> dict[str, Any]:
        """What differs from the stored trigger, since changing some fields makes the editor its author."""
        typed = dict(self.cleaned_data)
        if not self.row or not same(typed["input_config"], self.row.input_config):
            reads_event = any(scan(typed["input_config"], ""))
            typed["input_builder"] = InputBuilder.EVENT if reads_event else InputBuilder.STATIC
        del typed["expected_updated_at"], typed["scopes_for"]
        typed["target_definition_id"] = self.target and self.target.id
        if self.row and set(typed["scopes"]) == set(self.row.scopes):
            del typed["scopes"]
        return {name: value for name, value in typed.items() if not (self.row and same(value, getattr(self.row, name)))}
