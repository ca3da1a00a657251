import signal

import pytest
from django.db import connection

from agencycore.scripted import Call, Failure
from agentic.accounts.tenancy import tenant
from agentic.approvals.decisions import decide
from agentic.lifecycle import run_manager
from agentic.observability.models import Span, Usage
from agentic.runs.models import Source
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import eventually, pending, reaches
from tests.support.scripts import DONE, HeldModel, calls, email, say

CREATE = Call("crm_create_company", {"name": "Acme"})


@pytest.fixture
def agent(admin):
    return make.agent(admin, "crm.create_company", "email.send")


def test_a_run_parks_and_goes_on_when_it_is_approved(admin, agent, model, deployment):
    say(model, calls(CREATE), Failure(429, retry_after=1), calls(email()), DONE)
    run = make.start(admin, agent)
    [approval] = eventually(lambda: pending(run))
    decide(admin, approval.id, approve=True)
    reaches(run, "succeeded")
    assert (Company.objects.count(), len(deployment.smtp.messages), Usage.objects.count()) == (1, 1, 3)


def test_an_approval_expires_by_its_timer(admin, agent, model, deployment):
    make.rule(admin, "email.send", "require_approval", approval_ttl_seconds=1)
    say(model, calls(email()))
    assert reaches(make.start(admin, agent), "failed").error["code"] == "approval_expired"


def test_a_slow_model_keeps_its_lease(admin, agent, model, deployment):
    say(model, calls(CREATE, delay=6), DONE)
    assert reaches(make.start(admin, agent), "succeeded").segment == 1


def test_no_organization_or_lane_takes_all_the_slots(admin, stranger, agent, model, deployment):
    model.script = held = HeldModel(DONE)
    batch = [
        run_manager.start(run_manager.StartRunCommand(admin, agent.id, {}, str(n), Source.TRIGGER)).run
        for n in range(8)
    ]
    eventually(lambda: len(held.waiting) == 4)

    reaches(make.start(admin, agent, {"hurry": "interactive"}), "succeeded")
    with tenant(stranger.organization_id):
        command = run_manager.StartRunCommand(
            stranger, make.agent(stranger).id, {"hurry": "batch"}, "k", Source.TRIGGER
        )
        reaches(run_manager.start(command).run, "succeeded")
    assert len(held.waiting) == 4

    held.released.set()
    for run in batch:
        reaches(run, "succeeded")


def test_a_worker_killed_in_mid_call_repeats_nothing(admin, agent, model, deployment):
    model.script = held = HeldModel(calls(CREATE), DONE, at_turn=1)
    thinking = make.start(admin, agent)
    eventually(lambda: held.waiting)
    deployment.smtp.acknowledging.clear()
    say(model, calls(email()))
    sending = make.start(admin, agent)
    decide(admin, eventually(lambda: pending(sending))[0].id, approve=True)
    eventually(lambda: deployment.smtp.messages)

    deployment.worker.stop(signal.SIGKILL)
    held.released.set()
    say(model, DONE, DONE)
    deployment.start()

    reaches(thinking, "succeeded")
    [question] = eventually(lambda: pending(sending))
    decide(admin, question.id, approve=True, answer="happened")
    reaches(sending, "succeeded")
    assert (Company.objects.count(), len(deployment.smtp.messages)) == (1, 1)
    assert not Span.objects.filter(status="running").exists()


def test_sigterm_lets_the_turn_in_hand_finish_and_hands_the_run_back(admin, agent, model, deployment):
    say(model, calls(CREATE, delay=2), DONE)
    run = reaches(make.start(admin, agent), "running")
    eventually(lambda: Span.objects.filter(kind="segment").exists())

    assert deployment.worker.stop() == 0
    run.refresh_from_db()
    assert (run.status, run.crashes, Company.objects.count()) == ("queued", 0, 0)
    deployment.start()
    reaches(run, "succeeded")
    assert (Usage.objects.count(), Company.objects.count()) == (2, 1)


def test_runs_outlive_an_engine_that_loses_everything(admin, agent, model, deployment):
    say(model, calls(email()), Failure(429, retry_after=5))
    approved = reaches(make.start(admin, agent), "waiting")
    timed = reaches(make.start(admin, agent), "waiting")

    deployment.crash()
    decide(admin, pending(approved)[0].id, approve=True)
    started, cancelled = make.start(admin, agent), make.start(admin, agent)
    assert run_manager.cancel(admin, cancelled.id).status == "cancelled"
    prompts = say(model, DONE, DONE, DONE)
    deployment.start()

    for run in approved, timed, started:
        reaches(run, "succeeded")
    assert (len(prompts), len(deployment.smtp.messages)) == (3, 1)


def test_a_worker_whose_connections_are_cut_takes_new_work_beside_a_slow_call(admin, agent, model, deployment):
    model.script = held = HeldModel(DONE)
    slow = make.start(admin, agent)
    eventually(lambda: held.waiting)
    with connection.cursor() as cursor:
        workers = "datname = current_database() AND application_name = 'worker'"
        cursor.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {workers}")
        assert cursor.rowcount

    reaches(make.start(admin, agent, {"hurry": True}), "succeeded")
    held.released.set()
    reaches(slow, "succeeded")
