"""Leases, wake-ups and sweeps."""

from datetime import timedelta
from threading import Event

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from agencycore.scripted import Call
from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.engine.port import Wakeup, engine
from agentic.observability.models import Span, Usage
from agentic.runs import lease
from agentic.runs.wakeups import resend_wakeups, send_all_due
from agentic.runtime.models import SessionTurn
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive, in_background, lose_lease, serve
from tests.support.scripts import DONE, calls, email, say

CREATE = Call("crm_create_company", {"name": "Acme"})


@pytest.fixture
def delivered(monkeypatch):
    wakeups = []
    monkeypatch.setattr(engine(), "deliver", wakeups.extend)
    return wakeups


def take(run):
    return lease.take(Wakeup(run.id, run.organization_id, run.lane, timezone.now()))


def test_extra_and_stale_wakeups_do_nothing(admin, model):
    say(model, calls(email()))
    run = make.start(admin, make.agent(admin, "email.send"))
    for _ in range(3):
        serve(run)
    assert (drive(run).segment, Approval.objects.count()) == (1, 1)


def test_one_worker_at_a_time_holds_a_run_and_renewal_keeps_it(admin):
    run = make.start(admin, make.agent(admin))
    held = take(run)
    assert take(run) is None
    type(run).objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    lease.renew([held])
    assert lease.reclaim_leases() == 0


def test_a_run_cannot_park_past_a_decision(admin, model, smtp, monkeypatch):
    give_up = lease.give_up

    def decide_first(*args):
        with in_background(lambda: decide(admin, Approval.objects.get().id, approve=True)):
            pass
        give_up(*args)

    monkeypatch.setattr(lease, "give_up", decide_first)
    say(model, calls(email()), DONE)
    assert drive(make.start(admin, make.agent(admin, "email.send"))).status == "succeeded"


def test_the_answer_of_a_late_worker_is_paid_for_but_not_kept(admin, model):
    run = make.start(admin, make.agent(admin, "crm.create_company"))
    asked, fenced = Event(), Event()
    model.script = lambda prompt: asked.set() or (fenced.wait(10) and calls(CREATE))
    with in_background(lambda: serve(run)):
        assert asked.wait(30)
        lose_lease(run)
        fenced.set()

    say(model, DONE)
    assert drive(run).status == "succeeded"
    assert (Usage.objects.count(), SessionTurn.objects.count(), Company.objects.count()) == (2, 1, 0)


def test_a_draining_worker_hands_its_run_back_at_the_next_checkpoint(admin, model):
    stopping = Event()
    model.script = lambda prompt: stopping.set() or calls(CREATE)
    run = make.start(admin, make.agent(admin, "crm.create_company"))
    serve(run, stopping)
    run.refresh_from_db()
    assert (run.status, run.crashes, Company.objects.count()) == ("queued", 0, 0)

    say(model, DONE)
    assert (drive(run).status, Company.objects.count()) == ("succeeded", 1)


@pytest.mark.parametrize("how", ["the worker dies", "the segment raises", "the commit is refused"])
def test_a_run_that_keeps_crashing_fails_in_the_end(admin, model, declare, clock, how):
    def break_the_database(call):
        if how != "the commit is refused":
            raise OperationalError
        with connection.cursor() as cursor:
            cursor.execute("CREATE TEMPORARY TABLE once (n int UNIQUE INITIALLY DEFERRED)")
            cursor.execute("INSERT INTO once VALUES (1), (1)")

    say(model, calls(Call("test_tool")))
    run = make.start(admin, make.agent(admin, declare(break_the_database, local=True)))
    for _ in range(6):
        if how == "the worker dies":
            lose_lease(take(run))
        else:
            serve(run)
        clock.shift(timedelta(hours=1))
    assert drive(run).error["code"] == "crashed"
    assert not Span.objects.filter(status="running").exists()


def test_an_overdue_run_is_sent_again_with_backoff(admin, clock, delivered):
    clock.move_to(timezone.now(), tick=False)
    make.start(admin, make.agent(admin))
    sent = []
    for _ in range(8):
        clock.shift(6)
        resend_wakeups()
        sent.append(len(delivered))
    assert sent == [2, 3, 3, 4, 4, 4, 4, 5]


def test_the_engine_holds_a_timer_only_when_it_is_near(admin, model, clock, delivered):
    say(model, calls(email()))
    run = drive(make.start(admin, make.agent(admin, "email.send")))
    send_all_due("runs")
    assert len(delivered) == 1

    clock.move_to(run.due_at - timedelta(seconds=30))
    resend_wakeups()
    assert delivered[-1].at == run.due_at


def test_a_worker_that_connects_is_sent_a_whole_backlog(admin, delivered, monkeypatch):
    monkeypatch.setattr("agentic.runs.wakeups.SWEEP_BATCH", 2)
    agent = make.agent(admin)
    runs = [make.start(admin, agent) for _ in range(5)]
    delivered.clear()
    send_all_due("runs")
    assert [wakeup.id for wakeup in delivered] == [run.id for run in runs]
