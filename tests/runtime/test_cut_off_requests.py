"""The bill for a request whose answer cannot be stored at once: its worker dies, or the database is down."""

import asyncio
from decimal import Decimal
from threading import Event
from uuid import uuid4

import pytest
from django.db import OperationalError, connection

from agencycore.scripted import Call, Failure, Reply
from agentic.observability.models import Usage
from agentic.observability.usage import meter, spent_today
from agentic.runtime.agent.agno.runtime import AgnoRuntime
from agentic.runtime.agent.session import Session
from agentic.runtime.tools.attempts import Attempt
from tests.support import factories as make
from tests.support.driving import Killed, drive, in_background, lose_lease, serve
from tests.support.scripts import DONE, calls, say


def die(*arguments):
    raise Killed


def kill(run, target, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(target, name, die)
        with pytest.raises(Killed):
            serve(run)
    lose_lease(run)


def bill():
    rows = list(Usage.objects.order_by("created_at"))
    assert all(row.cost_cents > 0 for row in rows)
    assert spent_today() == sum(row.cost_cents for row in rows)
    return ["estimate" if row.estimated else "count" for row in rows]


def test_each_request_that_a_death_cuts_off_is_estimated(admin, model):
    say(model, DONE)
    run = make.start(admin, make.agent(admin))
    for _ in range(2):
        kill(run, AgnoRuntime, "take_turn")
    assert (drive(run).status, bill()) == ("succeeded", ["estimate", "estimate", "count"])


def test_a_death_in_a_tool_call_adds_nothing(admin, model):
    say(model, calls(Call("crm_create_company", {"name": "Acme"})), DONE)
    run = make.start(admin, make.agent(admin, "crm.create_company"))
    kill(run, Attempt, "make")
    assert (drive(run).status, bill()) == ("succeeded", ["count", "count"])


def test_a_death_after_a_refused_request_adds_nothing(admin, model):
    model.script = lambda prompt: Failure(429)
    run = make.start(admin, make.agent(admin))
    kill(run, Session, "_after_fault")
    say(model, DONE)
    assert (drive(run).status, bill()) == ("succeeded", ["count"])


def test_a_late_count_takes_the_place_of_its_estimate(admin, model):
    run = make.start(admin, make.agent(admin))
    asked, over = Event(), Event()

    async def answer_late(prompt):
        asked.set()
        await asyncio.to_thread(over.wait, 60)
        return Reply("Late.", input_tokens=77_000)

    model.script = answer_late
    with in_background(lambda: serve(run)):
        assert asked.wait(30)
        lose_lease(run)
        say(model, DONE)
        status, meanwhile = drive(run).status, bill()
        over.set()
    assert (status, meanwhile, bill()) == ("succeeded", ["estimate", "count"], ["count", "count"])
    assert Usage.objects.earliest("created_at").input_tokens == 77_000


def test_a_charge_outlasts_an_outage_that_hides_its_commit(admin):
    outages = [OperationalError()]

    def lose_the_reply(execute, sql, *rest):
        result = execute(sql, *rest)
        if "INSERT" in sql and outages:
            raise outages.pop()
        return result

    with connection.execute_wrapper(lose_the_reply):
        meter(uuid4(), "exa", Decimal(1))
    assert (outages, bill()) == ([], ["count"])
