import pytest

from agencycore.scripted import Failure
from agentic.accounts.members import change_role, remove_member
from agentic.accounts.models import Member
from agentic.approvals.decisions import decide
from agentic.connections.upkeep import revoke_leavers_connections
from agentic.definitions import authoring
from agentic.definitions.installing import installed
from agentic.lifecycle import run_manager
from agentic.policy.limits import set_daily_cap
from agentic.runs.models import Run
from capabilities.mail.outgoing import sending
from capabilities.outreach.briefing import facts
from capabilities.outreach.campaigns import set_status, take_over
from capabilities.outreach.definition_templates import TOUCH
from capabilities.outreach.enrollments import evaluate, retry_stalled
from tests.console.visitor import Visitor
from tests.outreach.desk import ADA, waiting
from tests.support import factories
from tests.support.driving import settle
from tests.support.refusals import refused


def test_a_failing_model_is_tried_three_times_and_then_a_person_is_needed(desk, model):
    working, model.script = model.script, lambda prompt: Failure(400, "No such model.")
    desk.enroll()
    with refused("wrong_state", "campaign drafts again"):
        run_manager.retry(desk.owner, desk.enrollment.drafts.get().run_id)
    for _ in range(4):
        desk.wait(minutes=61)
    assert (desk.drafts, "No such model." in desk.now.problem) == ([("first", "failed")] * 3, True)

    model.script = working
    assert retry_stalled(desk.owner, desk.campaign.id) == 1
    settle()
    assert (desk.drafts[-1], desk.now.problem) == (("first", "proposed"), "")


def test_a_review_that_expires_sends_nothing_and_is_drafted_again(desk):
    desk.enroll()
    [late] = waiting()
    desk.wait(days=3, minutes=1)
    assert decide(desk.owner, late.id, approve=True).status == "expired"
    desk.wait(minutes=61)
    assert (desk.drafts, desk.post.sent) == ([("first", "failed"), ("first", "proposed")], [])


def test_a_cancelled_run_stays_cancelled_until_a_person_says_otherwise(desk):
    run_manager.cancel(desk.owner, desk.enroll().active_run_id)
    desk.wait(days=30)
    assert (waiting(), "cancelled" in desk.now.problem) == ([], True)
    evaluate(desk.owner, desk.enrollment.id)
    settle()
    assert desk.drafts[-1] == ("first", "proposed")


def test_a_spent_cost_cap_delays_and_a_disabled_workflow_stalls(desk):
    set_daily_cap(desk.owner, 0)
    assert (desk.enroll().problem, desk.drafts) == ("", [])
    set_daily_cap(desk.owner, None)
    authoring.disable(desk.owner, installed(TOUCH).id)
    desk.wait(minutes=61)
    assert "is disabled" in desk.now.problem


def test_nothing_goes_out_for_an_owner_who_has_left(desk):
    colleague = factories.member(desk.owner, "admin")
    desk.enroll()
    [approval] = waiting()
    Member.objects.filter(pk=desk.owner.pk).delete()
    decide(colleague, approval.id, approve=True)
    settle()
    retry_stalled(colleague, desk.campaign.id)
    settle()
    assert (desk.post.sent, waiting(), "Its owner" in desk.now.problem) == ([], [], True)
    set_status(colleague, desk.campaign.id, "paused")
    with refused("wrong_state", "Its owner"):
        set_status(colleague, desk.campaign.id, "active")


def test_an_admin_takes_over_the_campaign_of_an_owner_who_has_left(desk, smtp):
    colleague = factories.member(desk.owner, "admin")
    written_to = desk.enroll()
    desk.decide()
    desk.enroll("bo@people.example", "Bo Example")
    with refused("wrong_state", "can still run"):
        take_over(colleague, desk.campaign.id)
    remove_member(colleague, desk.owner.id)
    revoke_leavers_connections()
    desk.wait(days=2, minutes=1)

    Visitor(colleague).press(f"/admin/campaigns/{desk.campaign.id}/", "Take it over")
    settle()
    desk.owner = colleague
    desk.decide()

    assert desk.drafts == [("first", "withdrawn"), ("first", "sent")]
    assert [email["To"] for email in smtp.messages] == ["bo@people.example"]
    written_to.refresh_from_db()
    assert written_to.ended_reason == "no_mailbox"  # Her reply would go to a mailbox that nobody reads.


def test_a_thread_goes_on_under_a_new_owner_while_its_mailbox_is_read(desk, smtp):
    colleague = factories.member(desk.owner, "admin")
    desk.enroll()
    desk.decide()
    change_role(colleague, desk.owner.id, "viewer")
    desk.wait(days=2, minutes=1)
    assert "An admin can take it over" in desk.now.problem

    take_over(colleague, desk.campaign.id)
    settle()
    desk.owner = colleague
    desk.decide()

    assert [(email["To"], email["In-Reply-To"]) for email in smtp.messages] == [(ADA, desk.now.thread_id)]


@pytest.fixture
def in_doubt(desk, monkeypatch):
    """The first email has gone, but its call broke off before that was noted."""
    desk.enroll()
    with monkeypatch.context() as patch:
        patch.setattr(sending, "confirm", lambda *_: 1 / 0)
        desk.decide()
    assert ([row.raised_by for row in waiting()], desk.now.state) == (["outcome_unknown"], "awaiting_approval")


@pytest.mark.parametrize("how", ["happened", "failed", "expired", "cancelled"])
def test_an_interrupted_send_is_never_repeated(desk, in_doubt, how):
    if how == "happened":
        desk.decide(answer="happened")
    elif how == "failed":
        desk.decide(False)
    elif how == "cancelled":
        run_manager.cancel(desk.owner, desk.now.active_run_id)
    desk.wait(days=3 if how == "expired" else 0, minutes=1)
    desk.wait(days=2, minutes=1)

    assert desk.drafts == [("first", "sent" if how == "happened" else "unknown"), ("nudge", "proposed")]
    why = facts(Run.objects.get(pk=desk.now.active_run_id).input)["Why now"]
    assert (len(desk.post.sent), "may not have gone" in why) == (1, how != "happened")


def test_send_again_is_checked_like_any_send(desk, in_doubt):
    desk.set_status("archived")
    desk.decide(answer="send_again")
    assert (len(desk.post.sent), desk.drafts) == (1, [("first", "unknown")])
