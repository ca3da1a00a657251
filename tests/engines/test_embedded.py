"""The embedded engine by itself, serving a stand-in for a worker."""

from contextlib import contextmanager
from datetime import timedelta
from queue import SimpleQueue
from threading import Event, Thread
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone
from procrastinate.contrib.django import app

from agentic.db.notifications import APPLICATION_NAME
from agentic.engine import embedded
from agentic.engine.port import Cron, Lane, Service, Wakeup
from tests.support.driving import eventually

pytestmark = pytest.mark.usefixtures("db")


@contextmanager
def serving(*crons):
    heard = SimpleQueue()
    service = Service(heard.put, crons, Event(), Event())
    thread = Thread(target=embedded.ENGINE.serve, args=[service])
    thread.start()
    try:
        assert service.ready.wait(30)
        yield heard
    finally:
        service.stopping.set()
        thread.join()


def wakeup(seconds=0):
    return Wakeup(uuid4(), uuid4(), Lane.BATCH, timezone.now() + timedelta(seconds=seconds))


def rows(sql, *params):
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def test_a_backlog_and_a_timer_all_arrive():
    timer, backlog = wakeup(0.3), [wakeup() for _ in range(500)]
    with serving() as heard:
        embedded.ENGINE.deliver([timer, *backlog])
        assert {heard.get(timeout=30) for _ in range(501)} == {timer, *backlog}
        assert timezone.now() >= timer.at - timedelta(milliseconds=10)


def test_a_lost_listener_does_not_wait_for_a_slow_cron(monkeypatch):
    monkeypatch.setattr("agentic.engine.port.RECONNECT_SECONDS", 0.05)
    began, done = Event(), Event()
    app.configure_task("slow", allow_unknown=True).defer(timestamp=0)
    listeners = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = %s"
    others = set(rows(listeners, APPLICATION_NAME))
    with serving(Cron("slow", "0 0 1 1 *", lambda: began.set() or done.wait())) as heard:
        try:
            assert began.wait(30)
            [(pid,)] = set(rows(listeners, APPLICATION_NAME)) - others
            assert rows("SELECT pg_terminate_backend(%s, 10000)", pid) == [(True,)]
            eventually(lambda: embedded.ENGINE.deliver([wakeup()]) or not heard.empty())
        finally:
            done.set()


def test_wakeups_that_the_first_release_stored_go_without_an_error(caplog):
    app.configure_task("agent.run", allow_unknown=True, queue="batch").defer(**wakeup().as_json())
    with serving():
        eventually(lambda: not rows("SELECT 1 FROM procrastinate_jobs WHERE task_name = 'agent.run'"))
    assert not [record.message for record in caplog.records if record.levelname == "ERROR"]
