import json
import signal
from contextlib import contextmanager
from uuid import UUID

import psycopg
import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from agencycore.scripted import Reply
from agentic.accounts.editing import write_token
from agentic.approvals.decisions import decide
from agentic.definitions import authoring
from agentic.definitions.declared import TEMPLATES
from agentic.definitions.models import Definition
from agentic.definitions.templates import fork
from agentic.observability.models import Span, Usage
from agentic.runs.models import Run
from agentic.triggers.deliveries import receive_signed
from agentic.triggers.models import Trigger
from agentic.triggers.webhooks import create_webhook
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import eventually, pending, reaches
from tests.support.nodes import PATIENT, approval, child, company, delay, parallel, ref, wait
from tests.support.processes import ENGINES
from tests.support.scripts import DONE, HeldModel


def email_sequence(admin):
    copy = fork(admin, UUID(TEMPLATES["mail.sequence"].id))
    for draft in Definition.objects.order_by("-created_at"):
        authoring.publish(admin, draft.id, write_token(draft))
    return copy


def deliver(credentials, data):
    body, now = json.dumps(data), timezone.now()
    signature = Webhook(credentials.secret).sign("delivery-1", now, body)
    headers = {
        "webhook-id": "delivery-1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    receive_signed(credentials.webhook.id, headers, body.encode(), lambda: data)


@contextmanager
def stuck_at(run, step):
    """Hold a node's claim from another connection, so that the worker stops there. Yields a wait for that."""
    with psycopg.connect(**connection.get_connection_params()) as other, other.transaction(force_rollback=True):
        other.execute(
            "INSERT INTO claims (organization_id, journal_id, path, step, run_id, state, attempt)"
            " VALUES (%s, %s, '', %s, %s, 'claimed', 1)",
            [run.organization_id, run.id, step, run.id],
        )
        blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        yield lambda: eventually(lambda: other.execute(blocked).fetchone(), seconds=90)


def test_the_email_sequence_is_one_run_through_a_kill_at_every_node(admin, model, deployment):
    def kill_and_restart(meanwhile=lambda: None):
        deployment.worker.stop(signal.SIGKILL)
        meanwhile()
        deployment.start()

    smtp, replies = deployment.smtp, create_webhook(admin, "Replies", "signed", "email.received")
    model.script = drafting = HeldModel(Reply('{"subject": "Hello", "body": "A few words."}'))
    run = make.start(admin, email_sequence(admin), {"company": "Acme", "email": "ada@example.com"})

    eventually(lambda: drafting.waiting)
    kill_and_restart(drafting.released.set)  # In the draft.
    [gate] = eventually(lambda: pending(run))
    smtp.acknowledging.clear()
    kill_and_restart(lambda: decide(admin, gate.id, approve=True))  # At the gate.
    eventually(lambda: smtp.messages)
    kill_and_restart(smtp.acknowledging.set)  # In the send.
    decide(admin, eventually(lambda: pending(run))[0].id, approve=True, answer="happened")
    eventually(lambda: run.refresh_from_db() or run.waiting_on == "event")
    assert (run.due_at - timezone.now()).days == 2  # Just under three.

    deployment.worker.stop(signal.SIGKILL)  # In the wait.
    deliver(replies, {"thread_id": smtp.messages[0]["Message-ID"], "body": "Tell me more."})
    deployment.start()
    [answer] = eventually(lambda: pending(run))
    decide(admin, answer.id, approve=True)

    assert reaches(run, "succeeded").result["output"] == {"silent": False}
    answers = Usage.objects.filter(estimated=False).count()  # A kill just before a request may leave an estimate.
    assert (answer.step, smtp.recipients, answers) == ("send_answer", ["ada@example.com"] * 2, 2)
    assert not Span.objects.filter(status="running").exists()


def test_a_kill_at_a_branch_or_inside_a_local_write_repeats_nothing(admin, deployment):
    choose = {
        "type": "branch",
        "id": "if",
        "cases": [{"when": {"op": "exists", "path": "run.id"}, "then": company("a")}],
    }
    run = make.start(admin, make.workflow(admin, approval("one"), choose, approval("two"), company("b")))
    for step in "if", "b":
        [asked] = eventually(lambda: pending(run))
        with stuck_at(run, step) as worker_is_stuck:
            decide(admin, asked.id, approve=True)
            worker_is_stuck()
            deployment.worker.stop(signal.SIGKILL)
        deployment.start()
    reaches(run, "succeeded")
    assert sorted(Company.objects.values_list("name", flat=True)) == ["a", "b"]


def test_trees_wider_and_deeper_than_the_slots_finish(admin, model, deployment):
    model.script = lambda prompt: DONE
    agent = make.agent(admin)
    wide = make.workflow(admin, parallel("p", *(child(f"a{n}", agent) for n in range(6))))
    root = make.workflow(admin, parallel("p", *(child(f"w{n}", wide) for n in range(6))), delay("nap", 1))
    reaches(make.start(admin, root), "succeeded")
    assert Run.objects.filter(status="succeeded").count() == 43


def test_a_silent_wait_times_out_by_its_timer(admin, deployment):
    flow = make.workflow(admin, wait("w", timeout_seconds=1, **PATIENT), output=ref("steps.w"))
    assert reaches(make.start(admin, flow), "succeeded").result["output"]["timed_out"]


def test_two_workers_fire_a_schedule_once(admin, deployment):
    second = deployment.new_worker("second").start("Worker ready")
    try:
        trigger = make.trigger(admin, make.workflow(admin, company("tick")), cron="0 0 1 1 *")
        Trigger.objects.update(next_fire_at=timezone.now())
        reaches(eventually(Run.objects.first), "succeeded")
    finally:
        assert second.stop() == 0
    assert (Run.objects.get().trigger_id, Company.objects.count()) == (trigger.id, 1)
    trigger.delete()


@pytest.mark.parametrize("shared_deployment", ENGINES[1:], indirect=True)
def test_runs_parked_on_the_embedded_engine_finish_on_inngest(admin, deployment, settings):
    deployment.worker.stop()
    settings.ENGINE = "embedded"
    embedded = deployment.new_worker("embedded", INNGEST_DEV="").start("embedded engine")
    try:
        flows = [make.workflow(admin, node, company("after")) for node in (approval("ok"), wait("w"), delay("nap", 6))]
        runs = [reaches(make.start(admin, flow), "waiting") for flow in flows]
    finally:
        embedded.stop()

    decide(admin, pending(runs[0])[0].id, approve=True)  # This wake-up goes to the old engine.
    settings.ENGINE = "inngest"
    deployment.start()
    make.event(admin, {})
    for run in runs:
        reaches(run, "succeeded")
    assert Company.objects.count() == 3
