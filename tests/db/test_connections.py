"""The database backend, and the way in which hand-written statements are sent."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from threading import Event
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest
from django.db import NotSupportedError, OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext
from psycopg.pq import ExecStatus

from agencycore.scripted import Call
from agentic.db import statements
from agentic.db.backend import base
from agentic.db.background import in_the_background
from agentic.db.connection import query, release_connection
from tests.support import factories as make
from tests.support.driving import drive, eventually
from tests.support.nodes import tool
from tests.support.scripts import DONE, calls, say

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def marks():
    """Counts the rows of a scratch table."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE marks ()")
        yield lambda: len(query("TABLE marks", {}))
        cursor.execute("DROP TABLE marks")


def backend():
    return query("SELECT pg_backend_pid() AS pid", {})[0]["pid"]


def hang_up(pid):
    with psycopg.connect(**{**connection.get_connection_params(), "autocommit": True}) as other:
        other.execute("SELECT pg_terminate_backend(%s)", [pid])
        eventually(lambda: not other.execute("SELECT FROM pg_stat_activity WHERE pid = %s", [pid]).rowcount)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("it's \\ '); DROP TABLE runs; -- %(x)s $1 é", "text"),
        (["a'b", 'c"d', "e\\f", "{,}", "NULL"], "text[]"),
        ([], "uuid[]"),
        (uuid4(), "uuid"),
        (datetime(2027, 1, 2, 3, 4, 5, 6, UTC), "timestamptz"),
        (Decimal("0.0000000001"), "numeric"),
        (-(2**40), "bigint"),
        (False, "boolean"),
        (None, "text"),
    ],
)
def test_a_value_comes_back_as_it_went(value, kind):
    assert query(f"SELECT %(value)s::{kind} AS value", {"value": value}) == [{"value": value}]


def test_statements_outlive_the_transaction_that_prepared_them(marks):
    with transaction.atomic():
        query("INSERT INTO marks DEFAULT VALUES RETURNING 'first use'", {})
        transaction.set_rollback(True)
    query("INSERT INTO marks DEFAULT VALUES RETURNING 'first use'", {})
    assert marks() == 1


def test_the_log_of_queries_has_a_statements_text():
    with CaptureQueriesContext(connection) as logged:
        query("SELECT %(a)s::text LIKE '5%%', %(b)s::int", {"a": "it's 5%", "b": None})
    assert [entry["sql"] for entry in logged] == ["SELECT 'it''s 5%'::text LIKE '5%', NULL::int"]


def test_a_statement_is_prepared_again_after_a_migration_changed_its_result(marks):
    query("INSERT INTO marks DEFAULT VALUES", {})
    assert query("SELECT * FROM marks", {}) == [{}]
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE marks ADD number int")
    with pytest.raises(NotSupportedError):
        query("SELECT * FROM marks", {})
    assert query("SELECT * FROM marks", {}) == [{"number": None}]


def test_runs_go_on_when_a_newer_release_adds_columns(admin, model):
    def alter(change):
        with connection.cursor() as cursor:
            for table in "runs", "claims", "session_turns", "usage", "spans":
                cursor.execute(f"ALTER TABLE {table} {change}")

    agent = make.agent(admin, "crm.search")
    say(model, *[calls(Call("crm_search", {"query": "a"})), DONE] * 2)
    drive(make.start(admin, agent))
    alter("ADD newer int NOT NULL DEFAULT 1")
    try:
        assert drive(make.start(admin, agent)).status == "succeeded"
    finally:
        alter("DROP newer")


def test_a_statement_commits_only_the_outermost_transaction(marks):
    with transaction.atomic():
        with transaction.atomic():
            query("INSERT INTO marks DEFAULT VALUES", {}, commit=True)
        transaction.set_rollback(True)
    assert marks() == 0


@pytest.mark.parametrize("trusted_seconds", [0, 3600])
def test_the_pool_hands_out_no_connection_that_was_closed_meanwhile(monkeypatch, trusted_seconds):
    monkeypatch.setattr(base, "TRUSTED_SECONDS", trusted_seconds)
    pid = backend()
    release_connection()
    hang_up(pid)
    for _ in range(connection.pool.max_size):
        assert backend() != pid
        release_connection()


def test_a_connection_that_breaks_in_use_is_an_operational_error():
    hang_up(backend())
    for _ in range(2):
        with pytest.raises(OperationalError):
            backend()
    release_connection()
    assert backend()


def test_so_is_one_that_libpq_has_not_yet_marked_closed():
    """As happens at times when the server crashes."""
    backend()
    pgconn = connection.connection.pgconn
    lost = SimpleNamespace(exec_=lambda commands: pgconn.make_empty_result(ExecStatus.FATAL_ERROR))
    with pytest.raises(psycopg.OperationalError):
        statements.send(SimpleNamespace(pgconn=lost, closed=False), b"SELECT")


def test_a_local_step_takes_two_round_trips_beside_its_own(admin, declare, monkeypatch):
    sent, send = [], statements.send
    name = declare(lambda call: sent.append("the tool"), local=True)
    run = make.start(admin, make.workflow(admin, tool("first", name), tool("second", name)))

    def spy(connection, commands):
        if not commands.startswith(b"PREPARE"):
            sent.append((commands.startswith(b"BEGIN"), commands.endswith(b"COMMIT")))
        return send(connection, commands)

    monkeypatch.setattr(statements, "send", spy)
    monkeypatch.setattr(base, "send", spy)
    monkeypatch.setattr("agentic.observability.live.notify", lambda *events: None)
    drive(run)
    first = sent.index("the tool")
    assert sent[first + 1 : first + 5] == [(False, True), (True, False), "the tool", (False, True)]


def test_a_request_is_told_of_an_outage_without_waiting_for_the_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(base.DatabaseWrapper, "waits_out_outages", False)
    monkeypatch.setattr(base.DatabaseWrapper, "_reached_at", 0)
    stopped = base.DatabaseWrapper({**connection.settings_dict, "HOST": str(tmp_path)}, "stopped")
    with pytest.raises(OperationalError, match="No such file"):
        stopped.ensure_connection()
    stopped.close_pool()


def test_background_work_leaves_connections_for_the_rest():
    holders, done, size = [], Event(), connection.pool.max_size

    def hold():
        with in_the_background():
            holders.append(backend())
            done.wait(30)
            release_connection()

    release_connection()
    with ThreadPoolExecutor(size * 2) as threads:
        for _ in range(size * 2):
            threads.submit(hold)
        try:
            eventually(lambda: len(holders) >= size * 3 // 4)
            assert backend() not in holders
            assert len(holders) == size * 3 // 4
        finally:
            done.set()
    assert len(holders) == size * 2
