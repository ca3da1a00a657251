from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.approvals.decisions import decide, with_status
from agentic.approvals.models import Answer, Approval, Status
from agentic.console.approvals.cards import Card, for_cards
from agentic.console.display.refreshing import render_live
from agentic.console.forms import Form, TextField, own_path
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site

PER_PAGE = 20


class DecisionForm(Form):
    decision = forms.RegexField(rf"^(approve|reject(:\w+)?|{'|'.join(Answer.values)})$")
    note = TextField()


def _list(request: MemberRequest, approvals: QuerySet[Approval], **context: Any) -> HttpResponse:
    page = page_of(request, for_cards(approvals), PER_PAGE)
    cards = [Card(approval, request.member) for approval in page.rows]
    return render_live(request, "console/inbox.html", {"title": "Inbox", "page": page, "cards": cards, **context})


def _count() -> int:
    return with_status(Status.PENDING).count()


@site.page("inbox/", "inbox", Role.VIEWER, menu=Menu(Section.WORK, "Inbox", "inbox", 2, count=_count))
def pending(request: MemberRequest) -> HttpResponse:
    if request.headers.get("Accept") == "application/json":
        return _news(request)
    return _list(request, with_status(Status.PENDING).order_by("expires_at", "id"))


def _news(request: MemberRequest) -> JsonResponse:
    """What pages poll for: how many wait, and what became of the cards that they show."""
    try:
        shown = [UUID(key) for key in request.GET.getlist("shown")]
    except ValueError:
        shown = []
    approvals = Approval.objects.filter(pk__in=shown).select_related("resolved_by").defer("proposed_arguments")
    closed = {str(row.id): row.outcome for row in approvals if row.current_status != "pending"}
    return JsonResponse({"count": _count(), "closed": closed})


@site.page("inbox/history/", "inbox_history", Role.VIEWER)
def history(request: MemberRequest) -> HttpResponse:
    closed = Approval.objects.filter(trial=False).exclude(pk__in=with_status(Status.PENDING).values("pk"))
    return _list(request, closed.order_by("-id"), history=True)


@site.page("inbox/<uuid:approval_id>/", "approval", Role.VIEWER)
def detail(request: MemberRequest, approval_id: UUID) -> HttpResponse:
    approval, form = find(for_cards(Approval.objects.all()), approval_id), DecisionForm(request)
    context = {"title": "Approval", "up": "inbox", "card": Card(approval, request.member), "form": form}
    answered = form.submit(lambda data: answer(request, approval, **data))
    return answered or render(request, "console/approval.html", context)


def page_showing(approval: Approval) -> str:
    """A trial is played on the page of its root run."""
    if approval.trial:
        return reverse("admin:run", args=[approval.root_run_id])
    return reverse("admin:approval", args=[approval.id])


def came_from(request: MemberRequest) -> str | None:
    """A product's page that shows cards has its reviewers brought back to it."""
    return own_path(request.GET.get("back", ""))


def answer(request: MemberRequest, before: Approval, decision: str, note: str) -> HttpResponse:
    verb, _, way = decision.partition(":")
    approve, choice = verb != "reject", verb if verb in Answer.values else way
    after = decide(request.member, before.id, approve=approve, note=note, answer=choice)
    # `decide` hands back whatever stands, which may be somebody else's decision or none.
    wanted = Status.APPROVED if approve else Status.REJECTED
    if before.status == Status.PENDING and (after.status, after.resolved_by_id) == (wanted, request.member.user_id):
        messages.success(request, f"“{after}” was {after.outcome}.")
        return redirect(page_showing(after) if after.trial else came_from(request) or "admin:inbox")
    messages.warning(request, f"Your answer changed nothing. This was already {after.outcome}.")
    return redirect(page_showing(after))
