"""One prospect, and the buttons that act on it from any page."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.forms import Form, done, own_path
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.contracts.refusals import parsed
from capabilities.crm import models as crm
from capabilities.signals import contacts, promotion, review, selecting, suggestions
from capabilities.signals.admin.waiting import answer_poll
from capabilities.signals.models import Prospect, ReviewState

ROUTE = "admin/prospects/<uuid:prospect_id>/"
MOST_PARTS = 100
_MOVED = {
    ReviewState.WATCHING: "You are watching {}.",
    ReviewState.DISMISSED: "{} is dismissed, and stays so if a search finds it again.",
    ReviewState.NEW: "{} is back among the new prospects.",
}


@site.page(ROUTE, "prospect", Role.VIEWER)
def detail(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
    prospect = find(selecting.in_brief(Prospect.objects.all(), MOST_PARTS), prospect_id)
    last = contacts.last_search(prospect_id)
    awaited = last if last and last.id != prospect.people_collected_run_id else None
    if polled := answer_poll(request, awaited):
        return polled
    in_crm = prospect.crm_company_id or (prospect.business and prospect.business.crm_company_id)
    promoted = [link.crm_person_id for link in prospect.best_people]
    context = {
        "title": prospect,
        "up": "prospects",
        "prospect": prospect,
        "run": awaited,
        "crm_company": crm.Company.objects.filter(id__in=[in_crm]).first(),
        "in_crm": set(crm.Person.objects.filter(id__in=promoted).values_list("id", flat=True)),
        "contact_ids": {link.person_id for link in prospect.best_people},
        "lists": crm.RecordList.objects.filter(type="static").order_by("name").values_list("id", "name"),
        "sightings": prospect.sightings.select_related("saved_search").order_by("saved_search__name"),
    }
    return render(request, "signals/prospect.html", context)


def _back(request: MemberRequest, prospect_id: UUID, message: str) -> HttpResponse:
    """To the list on which the button was pressed, with its filters, or else to the prospect."""
    if not (back := own_path(request.POST.get("back", ""))):
        return done(request, message, "prospect", prospect_id)
    messages.success(request, message)
    return redirect(back)


def _button(verb: str, state: ReviewState) -> None:
    @site.command(f"{ROUTE}{verb}/", f"prospect_{verb}", Role.MEMBER)
    def press(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
        return _back(request, prospect_id, _MOVED[state].format(review.move(request.member, prospect_id, state)))


for _verb, _state in review.VERBS.items():
    _button(_verb, _state)


def _ids(request: MemberRequest, name: str) -> list[UUID]:
    try:
        return [UUID(text) for text in request.POST.getlist(name) if text]
    except ValueError:
        raise Http404 from None


@site.command(f"{ROUTE}promote/", "prospect_promote", Role.MEMBER)
def promote(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
    people, named, list_id = _ids(request, "people"), _ids(request, "named"), next(iter(_ids(request, "list")), None)
    result = promotion.promote(request.member, prospect_id, people, list_id, named)
    others = {str(link) for link in result.people} | {str(person) for person in result.named.values()}
    along = f", with {', '.join(sorted(others))}" if others and result.prospect.company_id else ""
    return _back(request, prospect_id, f"{result.record} is in the CRM{along}.")


@site.command(f"{ROUTE}act/", "prospect_act", Role.MEMBER)
def act(request: MemberRequest, prospect_id: UUID) -> str:
    suggestions.act(request.member, prospect_id)
    return "Done."


@site.command(f"{ROUTE}not-now/", "prospect_not_now", Role.MEMBER)
def not_now(request: MemberRequest, prospect_id: UUID) -> str:
    review.close_suggestion(request.member, prospect_id)
    return "The suggestion is closed. A new signal will bring another."


@site.command(f"{ROUTE}find-people/", "prospect_find_people", Role.MEMBER)
def find_people(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
    contacts.find_people(request.member, prospect_id, description=request.POST.get("whom", "").strip() or None)
    return redirect("admin:prospect", prospect_id)


@site.command(f"{ROUTE}delete/", "prospect_delete", Role.MEMBER)
def delete(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
    review.delete(request.member, prospect_id)
    return done(request, "The prospect is deleted.", "prospects")


class ContactForm(Form):
    full_name = forms.CharField(label="Name")
    current_title = forms.CharField(label="Job title", required=False)
    email = forms.CharField(required=False)
    linkedin_url = forms.CharField(label="LinkedIn profile", required=False)


@site.page(f"{ROUTE}add-person/", "prospect_add_person", Role.MEMBER)
def add_person(request: MemberRequest, prospect_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        link = contacts.add_person(request.member, prospect_id, parsed(contacts.NamedContact, data))
        return done(request, f"{link} is added.", "prospect", prospect_id)

    form, title = ContactForm(request), f"Add a person at {find(Prospect.objects, prospect_id)}"
    context = {"title": title, "up": "prospects", "form": form, "submit": "Add"}
    return form.submit(save) or render(request, "console/form.html", context)
