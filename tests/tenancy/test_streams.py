"""Each stream ends with each way of losing access, even while it has events to send."""

from datetime import timedelta
from itertools import islice

import pytest
from django.db import OperationalError
from django.utils import timezone

from agentic.accounts import members, tokens
from agentic.accounts.models import Token, User
from agentic.conversations import gateway
from agentic.conversations import stream as conversation_stream
from agentic.observability import event_stream, live, run_stream
from agentic.observability.event_stream import EventStream
from tests.api.calling import PREFIX, access_token, watching
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support.driving import eventually

STREAMS = {
    ("token", "run"): PREFIX + "/runs/{}/stream",
    ("token", "conversation"): PREFIX + "/conversations/{}/stream",
    ("session", "run"): "/admin/runs/{}/",
    ("session", "conversation"): "/admin/chat/{}/",
}
# What happens to the watcher, and the streams that it ends.
LOSSES = {
    "removed": ({"token", "session"}, lambda admin, member, visitor: members.remove_member(admin, member.id)),
    "deactivated": (
        {"token", "session"},
        lambda admin, member, visitor: User.objects.filter(pk=member.user_id).update(is_active=False),
    ),
    "new password": (
        {"token", "session"},
        lambda admin, member, visitor: members.change_password(member, "another long password"),
    ),
    "logged out": ({"session"}, lambda admin, member, visitor: visitor.post("/admin/logout/")),
    "revoked": (
        {"token"},
        lambda admin, member, visitor: tokens.revoke_token(admin, member_token(member).get().id),
    ),
    "expired": (
        {"token"},
        lambda admin, member, visitor: member_token(member).update(expires_at=timezone.now() - timedelta(seconds=1)),
    ),
    "made a viewer": ({"conversation"}, lambda admin, member, visitor: members.change_role(admin, member.id, "viewer")),
}


def member_token(member):
    return Token.objects.filter(member=member, kind=Token.Kind.ACCESS)


def test_every_kind_of_stream_is_covered():
    assert set(EventStream.__subclasses__()) == {run_stream.RunStream, conversation_stream.ConversationStream}


@pytest.mark.parametrize(
    ("loss", "door", "subject"), [(loss, *kind) for loss in LOSSES for kind in STREAMS if LOSSES[loss][0] & set(kind)]
)
def test_a_stream_ends_when_access_does(admin, connect, live_url, monkeypatch, loss, door, subject):
    for module in run_stream, conversation_stream:
        monkeypatch.setattr(module, "CHECK_SECONDS", 0.05)
    member = make.member(admin)
    row = make.start(member, make.agent(admin)) if subject == "run" else gateway.open_conversation(member)
    visitor, client = Visitor(member), connect(access_token(member) if door == "token" else None)
    client.cookies.update({name: cookie.value for name, cookie in visitor.client.cookies.items()})
    address, headers = live_url + STREAMS[door, subject].format(row.id), {"Accept": "text/event-stream"}

    def events(lines):
        for line in filter(lambda line: line.startswith(("event: ", ":")), lines):
            live.publish_text(row.id, row.id, row.id, "More.")
            yield line.removeprefix("event: ")

    with client.stream("GET", address, headers=headers) as response:
        heard = events(response.iter_lines())
        assert "text" in heard
        LOSSES[loss][1](admin, member, visitor)

        assert list(islice(heard, 200))[-1] == "error"
    assert client.get(address, headers=headers).status_code in (302, 401, 403)


def test_a_stream_that_cannot_check_sends_nothing_until_it_can(admin, connect, monkeypatch):
    def no_connection(secret):
        tries.append(secret)
        raise OperationalError

    monkeypatch.setattr(event_stream, "RETRY_SECONDS", 0.02)
    member, tries = make.member(admin), []
    run = make.start(member, make.agent(admin))
    with watching(connect(access_token(member)), run) as stream:
        with monkeypatch.context() as outage:
            outage.setattr(tokens, "authenticate", no_connection)
            members.remove_member(admin, member.id)
            live.publish_text(run.id, run.id, run.id, "Not for someone who has left.")
            eventually(lambda: tries)

        assert [name for name, _ in stream if name != "keep-alive"] == ["error"]
