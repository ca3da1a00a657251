"""For a person with several seats: moving between them, and keeping each page to the one that it was opened in."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from agentic.accounts.models import Member
from agentic.accounts.tenancy import TenantModel, all_tenants
from agentic.approvals.models import Approval
from agentic.console.forms import own_path
from agentic.console.middleware import CHOSEN_ORGANIZATION, MemberRequest
from agentic.conversations.models import Conversation
from agentic.definitions.models import Definition
from agentic.runs.models import Run
from agentic.triggers.models import Trigger

# What people send each other links to, by the name that routes give its id.
LINKED: dict[str, type[TenantModel]] = {
    "approval_id": Approval,
    "conversation_id": Conversation,
    "definition_id": Definition,
    "run_id": Run,
    "trigger_id": Trigger,
    "workflow_id": Definition,
}


def enter(request: HttpRequest, member: Member) -> None:
    request.session[CHOSEN_ORGANIZATION] = str(member.organization_id)


def _seat_in(request: MemberRequest, organization_id: Any) -> Member | None:
    return next((seat for seat in request.seats if str(seat.organization_id) == str(organization_id)), None)


def stop_stray_form(request: MemberRequest) -> HttpResponse | None:
    """The answer to a form, or to htmx, from a page that was opened in another organization."""
    opened_in = request.POST.get("opened_in") or request.headers.get("X-Opened-In")
    if opened_in in (None, str(request.member.organization_id)):
        return None
    context = {"title": "Nothing was saved", "seat": _seat_in(request, opened_in), "sent": list(request.POST.lists())}
    response = render(request, "console/stray_form.html", context, status=409)
    response["X-Switched"] = "true"  # htmx shows no error page, so layout.js says it.
    return response


def offer_switch(request: MemberRequest, arguments: dict[str, Any]) -> HttpResponse | None:
    """The answer to a link to something in another of this person's organizations."""
    others = [seat.organization_id for seat in request.seats if seat != request.member]
    for name in LINKED.keys() & arguments.keys() if others and request.method == "GET" else ():
        with all_tenants():
            rows = LINKED[name].objects.filter(pk=arguments[name], organization_id__in=others)
            owner = rows.values_list("organization_id", flat=True).first()
        if seat := _seat_in(request, owner):
            context = {"title": f"This is in {seat.organization}", "seat": seat}
            return render(request, "console/elsewhere.html", context, status=404)
    return None


@login_required(login_url="admin:login", redirect_field_name=None)
@require_POST
def switch(request: MemberRequest) -> HttpResponse:
    """It reads the query string, so that the body can be a stray form's, to be sent on as it is."""
    if not (seat := _seat_in(request, request.GET.get("to"))):
        raise Http404
    enter(request, seat)
    if not (onward := own_path(request.GET.get("next", ""))):
        return redirect("admin:root")
    return redirect(onward, preserve_request="resend" in request.GET)


urlpatterns = [path("admin/switch/", switch, name="switch")]
