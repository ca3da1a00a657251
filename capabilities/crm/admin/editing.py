"""The forms that add and change records."""

from functools import partial
from typing import Any, ClassVar, get_args
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render

from agentic.accounts.editing import require_fresh
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.console.forms import GuardedForm, TextField, done
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.contracts.identities import company_domain
from agentic.contracts.refusals import Refusal
from capabilities.crm import fields, records
from capabilities.crm.admin.pages import PATHS, listing_of
from capabilities.crm.authors import Author
from capabilities.crm.models import Activity, Company, Person, Record, RecordList, Signal
from capabilities.crm.writing import ensure_company

SIGNAL_TYPES = (
    *("funding", "hiring", "leadership", "growth", "expansion", "product", "partnership", "tech_stack"),
    *("competitor", "compliance", "content", "event", "news"),
)


def _choice(values: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(value, value.replace("_", " ").capitalize()) for value in values], **options)


def _company_field() -> forms.CharField:
    return forms.CharField(required=False, help_text="Its name or its website. It is added if the CRM lacks it.")


class RecordForm(GuardedForm):
    model: ClassVar[Any]
    # In the order shown. One that the form does not declare comes from the model.
    names: tuple[str, ...]
    paths = {"company_id": "company"}

    def __init__(self, request: MemberRequest, record: Any) -> None:
        initial = {name: getattr(record, name, None) for name in self.names}
        super().__init__(request, None if record._state.adding else record, initial)
        self.record = record
        for name in self.names:
            if name not in self.fields:
                field = self.model._meta.get_field(name).formfield()
                self.fields[name] = TextField(3) if isinstance(field.widget, forms.Textarea) else field
        self.order_fields(self.names)
        if "company" in self.fields:
            self.initial["company"] = str(record.company or "")

    def values(self, author: Author) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in self.names}
        text = values.pop("company", "")
        if "company" in self.changed_data:
            try:
                facts = {"website" if company_domain(text) else "name": text}
                values["company_id"] = ensure_company(author, **facts)[0].id if text else None
            except Refusal as refusal:
                raise Refusal.at("company", refusal.message) from None
        return values


class PartyForm(RecordForm):
    tags = forms.CharField(required=False, help_text="With commas between them.")

    def __init__(self, request: MemberRequest, record: Any) -> None:
        super().__init__(request, record)
        self.initial["tags"] = ", ".join(record.tags)
        self._custom = {f"custom_{place}": name for place, name in enumerate(sorted(record.custom))}
        for field, name in self._custom.items():
            self.fields[field] = TextField(1, label=name, initial=record.custom[name])
        self.fields["new_name"] = forms.CharField(label="Another field: its name", required=False)
        self.fields["new_value"] = TextField(1, label="Its value")

    def values(self, author: Author) -> dict[str, Any]:
        data = self.cleaned_data
        if data["new_value"] and not data["new_name"]:
            raise Refusal.at("new_name", "Give the field a name.", "missing_field")
        custom = {name: data[field] for field, name in self._custom.items()} | {data["new_name"]: data["new_value"]}
        return {**super().values(author), "tags": fields.split_tags([data["tags"]]), "custom": fields.given(custom)}


class CompanyForm(PartyForm):
    model = Company
    names = (
        *("name", "website", "industry", "employee_count_band", "location", "country", "lifecycle_stage"),
        *("email", "phone", "linkedin_url", "description", "lead_score", "lead_reason", "tags"),
    )
    lead_score = forms.IntegerField(required=False, help_text="From 0 to 10. Runs leave a score that you set alone.")


class PersonForm(PartyForm):
    model = Person
    names = (
        *("full_name", "first_name", "last_name", "email", "current_title", "company", "linkedin_url"),
        *("work_phone", "mobile_phone", "location", "country", "lifecycle_stage", "summary", "tags"),
    )
    company = _company_field()


class ListForm(RecordForm):
    model = RecordList
    names = ("name", "description", "holds", "search", "lifecycle_stage", "country", "tag")
    holds = forms.ChoiceField(
        choices=[
            ("static", "The companies and people that are added to it"),
            ("company", "All companies that pass the filters below"),
            ("person", "All people that pass the filters below"),
        ]
    )
    search = forms.CharField(label="Has these words", required=False)
    lifecycle_stage = forms.CharField(label="Stage", required=False)
    country = forms.CharField(required=False)
    tag = forms.CharField(required=False)

    def __init__(self, request: MemberRequest, record: Any) -> None:
        super().__init__(request, record)
        if record.type == "dynamic" and record.filters:
            self.initial.update(record.filters, holds=record.filters["kind"])

    def values(self, author: Author) -> dict[str, Any]:
        filters = super().values(author)
        values = {name: filters.pop(name) for name in ("name", "description")}
        if (kind := filters.pop("holds")) == "static":
            return {**values, "type": "static", "filters": None}
        return {**values, "type": "dynamic", "filters": {"kind": kind, **filters}}


class ActivityForm(RecordForm):
    model = Activity
    names: tuple[str, ...] = (
        "type",
        "title",
        "description",
        "company",
        "due_date",
        "priority",
        "status",
        "assigned_to",
    )
    type = _choice(get_args(fields.ActivityType))
    company = _company_field()
    due_date = forms.DateTimeField(
        label="Due (UTC)", required=False, widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    )
    priority = _choice(get_args(fields.Priority))
    status = _choice(get_args(fields.Status))
    assigned_to = forms.TypedChoiceField(required=False, empty_value=None)

    def __init__(self, request: MemberRequest, record: Any) -> None:
        super().__init__(request, record)
        members = Member.objects.select_related("user").order_by("user__email")
        self.offer("assigned_to", {"": "Nobody", **{member.user_id: str(member) for member in members}})
        if not self.row:
            del self.fields["status"]  # It follows from the type and the due date.
            self.names = tuple(name for name in self.names if name != "status")


class SignalForm(RecordForm):
    model = Signal
    names = ("signal_type", "description", "company", "signal_date", "source_url", "snippet")
    signal_type = _choice(SIGNAL_TYPES, label="Type")
    company = _company_field()
    signal_date = forms.DateField(label="Date", required=False, widget=forms.DateInput({"type": "date"}))


def _edit(form_class: type[RecordForm], request: MemberRequest, **ids: UUID) -> HttpResponse:
    author, model = Author.of(request.member), form_class.model
    record: Any = find(model.objects, *ids.values()) if ids else _begun(request, records.blank(author, model))
    form = form_class(request, record)

    @transaction.atomic
    def save(data: dict[str, Any]) -> HttpResponse:
        locked = find(model.objects.select_for_update(no_key=True), record.id) if ids else record
        if ids:
            require_fresh(locked, data["expected_updated_at"])
        saved = records.save(author, locked, **form.values(author))
        back = saved if ids or model.KIND not in ("activity", "signal") else saved.person or saved.company or saved
        return done(request, f"{saved} is saved.", back.KIND, back.id)

    about = f" about {record.person}" if getattr(record, "person", None) else ""
    title = f"Edit {record}" if ids else f"Add {'an' if model is Activity else 'a'} {model._meta.verbose_name}{about}"
    return form.submit(save) or render(
        request, "crm/form.html", {"title": title, "form": form, "up": listing_of(model)}
    )


def _begun(request: MemberRequest, record: Record) -> Record:
    """A link may say which company or person the new record belongs to."""
    new: Any = record
    if hasattr(new, "person_id") and "person" in request.GET:
        new.person = find(Person.objects, request.GET["person"])
        new.company = new.person.company
    elif hasattr(new, "company_id") and "company" in request.GET:
        new.company = find(Company.objects, request.GET["company"])
    return record


for _form in (CompanyForm, PersonForm, ListForm, ActivityForm, SignalForm):
    _name = _form.model.KIND
    site.page(f"admin/{PATHS[_name]}/add/", f"{_name}_add", Role.MEMBER)(partial(_edit, _form))
    if _form is not SignalForm:
        site.page(f"admin/{PATHS[_name]}/<uuid:{_name}_id>/edit/", f"{_name}_edit", Role.MEMBER)(partial(_edit, _form))
