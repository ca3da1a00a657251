from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from agentic.accounts.members import acting_member
from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.approvals.decisions import with_status
from agentic.approvals.models import Status as Decision
from agentic.connections.pacing import why_wait
from agentic.console.approvals.cards import Card, for_cards
from agentic.console.forms import GuardedForm, TextField, done
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.paging import page_of
from agentic.console.site import site
from agentic.contracts.values import clean
from capabilities.mail.mailboxes import BUDGET_CLASS, mailbox_of
from capabilities.mail.outbox import mail_is_kept
from capabilities.outreach import campaigns
from capabilities.outreach.definition_templates import DRAFTER, TOUCH, WRITING
from capabilities.outreach.enrollments import enrollments_of, retry_stalled
from capabilities.outreach.funnel import funnel_of
from capabilities.outreach.holds import OWNER_GONE, why_held
from capabilities.outreach.models import (
    DESCRIPTION_LENGTH,
    LONGEST_WAIT_DAYS,
    MOST_TOUCHES,
    Campaign,
    State,
    Status,
    Stop,
)

PER_PAGE = 50
STALLED = "stalled"


@site.page("admin/campaigns/", "campaigns", Role.VIEWER, menu=Menu(Section.WORK, "Campaigns", "campaign", 30))
def listing(request: MemberRequest) -> HttpResponse:
    page = page_of(request, Campaign.objects.select_related("owner").order_by("-created_at", "-id"), PER_PAGE)
    campaigns.add_counts(page.rows)
    return render(
        request, "outreach/campaigns.html", {"title": "Campaigns", "page": page, "stop": Stop.objects.first()}
    )


@site.command("admin/campaigns/stop/", "outreach_stop", Role.ADMIN)
def stop(request: MemberRequest) -> str:
    campaigns.stop_all(request.member)
    return "All campaigns are stopped."


@site.command("admin/campaigns/resume/", "outreach_resume", Role.ADMIN)
def resume(request: MemberRequest) -> str:
    campaigns.resume_all(request.member)
    return "Active campaigns go on."


class CampaignForm(GuardedForm):
    name = forms.CharField()
    description = TextField(
        label="Who it is for, and what you want",
        max_length=DESCRIPTION_LENGTH,
        help_text="The agent drafts from this and from what the CRM knows of each person, so give it the facts.",
    )
    touches = forms.IntegerField(
        label="Emails to each person",
        min_value=1,
        max_value=MOST_TOUCHES,
        help_text="The first email and its nudges. Nudges stop as soon as they reply, bounce or opt out.",
    )
    wait_days = forms.IntegerField(
        label="Days to wait for a reply", min_value=1, max_value=LONGEST_WAIT_DAYS, help_text="After each email."
    )


@site.page("admin/campaigns/add/", "campaign_add", Role.MEMBER)
def add(request: MemberRequest) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        del data["expected_updated_at"]
        campaign = campaigns.create_campaign(request.member, **data)
        return done(request, "The campaign is saved. Add people, and then start it.", "campaign", campaign.id)

    form = CampaignForm(request, None, vars(Campaign()))
    context = {"title": "New campaign", "up": "campaigns", "form": form}
    return form.submit(save) or render(request, "console/form.html", context)


@site.page("admin/campaigns/<uuid:campaign_id>/edit/", "campaign_edit", Role.MEMBER)
def edit(request: MemberRequest, campaign_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        campaigns.update_campaign(request.member, campaign_id, **data)
        return done(request, "Saved. It applies to drafts and waits that begin from now on.", "campaign", campaign_id)

    campaign = find(Campaign.objects, campaign_id)
    campaigns.require_manager(request.member, campaign)
    form = CampaignForm(request, campaign, vars(campaign))
    context = {"title": f"Edit {campaign}", "up": "campaigns", "form": form}
    return form.submit(save) or render(request, "console/form.html", context)


@site.page("admin/campaigns/<uuid:campaign_id>/", "campaign", Role.VIEWER)
def detail(request: MemberRequest, campaign_id: UUID) -> HttpResponse:
    [campaign] = campaigns.add_counts([find(Campaign.objects.select_related("owner"), campaign_id)])
    counts, shown, search = campaign.enrollment_counts, request.GET.get("state"), clean(request.GET.get("q", ""))
    people = enrollments_of(campaign, shown if shown in State.values else None, search)
    mailbox = mailbox_of(campaign.owner_id)
    tabs = [*State.choices, (STALLED, "Needs attention")]
    context = {
        "title": campaign,
        "up": "campaigns",
        "campaign": campaign,
        "is_open": campaign.status != Status.ARCHIVED,
        "may_manage": campaigns.may_manage(request.member, campaign),
        "stop": Stop.objects.first(),
        "held": why_held(campaign),
        "owner_gone": "" if acting_member(campaign.owner_id) else OWNER_GONE,
        "mailbox": mailbox,
        "mailbox_wait": mailbox and mailbox.works and why_wait(mailbox, BUDGET_CLASS),
        "has_outbox": mail_is_kept(),
        "parts": [(part.name, part.installed_id(campaign.organization_id)) for part in (WRITING, DRAFTER, TOUCH)],
        "funnel": funnel_of(campaign),
        "card": next_card(request, campaign.enrollments.exclude(active_run_id=None).values("active_run_id")),
        "tabs": [(state, label, counts[state]) for state, label in tabs if counts[state] or state == shown],
        "page": page_of(request, people.exclude(problem="") if shown == STALLED else people, PER_PAGE),
    }
    return render(request, "outreach/campaign.html", context)


def next_card(request: MemberRequest, run_ids: Any) -> Card | None:
    """The inbox's own card, for the first of these runs' approvals to expire."""
    pending = with_status(Decision.PENDING).filter(root_run_id__in=run_ids).order_by("expires_at", "id")
    approval = for_cards(pending).first()
    return Card(approval, request.member) if approval else None


@site.command("admin/campaigns/<uuid:campaign_id>/start/", "campaign_start", Role.MEMBER)
def start(request: MemberRequest, campaign_id: UUID) -> str:
    campaigns.set_status(request.member, campaign_id, Status.ACTIVE)
    return "The campaign is active. Its drafts come here and to the inbox for review."


@site.command("admin/campaigns/<uuid:campaign_id>/pause/", "campaign_pause", Role.MEMBER)
def pause(request: MemberRequest, campaign_id: UUID) -> str:
    campaigns.set_status(request.member, campaign_id, Status.PAUSED)
    return "The campaign is paused."


@site.command("admin/campaigns/<uuid:campaign_id>/archive/", "campaign_archive", Role.MEMBER)
def archive(request: MemberRequest, campaign_id: UUID) -> str:
    campaigns.set_status(request.member, campaign_id, Status.ARCHIVED)
    return "The campaign is archived, and its enrollments have ended."


@site.command("admin/campaigns/<uuid:campaign_id>/take-over/", "campaign_take_over", Role.ADMIN)
def take_over(request: MemberRequest, campaign_id: UUID) -> str:
    campaigns.take_over(request.member, campaign_id)
    return "The campaign is yours, and its mail leaves from your mailbox."


@site.command("admin/campaigns/<uuid:campaign_id>/retry/", "campaign_retry", Role.MEMBER)
def retry(request: MemberRequest, campaign_id: UUID) -> str:
    retry_stalled(request.member, campaign_id)
    return "Their emails will be drafted again."
