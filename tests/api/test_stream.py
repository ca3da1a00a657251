from contextlib import ExitStack

import pytest
from django.db import connection

from agencycore.scripted import Call, Reply, in_order
from agentic.accounts import tokens
from agentic.accounts.members import remove_member
from agentic.db.connection import release_connection
from agentic.db.notifications import APPLICATION_NAME
from agentic.lifecycle import run_manager
from agentic.observability import live, run_stream
from agentic.runs.models import Run
from tests.api.calling import access_token, child_of, watching
from tests.support import factories
from tests.support.driving import drive, eventually, pending


@pytest.fixture(autouse=True)
def only_live_events(monkeypatch):
    """Unless a test asks for `frequent_checks`, reading the row cannot make up for a lost event."""
    monkeypatch.setattr(run_stream, "CHECK_SECONDS", 3600)


@pytest.fixture
def frequent_checks(only_live_events, monkeypatch):
    monkeypatch.setattr(run_stream, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(run_stream, "GRACE_SECONDS", 0.05)


def first(name, stream):
    return next(data for event, data in stream if event == name)


def listeners():
    with connection.cursor() as cursor:
        sql = "SELECT pid FROM pg_stat_activity WHERE application_name = %s AND datname = current_database()"
        cursor.execute(f"{sql} AND state = 'idle' AND query LIKE 'LISTEN%%'", [APPLICATION_NAME])
        return [pid for (pid,) in cursor.fetchall()]


def test_a_run_is_followed_from_queued_to_its_result(api, run, model):
    model.script = in_order(Reply(calls=[Call("crm_search", {"query": "Acme"})]), Reply("Nothing\nfound, café."))
    with watching(api, run) as stream:
        drive(run)
        events = list(stream)

    assert [data["status"] for name, data in events if name == "status"] == ["running", "succeeded"]
    assert "crm.search" in [data["name"] for name, data in events if name == "span"]
    assert "".join(data["text"] for name, data in events if name == "text") == "Nothing\nfound, café."
    assert events[-1] == ("end", api.get(f"/runs/{run.id}").json())


def test_a_run_that_parks_names_its_approval(api, run, model):
    model.script = in_order(Reply(calls=[Call("email_send", {"to": ["a@example.com"], "subject": "A", "body": "B"})]))
    with watching(api, run) as stream:
        [approval] = pending(drive(run))

        assert first("run", stream)["pending_approval_id"] == str(approval.id)


def test_a_finished_run_ends_at_once(api, admin, run):
    run_manager.cancel(admin, run.id)
    with watching(api, run) as stream:
        assert [(name, data["status"]) for name, data in stream] == [("end", "cancelled")]


def test_a_stream_covers_descendants_and_nothing_else(api, admin, agent, run):
    child = child_of(run, "a")
    with watching(api, child) as of_child, watching(api, run) as of_root:
        runs = {"root": run, "sibling": child_of(run, "ab"), "child": child, "grandchild": child_of(child, "b")}
        for name, speaker in (runs | {"unrelated": factories.start(admin, agent)}).items():
            live.publish_text(speaker.root_run_id, speaker.id, speaker.id, name)
        run_manager.cancel(admin, run.id)

        assert [data["text"] for name, data in of_child if name == "text"] == ["child", "grandchild"]
        assert [data["text"] for name, data in of_root if name == "text"] == list(runs)


def test_an_idle_stream_is_kept_alive_and_ends_though_the_event_was_lost(api, run, frequent_checks):
    with watching(api, run) as stream:
        assert next(stream) == ("keep-alive", None)
        Run.objects.filter(pk=run.pk).update(status="cancelled")

        assert first("end", stream)["status"] == "cancelled"
        assert list(stream) == []


@pytest.mark.parametrize("lost", ["token", "membership"])
def test_a_stream_ends_with_the_right_to_read_it(connect, admin, run, frequent_checks, lost):
    member = factories.member(admin, "viewer")
    token, secret = tokens.create_api_token(member, "Watcher")
    with watching(connect(secret), run) as stream:
        if lost == "token":
            tokens.revoke_token(admin, token.id)
        else:
            remove_member(admin, member.id)

        assert first("error", stream)["context"]["code"] == "unauthenticated"
        assert list(stream) == []


def test_idle_streams_share_one_listener_and_hold_no_pooled_connection(connect, admin, run):
    def in_use():
        stats = connection.pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]

    api = connect(access_token(admin))
    with ExitStack() as stack:
        streams = [stack.enter_context(watching(api, run)) for _ in range(connection.pool.max_size + 3)]

        assert len(listeners()) == 1
        release_connection()
        eventually(lambda: in_use() == 0)
        run_manager.cancel(admin, run.id)
        assert {first("end", stream)["status"] for stream in streams} == {"cancelled"}


def test_the_listener_reconnects(api, run):
    with watching(api, run) as stream:
        [before] = listeners()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(%s)", [before])
        eventually(lambda: set(listeners()) - {before})
        live.publish_text(run.id, run.id, run.id, "Still here.")

        assert first("text", stream)["text"] == "Still here."
