"""A fictional organization's first week: something of every feature, and runs parked in every way."""

from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from agencycore.dev.demo import ADMIN_EMAIL, ensure_demo
from agencycore.provisioning import create_organization
from agentic.accounts.invitations import invite
from agentic.accounts.members import create_user, seat
from agentic.accounts.models import Member
from agentic.accounts.tenancy import all_tenants
from agentic.approvals.decisions import decide
from agentic.connections.connecting import revoke
from agentic.definition_files.applying import apply
from agentic.definitions.models import Definition
from agentic.insights.alerts import save_alert
from agentic.lifecycle import run_manager
from capabilities.outreach.campaigns import set_status
from capabilities.outreach.models import Campaign
from capabilities.signals.models import Prospect, SavedSearch
from tests.areas.tables import upload
from tests.conversations.talking import Chat
from tests.outreach.desk import Correspondents, Desk
from tests.support import factories as make
from tests.support.driving import drive, pending, settle

CONTACTS = """Name,Email,Company,Title
Zoë Müller,zoe@muehle.example,Mühle & Söhne,Buyer
Kenji Sample,kenji@tools.example,Sample Tools,Founder
No Address,not an address,Sample Tools,
Lee Leaver,lee@tools.example,Sample Tools,Intern
"""


def found():
    """Two organizations. Gives the admin of the busy one."""
    create_organization("Quiet Ltd", "owner@quiet.example", make.PASSWORD)
    ensure_demo(make.PASSWORD)
    with all_tenants():
        return Member.objects.get(user__email=ADMIN_EMAIL)


def set_up(admin, post):
    apply(admin, {"history.yaml": Path(__file__).with_suffix(".yaml").read_text()}, publish=True)
    invite(admin, "newcomer@example.com", "viewer")
    save_alert(admin, name="Failures", metric="failed_runs", threshold=5)
    post("/webhooks", name="Shop", kind="signed", event_type="webhook.shop")
    post("/tokens", name="Nightly import")
    post("/memories", text="We sign off with first names only.", scope="organization")
    post("/suppressions", addresses=["gone@acme.example"], note="Asked by phone.")
    handbook = SimpleUploadedFile("Handbook.md", b"# Refunds\n\nWe refund any order within 30 days.")
    post("/knowledge/upload", files={"file": handbook})


def do_business(admin, post):
    contacts = str(upload(admin, CONTACTS, "contacts.csv").id)
    post("../crm/imports", upload_id=contacts, kind="person", list_name="Spring fair")
    post("/batches", definition_id=_id("Researcher"), source={"kind": "upload", "id": contacts}, cap_cents=100)
    post(f"/saved-searches/{SavedSearch.objects.get().id}/runs")
    post("/events", type="lead.found", data={"company": "Sample Tools"})
    Chat(admin).ask("Within how many days do we refund an order?")
    post(f"/prospects/{Prospect.objects.earliest('id').id}/promote")
    post("/erasures", email="lee@tools.example")
    settle()


def correspond(admin, mail, clock):
    """A colleague's campaign, from the first email to an answered reply. Their mailbox is gone before the dump."""
    sam = seat(admin.organization, create_user("sam@example.com", make.PASSWORD), "member")
    mailbox = mail.connect(sam)
    desk = Desk(sam, Correspondents(mail, mailbox), clock)
    desk.enroll()
    desk.decide()
    desk.post.reply("Yes, please count me in.")
    desk.wait(hours=1)
    desk.decide()
    revoke(sam, mailbox.id)


def end_runs(admin):
    for company, approve in ("Approved Co", True), ("Rejected Co", False):
        run = _greet(admin, "Greeter", company)
        decide(admin, pending(run)[0].id, approve=approve, note="Checked.")
    run_manager.cancel(admin, _greet(admin, "Onboard", "Cancelled Co").id)
    _start(admin, "Follow up")  # It fails for want of a company.
    settle()


def park_runs(admin):
    campaign = Campaign.objects.get(name="Operations workshop")
    set_status(admin, campaign.id, "active")
    settle()
    return {
        "approval": _greet(admin, "Greeter", "Approval Co"),
        "event": drive(_start(admin, "Chase payment", order="A-1042", email="accounts@event.example")),
        "timer": drive(_start(admin, "Follow up", company="Timer Co")),
        "child": _greet(admin, "Onboard", "Child Co"),
        "queue": _start(admin, "Follow up", company="Queue Co"),
    }


def _id(name):
    return str(Definition.objects.get(name=name).id)


def _start(admin, name, **given):
    return make.start(admin, Definition.objects.get(name=name), given)


def _greet(admin, name, company):
    return drive(_start(admin, name, company=company, email=f"hello@{company.split()[0].lower()}.example"))
