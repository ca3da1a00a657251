from collections.abc import Callable
from itertools import islice
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.admin import display
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html

from agentic.accounts.members import active_members
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.console.builder.trigger_form import TriggerForm
from agentic.console.display.event_samples import known_types
from agentic.console.display.values import as_text
from agentic.console.fields.schedules import in_words
from agentic.console.forms import done
from agentic.console.listing import Listing, choice_filter
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site
from agentic.console.templatetags.console import badge, moment
from agentic.contracts.redaction import redact
from agentic.definitions.models import Definition
from agentic.events.models import PlatformEvent
from agentic.triggers import authoring
from agentic.triggers.cron import firings
from agentic.triggers.matcher import why_undecided
from agentic.triggers.models import ACCEPTED, Firing, Kind, Trigger

ROUTE = "admin/triggers/<uuid:trigger_id>/"
FIRINGS_AHEAD = 5
FIRINGS_PER_PAGE = 20
EVENTS_CHECKED = 50


def _with_context() -> QuerySet[Any]:
    author = active_members().filter(user_id=OuterRef("authored_by_id"))
    target = Definition.objects.filter(pk=OuterRef("target_definition_id"))
    return Trigger.objects.annotate(author_left=~Exists(author), target=Subquery(target.values("name")))


def troubled_triggers() -> QuerySet[Any]:
    """Those that are on, and yet do not start their runs."""
    refused = Q(last_outcome__isnull=False) & ~Q(last_outcome__in=ACCEPTED)
    return _with_context().filter(refused | Q(author_left=True), enabled=True).order_by("name")


@site.listing("admin/triggers/", "triggers", Role.ADMIN, menu=Menu(Section.BUILD, "Triggers", "bolt", 3))
class Triggers(Listing):
    model = Trigger
    title = "Triggers"
    intro = "A trigger starts an agent or a workflow when an event comes, or on a schedule."
    empty = "There are no triggers, so nothing starts by itself."
    row_page = "trigger"
    change_list_template = "console/triggers.html"
    list_display = ("name", "state", "fired_by", "starts", "outcome", "next_firing")
    list_filter = (choice_filter("kind", Kind.choices),)
    ordering = ("name",)
    search_fields = ("name", "event_type")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Trigger]:
        return _with_context().defer("conditions", "input_config")

    def state(self, trigger: Any) -> str:
        left = badge("author_left") if trigger.author_left else ""
        return format_html("<span>{} {}</span>", badge("enabled" if trigger.enabled else "disabled"), left)

    def fired_by(self, trigger: Trigger) -> str:
        if trigger.cron:
            return format_html("<span>{} <small>{}</small></span>", in_words(trigger.cron), trigger.timezone)
        return format_html("<code>{}</code>", trigger.event_type)

    def starts(self, trigger: Any) -> str:
        return str(trigger.target)

    @display(description="Last outcome")
    def outcome(self, trigger: Trigger) -> str | None:
        return trigger.last_outcome and badge(trigger.last_outcome)

    def next_firing(self, trigger: Trigger) -> str | None:
        return moment(trigger.next_fire_at) if trigger.next_fire_at else None


@site.page(ROUTE, "trigger", Role.ADMIN)
def detail(request: MemberRequest, trigger_id: UUID) -> HttpResponse:
    trigger = find(_with_context().select_related("authored_by"), trigger_id)
    past = Firing.objects.filter(trigger=trigger).order_by("-created_at", "-id")
    context = {
        "title": trigger,
        "up": "triggers",
        "trigger": trigger,
        "schedule": trigger.cron and in_words(trigger.cron),
        "given": [(name, _value_in_words(value)) for name, value in redact(trigger.input_config).items()],
        "upcoming": _upcoming(trigger) if trigger.kind == Kind.SCHEDULE else None,
        "undecided": _undecided(trigger) if trigger.conditions else [],
        "page": page_of(request, past, FIRINGS_PER_PAGE),
    }
    return render(request, "console/trigger.html", context)


def _undecided(trigger: Trigger) -> list[tuple[PlatformEvent, str]]:
    recent = PlatformEvent.objects.filter(type=trigger.event_type).order_by("-created_at", "-id")[:EVENTS_CHECKED]
    return [(event, why) for event in recent if (why := why_undecided(trigger, event))]


def _value_in_words(value: Any) -> str:
    match value:
        case {"$from": path, "default": default}:
            return f"The value at {path}, or else {as_text(default) or 'an empty text'}"
        case {"$from": path}:
            return f"The value at {path}"
        case bool():
            return "Yes" if value else "No"
        case [_, *_]:
            return "; ".join(map(_value_in_words, value))
    return as_text(value)


def _upcoming(trigger: Trigger) -> list[str]:
    moments = islice(firings(trigger.cron, trigger.timezone, timezone.now()), FIRINGS_AHEAD)
    local = (when.astimezone(ZoneInfo(trigger.timezone)) for when in moments)
    return [f"{when:%a} {when.day} {when:%b %Y, %H:%M %Z}" for when in local]


@site.page("admin/triggers/add/<slug:trigger_kind>/", "trigger_add", Role.ADMIN)
def add(request: MemberRequest, trigger_kind: str) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        trigger = authoring.create_trigger(request.member, kind=trigger_kind, **form.trigger_fields())
        return done(request, "The trigger is saved.", "trigger", trigger.id)

    if trigger_kind not in Kind.values:
        raise Http404
    form = TriggerForm(request, trigger_kind, None)
    return form.submit(save) or _form_page(request, form, f"New {trigger_kind} trigger")


@site.page(f"{ROUTE}edit/", "trigger_edit", Role.ADMIN)
def edit(request: MemberRequest, trigger_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        authoring.update_trigger(request.member, trigger_id, data["expected_updated_at"], **form.trigger_fields())
        return done(request, "The trigger is saved.", "trigger", trigger_id)

    trigger = find(_with_context(), trigger_id)
    if trigger.author_left:  # A save could be refused, so first the page that offers to take it over.
        return redirect(trigger)
    form = TriggerForm(request, trigger.kind, trigger)
    return form.submit(save) or _form_page(request, form, f"Edit “{trigger}”")


def _form_page(request: MemberRequest, form: TriggerForm, title: str) -> HttpResponse:
    # The template calls only the one that its kind needs.
    suggestions = {"event_types": known_types, "time_zones": lambda: sorted(available_timezones())}
    return render(request, "console/trigger_form.html", {"title": title, "up": "triggers", "form": form, **suggestions})


def _button(name: str, change: Callable[[Member, UUID], Trigger], message: str) -> None:
    @site.command(f"{ROUTE}{name}/", f"trigger_{name}", Role.ADMIN)
    def press(request: MemberRequest, trigger_id: UUID) -> str:
        change(request.member, trigger_id)
        return message


_button("enable", authoring.enable_trigger, "Enabled. It fires for what happens from now on.")
_button("disable", authoring.disable_trigger, "Disabled. Runs that it has started go on.")
_button("reassign", authoring.reassign_trigger, "It is yours now, and its runs act for you.")


@site.command(f"{ROUTE}delete/", "trigger_delete", Role.ADMIN)
def delete(request: MemberRequest, trigger_id: UUID) -> HttpResponse:
    authoring.delete_trigger(request.member, trigger_id)
    return done(request, "The trigger is deleted.", "triggers")
