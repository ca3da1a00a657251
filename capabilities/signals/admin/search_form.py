"""The input of signals.search and people.signals as a form. What the form cannot show is kept as it was."""

import re
from copy import deepcopy
from functools import reduce
from typing import Any, get_args
from uuid import UUID

from django import forms
from django.http import HttpRequest

from agentic.console.forms import GuardedForm, KeyedForm, TextField
from agentic.contracts.refusals import Issue
from capabilities.crm.models import RecordList
from capabilities.intelligence.findings import SignalType
from capabilities.signals.models import SavedSearch
from capabilities.signals.saved_searches import input_of
from capabilities.signals.schemas import PEOPLE_SIGNALS

SIGNAL_TYPES = sorted((name, name.replace("_", " ").capitalize()) for name in get_args(SignalType))
_LEVELS = {"c_suite": "Chief or founder", "vp": "Vice president", "director": "Director or head", "manager": "Manager"}
_OF_REFS = ("companies", "people")
_SHORT = {"icp": "Looks for", "signal_types": "Signals", "within_days": "Days back", "limit": "Candidates"}
# Where each field's value stands in the input.
_PATHS = {
    "icp": "brief.icp",
    "countries": "brief.company_criteria.country_codes",
    "industries": "brief.company_criteria.industries",
    "min_employees": "brief.company_criteria.min_employees",
    "max_employees": "brief.company_criteria.max_employees",
    "signal_types": "brief.signal_types",
    "within_days": "brief.within_days",
    "departments": "brief.persona.departments",
    "titles": "brief.persona.titles",
    "seniority": "brief.persona.seniority",
    "find_emails": "find_emails",
    "companies": "companies",
    "people": "people",
    "limit": "limit",
}


class Several(forms.CharField):
    """Texts with commas or line breaks between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(filter(None, map(_as_text, value))) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        return [part.strip() for part in re.split(r"[,;\n]", super().clean(value)) if part.strip()]


def _as_text(item: Any) -> str | None:
    """None for a ref, which nobody could type."""
    return item if isinstance(item, str) else item.get("value")


def _at(given: dict[str, Any], path: str) -> Any:
    return reduce(lambda part, key: (part or {}).get(key), path.split("."), given)  # type: ignore[arg-type,return-value]


class SearchForm(GuardedForm, KeyedForm):
    icp = TextField(label="Who are you looking for?", rows=1, required=True)
    countries = Several(required=False, help_text="Such as: UK, Ireland")
    industries = Several(required=False, help_text="Such as: fintech, insurance")
    min_employees = forms.IntegerField(label="Fewest employees", required=False)
    max_employees = forms.IntegerField(label="Most employees", required=False)
    signal_types = forms.MultipleChoiceField(
        label="Signals",
        choices=SIGNAL_TYPES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, every kind counts.",
    )
    within_days = forms.IntegerField(
        label="From the last … days", required=False, widget=forms.NumberInput({"placeholder": "180"})
    )
    departments = Several(label="Contacts' departments", required=False, help_text="Such as: marketing, finance")
    titles = Several(label="Contacts' job titles", required=False, help_text="Such as: Head of Growth")
    seniority = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    find_emails = forms.BooleanField(
        label="Look for their work email addresses", required=False, help_text="It takes some minutes, and costs more."
    )
    watch_list_id = forms.ChoiceField(label="Only the companies on a CRM list", required=False)
    companies = Several(
        label="Only these companies", required=False, widget=forms.Textarea({"rows": 1}), help_text="Their websites."
    )
    people = Several(
        label="Only these people",
        required=False,
        widget=forms.Textarea({"rows": 1}),
        help_text="Their LinkedIn profiles or email addresses.",
    )
    limit = forms.IntegerField(
        label="Most candidates to look at", required=False, widget=forms.NumberInput({"placeholder": "20"})
    )
    name = forms.CharField(label="Save it as", required=False, help_text="A saved search can run again on a schedule.")

    def __init__(
        self, request: HttpRequest, capability_id: str, given: dict[str, Any], saved: SavedSearch | None = None
    ) -> None:
        list_id = saved and saved.watch_list_id
        match given:
            case {"companies": [{"kind": "crm.list", "id": given_list_id}], **rest}:
                given, list_id = rest, list_id or given_list_id
        initial = {name: _at(given, path) for name, path in _PATHS.items()}
        super().__init__(request, saved, initial | {"name": saved and saved.name, "watch_list_id": list_id})
        self._given, self.is_for_people = given, capability_id == PEOPLE_SIGNALS
        example = "heads of marketing at UK fintech companies" if self.is_for_people else "UK fintech companies"
        self.fields["icp"].help_text = f"Such as: {example}"
        self.offer("seniority", {level: level.capitalize() for level in initial["seniority"] or ()} | _LEVELS)
        self.offer(
            "watch_list_id", {"": "No list", **dict(RecordList.objects.order_by("name").values_list("id", "name"))}
        )
        if not self.is_for_people:
            del self.fields["people"]
        if saved:
            self.fields["name"] = forms.CharField()

    def _brief(self) -> dict[str, Any]:
        built = deepcopy(self._given)
        built.pop("source", None)
        for name, value in self.cleaned_data.items():
            # A field that was left alone keeps its value, which may be more exact than its text.
            if name in _PATHS and name in self.changed_data:
                *parents, last = _PATHS[name].split(".")
                holder = reduce(lambda part, key: part.setdefault(key, {}), parents, built)
                refs = [item for item in holder.get(last) or () if not _as_text(item)] if name in _OF_REFS else []
                holder[last] = refs + value if refs else value
                if holder[last] in (None, "", []) or value is False:
                    del holder[last]
        return built

    def saved_fields(self) -> dict[str, Any]:
        """From the fields that are valid."""
        self.is_valid()
        list_id = self.cleaned_data.get("watch_list_id")
        return {
            "name": self.cleaned_data.get("name"),
            "brief": self._brief(),
            "watch_list_id": (list_id and UUID(list_id)) or None,
        }

    def run_input(self) -> dict[str, Any]:
        return input_of(SavedSearch(**self.saved_fields()))

    def place(self, issue: Issue) -> tuple[str | None, str]:
        """An issue's path starts at the input, under the word by which the domain knows that."""
        path = f"{issue.path.partition('.')[2]}."
        field = next((name for name in self.fields if path.startswith(f"{_PATHS.get(name)}.")), None)
        return (field, issue.message) if field else super().place(issue)


def terms_of(given: dict[str, Any]) -> list[tuple[str, str]]:
    """Each thing that an input says, under its field's label."""
    terms = []
    for name, path in _PATHS.items():
        if value := _at(given, path):
            items = (
                [_as_text(item) or item.get("label") or "a CRM record" for item in value]
                if isinstance(value, list)
                else ["Yes" if value is True else str(value)]
            )
            said = (_LEVELS.get(item, item) if name == "seniority" else item for item in items)
            terms.append((_SHORT.get(name) or name.replace("_", " ").capitalize(), ", ".join(said)))
    return terms
