from typing import Any
from uuid import UUID, uuid4
from zoneinfo import available_timezones

from django import forms
from django.contrib.admin import display
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.display.values import pretty
from agentic.console.fields.schedules import ScheduleForm, choices_of, in_words
from agentic.console.forms import Form, GuardedForm, JsonField, done
from agentic.console.listing import Listing
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site
from agentic.console.templatetags.console import badge, moment
from agentic.definitions.declared import CAPABILITIES
from agentic.triggers.models import ACCEPTED, Firing, Trigger
from capabilities.crm.models import RecordList
from capabilities.signals import news, saved_searches
from capabilities.signals.admin.prospects import PAGE_SIZE, SHOWN_PARTS
from capabilities.signals.admin.search_form import SearchForm, terms_of
from capabilities.signals.admin.waiting import answer_poll
from capabilities.signals.models import SavedSearch
from capabilities.signals.schemas import FINDING_PROSPECTS

ROUTE = "admin/saved-searches/<uuid:search_id>/"
RECENT_RUNS = 5


def _kind(search: SavedSearch) -> str:
    return CAPABILITIES[search.capability_id].template.name


@site.listing(
    "admin/saved-searches/",
    "searches",
    Role.VIEWER,
    menu=Menu(Section.DATA, "Saved searches", "saved_search", 70),
)
class SavedSearches(Listing):
    model = SavedSearch
    title = "Saved searches"
    intro = "Run one again, by hand or on a schedule, and see only what is new."
    empty = "There are no saved searches. Give a search a name, and it shows here."
    row_page, add_page = "saved_search", "signals_search"
    list_display = ("name", "kind", "runs", "last_run")
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[SavedSearch]:
        return saved_searches.with_state().defer("brief")

    def kind(self, search: SavedSearch) -> str:
        return _kind(search)

    def runs(self, search: Any) -> str:
        return in_words(search.schedule["cron"]) if search.schedule and search.schedule["enabled"] else "By hand"

    @display(description="Last run")
    def last_run(self, search: Any) -> str | None:
        return search.last_run_id and format_html(
            "<span>{} {}</span>", moment(search.last_run_at), badge(search.last_run_status)
        )


@site.page(ROUTE, "saved_search", Role.VIEWER)
def detail(request: MemberRequest, search_id: UUID) -> HttpResponse:
    search = find(SavedSearch.objects, search_id)
    runs = list(saved_searches.runs_of(search_id).defer("snapshot", "principal")[:RECENT_RUNS])
    if polled := answer_poll(request, runs[0] if runs and not runs[0].ended else None):
        return polled
    trigger = Trigger.objects.filter(owner_id=search_id).select_related("authored_by").first()
    firing = Firing.objects.filter(trigger__owner_id=search_id).order_by("-created_at").first()
    changes = news.changes(search, SHOWN_PARTS).order_by("-prospect__opportunity_score", "id")
    context = {
        "title": search,
        "up": "searches",
        "search": search,
        "kind": _kind(search),
        "terms": terms_of(search.brief) if search.capability_id in FINDING_PROSPECTS else None,
        "watched": search.watch_list_id and RecordList.objects.filter(pk=search.watch_list_id).first(),
        "trigger": trigger,
        "schedule": trigger and in_words(trigger.cron),
        "refusal": firing.message if firing and firing.outcome not in ACCEPTED else "",
        "runs": runs,
        "key": uuid4(),
        "page": page_of(request, changes, PAGE_SIZE),
    }
    return render(request, "signals/saved_search.html", context)


class PlainForm(GuardedForm):
    """For the searches that have no form of their own."""

    name = forms.CharField()
    brief = JsonField(label="Input", required=True)


@site.page(f"{ROUTE}edit/", "saved_search_edit", Role.MEMBER)
def edit(request: MemberRequest, search_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        fields = form.saved_fields() if isinstance(form, SearchForm) else {"name": data["name"], "brief": data["brief"]}
        saved_searches.update(request.member, search_id, data["expected_updated_at"], **fields)
        return done(request, "The search is saved.", "saved_search", search_id)

    search = find(SavedSearch.objects, search_id)
    form = (
        SearchForm(request, search.capability_id, search.brief, search)
        if search.capability_id in FINDING_PROSPECTS
        else PlainForm(request, search, {"name": search.name, "brief": pretty(search.brief)})
    )
    page = "signals/search.html" if isinstance(form, SearchForm) else "console/form.html"
    return form.submit(save) or render(request, page, {"title": f"Edit “{search}”", "up": "searches", "form": form})


class Timing(Form, ScheduleForm):
    pass


@site.page(f"{ROUTE}schedule/", "saved_search_schedule", Role.MEMBER)
def schedule(request: MemberRequest, search_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        saved_searches.set_schedule(request.member, search_id, data["cron"], data["timezone"])
        return done(request, "It is scheduled, and its runs act for you.", "saved_search", search_id)

    search = find(saved_searches.with_state(), search_id)
    current = search.schedule or {"cron": "0 9 * * 1", "timezone": "UTC"}
    form = Timing(request, current | choices_of(current["cron"]))
    context = {"title": f"Schedule “{search}”", "up": "searches", "form": form}
    return form.submit(save) or render(
        request, "signals/schedule.html", {**context, "zones": sorted(available_timezones())}
    )


@site.command(f"{ROUTE}unschedule/", "saved_search_unschedule", Role.MEMBER)
def unschedule(request: MemberRequest, search_id: UUID) -> str:
    saved_searches.clear_schedule(request.member, search_id)
    return "It now runs only when someone starts it."


@site.command(f"{ROUTE}run/", "saved_search_run", Role.MEMBER)
def run(request: MemberRequest, search_id: UUID) -> HttpResponse:
    saved_searches.start(request.member, search_id, request.POST.get("key", ""))
    return redirect("admin:saved_search", search_id)


@site.command(f"{ROUTE}delete/", "saved_search_delete", Role.MEMBER)
def delete(request: MemberRequest, search_id: UUID) -> HttpResponse:
    saved_searches.delete(request.member, search_id)
    return done(request, "The search is deleted. Its prospects stay.", "searches")
