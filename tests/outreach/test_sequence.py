import json
from datetime import timedelta

import pytest

from agentic.accounts.editing import write_token
from agentic.approvals.models import Approval
from agentic.definitions import authoring
from agentic.definitions.installing import installed
from agentic.definitions.validation import draft_of, validate
from agentic.runs.models import LIVE, Run
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.models import Activity, Person
from capabilities.mail.models import Message
from capabilities.mail.suppression import suppress_by_hand
from capabilities.mail.unsubscribing import unsubscribe
from capabilities.outreach import jobs
from capabilities.outreach.campaigns import resume_all, stop_all
from capabilities.outreach.definition_templates import DRAFTER, TOUCH, WRITING
from capabilities.outreach.enrollments import evaluate, exit_enrollment
from tests.outreach.desk import ADA, Desk, waiting
from tests.support.driving import settle


def test_silence_gets_three_reviewed_emails_in_one_thread(desk):
    desk.enroll()
    for touch in (1, 2, 3):
        assert (desk.now.state, len(desk.post.sent)) == ("awaiting_approval", touch - 1)
        desk.decide()
        desk.wait(days=1)
        assert (desk.now.state, desk.now.touches_sent, waiting()) == ("active", touch, [])
        assert not Run.objects.filter(status__in=LIVE)
        desk.wait(days=1, minutes=1)

    first, *nudges = desk.post.sent
    assert (desk.now.ended_reason, Approval.objects.count(), first["To"]) == ("finished", 3, ADA)
    assert [(nudge["Subject"], nudge["References"].split()[0]) for nudge in nudges] == [
        ("Re: Spring workshop", first["Message-ID"])
    ] * 2
    assert Activity.objects.filter(person=desk.now.crm_person_id, type="email").count() == 3


def test_the_agent_has_the_crm_the_brief_and_the_organizations_own_skill(desk, prompts):
    skill = installed(WRITING)
    skill = authoring.save_draft(desk.owner, skill.id, write_token(skill), {"instructions": "Sign as the Bee Team."})
    authoring.publish(desk.owner, skill.id, write_token(skill))
    desk.enroll(current_title="Keeper of the hives")

    [prompt] = prompts
    assert "Sign as the Bee Team." in prompt.system
    assert "Keeper of the hives" in prompt.system
    assert ("Invite them." in prompt.user_messages[0], prompt.tools) == (True, {})
    for template in (TOUCH, DRAFTER):
        verdict = validate(draft_of(installed(template)))
        assert (verdict.issues, verdict.warnings) == ([], [])


def test_a_reply_withdraws_the_nudge_under_review_and_is_answered(desk, prompts):
    desk.reach_the_nudge()
    desk.post.reply("What does it cost?")
    desk.wait(minutes=2)
    assert desk.drafts[1:] == [("nudge", "withdrawn"), ("answer", "proposed")]
    assert json.loads(prompts[-1].user_messages[0])["request"]["emails"][-1]["body"] == "What does it cost?"

    desk.post.reply("And is lunch included?")
    desk.wait(minutes=2)
    desk.decide()
    desk.wait(days=30)
    assert desk.drafts[2:] == [("answer", "withdrawn"), ("answer", "sent")]
    assert (desk.now.ended_reason, desk.now.touches_sent, len(desk.post.sent)) == ("replied", 1, 2)


def test_an_out_of_office_notice_is_no_reply(desk):
    desk.reach_the_nudge()
    desk.post.out_of_office()
    desk.decide()
    assert (desk.drafts[-1], desk.now.replied_at) == (("nudge", "sent"), None)
    assert Message.objects.filter(kind="auto_reply").exists()


def change(desk, **fields):
    records.save(Author.of(desk.owner), Person.objects.get(email=ADA), **fields)


STOPS = {
    "replied": lambda desk: desk.post.write_apart(),
    "bounced": lambda desk: desk.post.bounce(),
    "opted_out": lambda desk: desk.post.reply("Please unsubscribe me."),
    "opted_out by link": lambda desk: unsubscribe(Message.objects.get()),
    "suppressed": lambda desk: suppress_by_hand(desk.owner, [ADA]),
    "exited": lambda desk: exit_enrollment(desk.owner, desk.enrollment.id),
    "archived": lambda desk: desk.set_status("archived"),
    "person_deleted": lambda desk: records.delete(Author.of(desk.owner), Person, desk.enrollment.crm_person_id),
    "address_changed": lambda desk: change(desk, email="ada@elsewhere.example"),
}


@pytest.mark.parametrize("stop", STOPS)
def test_an_approved_nudge_that_waits_its_turn_is_stopped(desk, stop):
    desk.reach_the_nudge()
    desk.set_status("paused")
    desk.decide()
    assert desk.drafts[-1] == ("nudge", "approved")
    STOPS[stop](desk)
    if stop != "archived":
        desk.set_status("active")
    desk.wait(days=30)
    assert (desk.now.ended_reason, desk.drafts[-1]) == (stop.split()[0], ("nudge", "withdrawn"))
    assert (len(desk.post.sent), waiting(), desk.now.active_run_id) == (1, [], None)


@pytest.mark.parametrize("stop", ["replied", "archived", "person_deleted", "address_changed"])
def test_the_check_at_the_moment_of_sending_needs_no_job(desk, stop, monkeypatch):
    desk.reach_the_nudge()
    monkeypatch.setattr(jobs.advancing, "advance", lambda *_: None)
    STOPS[stop](desk)
    desk.decide()
    assert (len(desk.post.sent), Run.objects.get(pk=desk.now.active_run_id).status) == (1, "succeeded")


@pytest.mark.parametrize("by_the_organization", [False, True])
def test_a_pause_holds_what_is_approved_and_drafts_nothing(desk, by_the_organization):
    ada = desk.enroll()
    if by_the_organization:
        stop_all(desk.owner)
    else:
        desk.set_status("paused")
    desk.decide()
    desk.enroll("bo@people.example", "Bo Example")
    desk.wait(days=5)
    assert (desk.post.sent, desk.drafts) == ([], [])

    resume_all(desk.owner)
    desk.set_status("active")
    assert ([email["To"] for email in desk.post.sent], desk.drafts) == ([ADA], [("first", "proposed")])
    assert ada.drafts.get().outcome == "sent"


def test_an_address_that_is_added_or_mended_before_the_first_email_is_used(desk):
    assert desk.enroll("").state == "needs_contact_data"
    Person.objects.update(email="typo@people.example")
    desk.wait(days=1, minutes=1)
    Person.objects.update(email=ADA)
    desk.decide()
    desk.decide()
    assert desk.drafts == [("first", "withdrawn"), ("first", "sent")]
    assert [email["To"] for email in desk.post.sent] == [ADA]


def test_evaluating_cuts_a_wait_short_once_and_never_the_last(desk):
    desk.enroll()
    for request_id in ("a", "b", "c"):
        evaluate(desk.owner, desk.enrollment.id)  # A draft is open.
        desk.decide()
        first = evaluate(desk.owner, desk.enrollment.id, request_id)
        settle()
    assert evaluate(desk.owner, desk.enrollment.id, "c") == first
    assert (len(desk.drafts), len(desk.post.sent), desk.now.state) == (3, 3, "active")
    assert desk.now.next_due_at - first.created_at > timedelta(days=1)


def test_without_a_mailbox_nobody_is_nudged_blind(admin, prompts, smtp, clock):
    desk = Desk(admin, None, clock)
    desk.enroll()
    desk.decide()
    desk.wait(days=3)
    assert (desk.now.ended_reason, len(smtp.messages), waiting()) == ("no_mailbox", 1, [])
