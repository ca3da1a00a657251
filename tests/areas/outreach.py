from agentic.approvals.models import RaisedBy
from agentic.approvals.requests import Proposal, Terms, request_approval
from agentic.runs.models import Run
from capabilities.crm.authors import Author
from capabilities.crm.writing import upsert_person
from capabilities.outreach.advancing import advance
from capabilities.outreach.campaigns import create_campaign
from capabilities.outreach.enrollments import enroll
from capabilities.outreach.jobs import advance as owner_job
from capabilities.outreach.models import Campaign
from tests.support import factories

FOR_VIEWERS = {"campaigns", "campaign", "enrollment"}
FOR_MEMBERS = {"campaign_add", "outreach_enroll", "campaign_pause", "enrollment_exit"}

# A member may manage only a campaign of their own, and these are the admin's.
ROUTES = {
    "GET /outreach/campaigns": ("viewer", None),
    "POST /outreach/campaigns": ("member", {"name": "New"}),
    "GET /outreach/campaigns/{campaign}": ("viewer", None),
    "PATCH /outreach/campaigns/{campaign}": ("admin", {"name": "Renamed"}),
    "POST /outreach/campaigns/{campaign}/status": ("member", {"status": "paused"}),
    "POST /outreach/campaigns/{campaign}/reassign": ("admin", None),
    "GET /outreach/campaigns/{campaign}/enrollments": ("viewer", None),
    "POST /outreach/campaigns/{campaign}/enrollments": (
        "admin",
        {"person_kind": "crm.person", "person_id": "{person}"},
    ),
    "GET /outreach/enrollments/{enrollment}": ("viewer", None),
    "GET /outreach/enrollments/{enrollment}/timeline": ("viewer", None),
    "POST /outreach/enrollments/{enrollment}/evaluate": ("admin", None),
    "POST /outreach/enrollments/{enrollment}/exit": ("member", None),
    "GET /outreach/drafts": ("viewer", None),
    "GET /outreach/drafts/{draft}": ("viewer", None),
    "PATCH /outreach/drafts/{draft}": ("member", {"subject": "New"}),
    "POST /outreach/drafts/{draft}/approve": ("member", {"version": 1, "content_hash": "{hash}"}),
    "POST /outreach/drafts/{draft}/reject": ("member", {"mode": "skip"}),
    "GET /outreach/organization": ("viewer", None),
    "POST /outreach/organization/stop": ("admin", None),
    "POST /outreach/organization/resume": ("admin", None),
}


def _person(owner, name):
    return upsert_person(Author.of(owner), full_name=name, email=f"{factories.unique('p')}@people.example")[0]


def _proposed(owner, mark):
    """A draft that waits for review, made with no model."""
    campaign = create_campaign(owner, name=mark, description=mark)
    Campaign.objects.filter(pk=campaign.pk).update(status="active")
    enrollment = enroll(owner, campaign.id, "crm.person", _person(owner, mark).id)
    advance(enrollment.id, owner_job)
    draft = enrollment.drafts.get()
    run = Run.objects.get(pk=draft.run_id)
    email = Proposal(RaisedBy.ACTION, "email.send", {"to": [enrollment.email], "subject": mark, "body": mark}, mark)
    approval = request_approval(run, "send_first", email, Terms(mark))
    advance(enrollment.id, owner_job)
    return campaign, enrollment, draft, approval


def owned(admin):
    campaign, enrollment, draft, approval = _proposed(admin, "Ours")
    ids = {"campaign": campaign.id, "enrollment": enrollment.id, "draft": draft.id, "person": _person(admin, "Bo").id}
    return {"hash": approval.arguments_hash, **{name: str(value) for name, value in ids.items()}}


def furnish(owner, mark):
    campaign, enrollment, *_ = _proposed(owner, mark)
    return {"campaign_id": campaign.id, "enrollment_id": enrollment.id}
