import json
import re
from copy import deepcopy
from datetime import timedelta

import pytest
from slack_sdk import WebClient

from agencycore.scripted import Reply
from agentic.accounts.members import remove_member
from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.connections.connecting import connect, revoke
from agentic.connections.lookup import latest_connection
from agentic.context.sources import ContextItem, Tier, context_source
from agentic.contracts.refs import ResourceRef
from agentic.contracts.refusals import Refusal
from agentic.conversations.gateway import NormalizedMessage, receive
from agentic.conversations.models import Conversation, Message, SlackPost
from agentic.conversations.slack.identities import new_link_command
from tests.console.visitor import Visitor
from tests.conversations.talking import delegate
from tests.support import factories
from tests.support.driving import run_jobs, settle
from tests.support.scripts import DONE, calls, email, say
from tests.support.slack import SECRET, TOKEN, buttons, shown

CREDENTIALS = {"bot_token": TOKEN, "signing_secret": SECRET}


@pytest.fixture
def proposal(admin, slack, model, outbox):
    """Ask for an email in a direct message. Gives the post that asks for approval."""

    def proposal(**fields):
        say(model, delegate(factories.agent(admin, "email.send")), calls(email(**fields)), DONE)
        slack.say("UADA", "Write to Ada")
        settle()
        return slack.posts[-1]

    return proposal


def test_an_admin_connects_and_a_member_links_in_the_console(admin, unconnected_slack):
    slack, visitor, member = unconnected_slack, Visitor(admin), Visitor(factories.member(admin))
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert f"/slack/{admin.organization_id}/events" in visitor.open("/admin/slack/").text
    assert slack.send("events", challenge, secret="not known yet").json() == {"challenge": "abc"}

    [form] = [link for link in visitor.open("/admin/slack/").links if "/connections/" in link and "slack" in link]
    assert "invalid_auth" in visitor.press(form, "Connect", **CREDENTIALS | {"bot_token": "xoxb-no"}).text
    assert "Example Co" in visitor.press(form, "Connect", **CREDENTIALS).text
    assert TOKEN not in str(vars(latest_connection("slack")))
    assert slack.send("events", challenge).json() == {"challenge": "abc"}
    assert slack.send("events", challenge, secret="wrong").status_code == 401

    slack.say("UBO", re.search(r"link \w{24}", member.press("/admin/slack/", "Link my Slack account").text)[0])
    assert "UBO" in member.open("/admin/slack/").text
    assert "UBO" not in member.press("/admin/slack/", "Unlink").text


def test_a_token_that_lacks_a_scope_is_refused(admin, unconnected_slack):
    unconnected_slack.scopes = "chat:write"
    with pytest.raises(Refusal, match="lacks app_mentions:read, im:history"):
        connect(admin, "slack", CREDENTIALS)


@pytest.mark.parametrize("how", [{"secret": "wrong"}, {"age": 301}, {"X-Slack-Request-Timestamp": "soon"}])
def test_what_slack_did_not_just_sign_is_refused(slack, how):
    for route, body in ("events", slack.event("UADA", "Hello")), ("actions", "payload={}"):
        assert slack.send(route, body, **how).status_code == 401
    assert not Message.objects.exists()


def test_a_delivery_is_acknowledged_before_any_work_and_its_retries_change_nothing(slack, model):
    prompts, body, calls_before = say(model, DONE), slack.event("UADA", "Hello"), slack.calls
    assert slack.send("events", body).status_code == 200
    assert (prompts, slack.calls) == ([], calls_before)
    for _ in range(2):
        assert slack.send("events", body, **{"X-Slack-Retry-Num": "1"}).status_code == 200
        run_jobs()
    assert [(post["channel"], post["text"]) for post in slack.posts] == [("DADA", "Done.")]


def test_bots_edits_and_other_events_are_ignored(slack):
    for fields in {"bot_id": "B1"}, {"subtype": "message_changed"}, {"type": "reaction_added"}, {"ts": None}:
        slack.say("UADA", "Hello", **fields)
    assert slack.send("events", "[]").status_code == slack.send("actions", "payload=1").status_code == 200
    assert not Message.objects.exists()


def test_an_unknown_identity_starts_nothing_and_is_told_once_in_private(slack):
    body = slack.event("UNEW", "Send the payroll", "C1")
    for _ in range(2):
        slack.send("events", body)
        run_jobs()
    [post] = slack.posts
    assert (post["method"], post["user"], "/admin/slack/" in shown(post)) == ("chat.postEphemeral", "UNEW", True)
    assert not Conversation.objects.exists()


def test_a_code_links_once_and_not_late(admin, slack, clock):
    used, late = (new_link_command(factories.member(admin)) for _ in range(2))
    slack.say("UBO", f"`{used}`")
    slack.say("UCY", used)
    clock.shift(timedelta(minutes=11))
    slack.say("UDI", late)
    run_jobs()
    assert ["now linked" in post["text"] for post in slack.posts] == [True, False, False]


def test_a_member_who_has_left_gets_nothing_more(admin, slack, model):
    member = factories.member(admin)
    slack.say("UBO", new_link_command(member))
    slack.say("UBO", "What do we earn?")
    remove_member(admin, member.id)
    slack.say("UBO", "Hello?")
    run_jobs()
    assert {post["method"] for post in slack.posts} == {"chat.postEphemeral"}


def test_a_thread_is_a_conversation_and_nothing_personal_reaches_its_channel(admin, slack, model, own_sources):
    context_source("diary", "Diary", Tier.MEMORY)(lambda request: [ContextItem(ResourceRef("note", "1"), "a secret")])
    prompts = say(model, delegate(factories.agent(admin)), Reply("It found a secret."), DONE, DONE, DONE)
    thread = slack.say("UADA", "Look it up", "C1")
    settle()
    slack.say("UADA", "What did it find?", "C1", thread_ts=thread)
    settle()
    assert [(post["channel"], post.get("thread_ts"), "secret" in shown(post)) for post in slack.posts] == [
        ("C1", thread, False),
        ("DADA", None, True),
        ("C1", thread, False),
    ]
    assert (prompts[2].user_messages, "secret" in str(prompts[2].body)) == (["Look it up", "What did it find?"], False)

    assert "Reply there" in Visitor(admin).open(Conversation.objects.get().get_absolute_url()).text
    with pytest.raises(Refusal, match="Reply there"):
        receive(NormalizedMessage(admin, Conversation.objects.get().id, "Between us", "key"))

    slack.say("UADA", "And here?", "C2", envelope={"is_ext_shared_channel": True})
    settle()
    assert (slack.posts[-1]["channel"], "a secret" in prompts[3].system) == ("DADA", True)


def test_text_stays_text_both_ways(slack, model):
    answer = "<!channel> <@UBO> @here [all](!everyone) ![x](https://x.example/?q=1&r=2) **b** `<#C1>`\n\n- one\n- two"
    prompts = say(model, Reply(answer), Reply("word " * 5000))
    slack.say("UADA", "Mail <mailto:a@b.example|a@b.example> &amp; <http://b.example|b.example> &lt;3 <#C1|sales>")
    slack.say("UADA", "Go on")
    run_jobs()
    assert prompts[0].user_messages == ["Mail a@b.example & b.example <3 #sales"]
    post, long = slack.posts
    assert shown(post) == (
        "&lt;!channel&gt; &lt;@UBO&gt; @here [all](!everyone) !<https://x.example/?q=1&amp;r=2|x> *b* `&lt;#C1&gt;`"
        "\n\n• one\n• two"
    )
    assert "<" not in post["text"]
    assert (post["blocks"][0]["text"]["verbatim"], post["unfurl_links"], post["unfurl_media"]) == (True, False, False)
    assert shown(long).endswith("|Read the rest>")


def test_a_button_decides_the_same_row_once_and_only_for_who_may(admin, slack, proposal):
    factories.rule(admin, "email.send", "require_approval", approver_role="admin")
    slack.say("UBO", new_link_command(factories.member(admin)))
    post = proposal(body="Hi <!here>.")
    as_asked = deepcopy(post)
    assert "body: Hi &lt;!here&gt;." in shown(post)
    slack.press("UNEW", post, "Approve")
    slack.press("UBO", post, "Approve")
    assert Approval.objects.get().status == "pending"

    slack.press("UADA", post, "Approve")
    slack.press("UADA", as_asked, "Reject")
    settle()
    assert (Approval.objects.get().status, Approval.objects.get().resolved_by) == ("approved", admin.user)
    assert (buttons(post), "was approved by" in shown(post)) == ([], True)
    said = " ".join(map(shown, slack.posts))
    assert all(words in said for words in ("do not know you", "need the admin role", "changed nothing", "Done."))


def test_a_decision_elsewhere_takes_the_buttons_away(admin, proposal):
    post = proposal()
    decide(admin, Approval.objects.get().id, approve=False)
    settle()
    assert (buttons(post), "was rejected by" in shown(post)) == ([], True)


def test_a_proposal_too_long_to_show_has_no_buttons(proposal):
    post = proposal(body="word " * 3000)
    assert (buttons(post), "/inbox/" in shown(post)) == ([], True)


def test_posts_wait_out_a_rate_limit_and_an_outage_in_order(slack, model, clock):
    say(model, Reply("One."), Reply("Two."))
    slack.faults, slack.calls = [(429, {"ok": False}, {"Retry-After": "30"}), (503, {"ok": False}, {})], 0
    for text in "ab":
        slack.say("UADA", text)
        run_jobs()
    assert (slack.calls, slack.posts) == (1, [])
    for seconds in 31, 2:
        clock.shift(timedelta(seconds=seconds))
        run_jobs()
    assert [post["text"] for post in slack.posts] == ["One.", "Two."]


def catch_up(clock):
    for _ in range(3):
        run_jobs()
        clock.shift(timedelta(seconds=20))


@pytest.mark.parametrize("thread", [None, "1.0"])
@pytest.mark.parametrize("mishap", [None, (504, {}, {}), (200, {"ok": False, "error": "internal_error"}, {})])
def test_a_post_whose_answer_is_lost_is_found_and_not_repeated(slack, model, clock, mishap, thread):
    say(model, DONE, DONE)
    slack.say("UADA", "Hello", thread_ts=thread)
    run_jobs()
    slack.mishaps = [mishap]
    slack.say("UADA", "Again", thread_ts=thread)
    catch_up(clock)
    assert [post["text"] for post in slack.posts] == ["Done.", "Done."]
    assert [row.ts for row in SlackPost.objects.exclude(message=None).order_by("created_at")] == [
        post["ts"] for post in slack.posts
    ]


def test_a_post_outlives_a_worker_that_stops_before_it_has_stored_the_answer(slack, model, clock, monkeypatch):
    def stopping(*arguments, **fields):
        monkeypatch.undo()
        WebClient.chat_postMessage(*arguments, **fields)
        raise SystemError

    say(model, DONE)
    monkeypatch.setattr(WebClient, "chat_postMessage", stopping)
    slack.say("UADA", "Hello")
    with pytest.raises(AssertionError, match="slack failed"):
        run_jobs()
    catch_up(clock)
    assert [post["ts"] for post in slack.posts] == [SlackPost.objects.exclude(message=None).get().ts]


@pytest.mark.parametrize(
    ("channel", "fault"), [(None, (500, {}, {})), ("C1", (503, {}, {})), ("C1", (200, {"error": "rate_limited"}, {}))]
)
def test_a_post_that_did_not_arrive_is_made_again(slack, model, clock, channel, fault):
    say(model, DONE)
    slack.faults = [fault]
    slack.say("UADA", "Hello", channel)
    catch_up(clock)
    assert [post["text"] for post in slack.posts] == ["Done."]


@pytest.mark.parametrize("shared", [False, True])
def test_a_doubtful_post_that_cannot_be_looked_for_is_followed_by_a_private_link(slack, model, clock, shared):
    say(model, DONE)
    SlackPost.objects.all().delete()
    slack.mishaps = [None]
    slack.say("UADA", "Hello", "C1", {"is_ext_shared_channel": shared})
    catch_up(clock)
    answer, notice = slack.posts
    assert (answer["text"], notice.get("user", notice["channel"])) == ("Done.", "DADA" if shared else "UADA")
    assert Conversation.objects.get().get_absolute_url() in shown(notice)


def test_a_post_that_slack_refuses_holds_up_no_other(slack, model):
    say(model, Reply("One."), Reply("Two."))
    slack.faults = [(200, {"ok": False, "error": "is_archived"}, {})]
    for text in "ab":
        slack.say("UADA", text)
    run_jobs()
    assert [post["text"] for post in slack.posts] == ["Two."]


def test_replies_outlast_a_refused_token_and_revoking_shuts_the_door(admin, slack, model):
    say(model, DONE)
    slack.faults = [(200, {"ok": False, "error": "token_revoked"}, {})]
    slack.say("UADA", "Hello")
    run_jobs()
    assert (latest_connection("slack").status, slack.posts) == ("needs_reauth", [])
    connection = connect(admin, "slack", CREDENTIALS)
    run_jobs()
    assert [post["text"] for post in slack.posts] == ["Done."]
    revoke(admin, connection.id)
    assert slack.send("events", slack.event("UADA", "Hello")).status_code == 401


def test_a_stranger_who_sends_a_file_is_also_told_that_nothing_was_done(slack):
    slack.say("UNEW", "Read this", subtype="file_share", files=[{"id": "F1"}])
    run_jobs()
    assert [post["text"][:17] for post in slack.posts] == ["I cannot read fil", "I do not know you"]


def test_a_notification_keeps_its_words_apart(slack, model):
    model.script = lambda prompt: Reply("Found **two**.\nSee `x`:\n\n- [One](/one/)\n- Two")
    slack.say("UADA", "Hello")
    run_jobs()
    assert slack.posts[0]["text"] == "Found two. See x: One Two"
