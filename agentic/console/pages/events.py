from uuid import UUID

from django.contrib.admin import display
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.display.event_samples import known_types, sample_of
from agentic.console.listing import Listing, choice_filter
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site
from agentic.events.models import PlatformEvent
from agentic.triggers.matcher import why_undecided
from agentic.triggers.models import Firing, Trigger

FIRINGS_PER_PAGE = 50


@site.listing("admin/events/", "events", Role.ADMIN, menu=Menu(Section.DATA, "Events", "sensors", 60))
class Events(Listing):
    model = PlatformEvent
    title = "Events"
    intro = "What has reached triggers and waiting runs. To see a type of your own, search for its whole name."
    empty = "No event has come yet."
    row_page = "event"
    list_display = ("type", "source", "created")
    list_filter = (choice_filter("type", lambda: [(name, name) for name in known_types()]),)
    search_fields = ("type__exact",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[PlatformEvent]:
        return PlatformEvent.objects.defer("data")

    @display(description="From")
    def source(self, event: PlatformEvent) -> str:
        return event.producer.partition(":")[0]


@site.page("admin/events/<uuid:event_id>/", "event", Role.ADMIN)
def detail(request: MemberRequest, event_id: UUID) -> HttpResponse:
    event = find(PlatformEvent.objects, event_id)
    caused = Firing.objects.filter(event_id=event.id).annotate(trigger_name=F("trigger__name"))
    listening = Trigger.objects.filter(event_type=event.type, enabled=True, conditions__isnull=False).order_by("name")
    context = {
        "title": event,
        "up": "events",
        "event": event,
        "sample": sample_of(event),
        "undecided": [(trigger, why) for trigger in listening if (why := why_undecided(trigger, event))],
        "page": page_of(request, caused.order_by("trigger_name"), FIRINGS_PER_PAGE),
    }
    return render(request, "console/event.html", context)
