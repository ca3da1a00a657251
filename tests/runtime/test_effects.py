"""What a tool call leaves behind when the tool, the mail server or the worker misbehaves."""

import time
from datetime import timedelta
from threading import Event

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection

from agencycore.dev.local_settings import free_port
from agencycore.scripted import Call
from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.contracts.refusals import Reason
from agentic.idempotency.models import Claim
from agentic.observability.models import Span
from agentic.policy.models import Rule
from agentic.runtime import checkpoint
from agentic.tools import ToolError, ToolUnavailable
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive, eventually, in_background, lose_lease, pending, serve, spans
from tests.support.refusals import refused
from tests.support.scripts import DONE, calls, email, error_codes, results, say

CALL = Call("test_tool", {"password": "hunter2"})


@pytest.fixture(autouse=True)
def no_rules(admin):
    Rule.objects.all().delete()


@pytest.fixture
def start(admin):
    return lambda *tools: make.start(admin, make.agent(admin, *tools))


def add_company(call):
    Company.objects.create(organization_id=call.organization_id, name="Acme")


@pytest.mark.parametrize("local", [True, False])
def test_a_result_that_postgresql_would_refuse_is_cleaned_and_the_tool_runs_once(start, model, declare, local):
    ran = []
    dirty = {"text": "a\x00é\ud83d", "ratio": float("nan"), "api_key": "sk-1"}
    prompts = say(model, calls(CALL), DONE)

    run = drive(start(declare(lambda call: ran.append(1) or dirty, local=local)))

    assert (run.status, ran) == ("succeeded", [1])
    assert results(prompts[1]) == [{"data": {"text": "a\ufffdé\ufffd", "ratio": None, "api_key": "[redacted]"}}]
    assert "hunter2" not in str(list(Span.objects.values()))


def test_the_model_is_told_that_a_large_result_was_cut(start, model, declare):
    prompts = say(model, calls(CALL), DONE)
    drive(start(declare(lambda call: [{"n": n, "pad": "x" * 100} for n in range(2000)], effect="read")))
    [result] = results(prompts[1])
    assert result["truncated"]
    assert 250 < len(result["data"]) < 300


def sleep_in_sql():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(30)")


@pytest.mark.parametrize(
    ("then", "code"),
    [(lambda: 1 / 0, "tool_error"), (lambda: time.sleep(0.3), "tool_timeout"), (sleep_in_sql, "tool_timeout")],
)
def test_a_local_tool_that_fails_leaves_no_row(start, model, declare, then, code):
    prompts = say(model, calls(CALL), DONE)
    drive(start(declare(lambda call: add_company(call) or then(), local=True, timeout_seconds=0.2)))
    assert (error_codes(prompts[1]), Company.objects.count()) == ([code], 0)


def test_a_local_effect_is_undone_when_its_worker_has_been_fenced_off(start, model, declare):
    attempts = []

    def write_while_the_lease_lapses(call):
        add_company(call)
        attempts.append(call.key)
        if len(attempts) == 1:
            with in_background(lambda: lose_lease(run)):
                pass

    say(model, calls(CALL), DONE)
    run = start(declare(write_while_the_lease_lapses, local=True))
    assert (drive(run).status, len(attempts), Company.objects.count()) == ("succeeded", 2, 1)


def test_a_send_that_outlasts_the_lease_happens_once(start, model, smtp):
    prompts = say(model, calls(email()), DONE)
    run = start("email.send")
    smtp.acknowledging.clear()
    with in_background(lambda: serve(run)):
        eventually(lambda: smtp.messages)
        lose_lease(run)
        [question] = pending(drive(run))
        smtp.acknowledging.set()

    # The late worker left its receipt, and went no further.
    question.refresh_from_db()
    assert (question.raised_by, question.status, len(prompts)) == ("outcome_unknown", "cancelled", 1)
    assert (drive(run).status, len(smtp.messages), error_codes(prompts[1])) == ("succeeded", 1, [None])
    assert not Span.objects.filter(status="running").exists()


@pytest.mark.parametrize(
    ("answer", "messages", "code"), [("happened", 1, None), ("send_again", 2, None), ("", 1, "outcome_unknown")]
)
def test_a_person_settles_a_send_that_broke_off(admin, start, model, smtp, answer, messages, code):
    prompts = say(model, calls(email()), DONE)
    smtp.hangs_up = True
    run = drive(start("email.send"))
    [question] = pending(run)
    smtp.hangs_up = False
    with refused(Reason.WRONG_STATE):
        decide(admin, question.id, approve=True)

    decide(admin, question.id, approve=bool(answer), answer=answer)

    assert (drive(run).status, len(smtp.messages), error_codes(prompts[1])) == ("succeeded", messages, [code])
    assert code or {m["Message-ID"] for m in smtp.messages} == {results(prompts[1])[0]["data"]["message_id"]}


def test_send_again_is_good_for_one_send_and_silence_for_none(admin, start, model, smtp, clock):
    say(model, calls(email()))
    smtp.hangs_up = True
    run = drive(start("email.send"))
    decide(admin, pending(run)[0].id, approve=True, answer="send_again")
    assert len(pending(drive(run))) == 1

    clock.shift(timedelta(days=4))
    assert (drive(run).error["code"], len(smtp.messages), Claim.objects.get().state) == (
        "outcome_unsettled",
        2,
        "unknown",
    )


def test_an_answer_after_the_timeout_settles_the_question(start, model, declare):
    answer = Event()
    prompts = say(model, calls(CALL), DONE)
    run = drive(start(declare(lambda call: answer.wait(30) and "late", timeout_seconds=0.05)))
    assert "did not answer" in pending(run)[0].reason
    answer.set()
    eventually(lambda: not pending(run))
    assert (drive(run).status, results(prompts[1])) == ("succeeded", [{"data": "late"}])


def test_a_repeatable_tool_runs_again_with_the_same_key(start, model, declare, clock):
    keys = []
    say(model, calls(CALL), DONE)
    run = drive(start(declare(lambda call: keys.append(call.key) or 1 / (len(keys) - 1), repeatable=True)))
    clock.shift(2)
    assert (drive(run).status, len(keys), len(set(keys)), Approval.objects.count()) == ("succeeded", 2, 1, 0)


@pytest.mark.parametrize(("error", "attempts"), [(ToolError("No."), 1), (ToolUnavailable("Busy.", retry_after=0), 6)])
def test_a_tool_that_says_nothing_happened_asks_nobody(start, model, declare, error, attempts):
    def refuse(call):
        raise error

    prompts = say(model, calls(CALL), DONE)
    run = drive(start(declare(refuse)))
    assert (error_codes(prompts[1]), len(spans(run, "tool")), Approval.objects.count()) == ([error.code], attempts, 0)


def test_mail_waits_for_a_server_that_is_down(start, model, smtp, settings, clock):
    say(model, calls(email(subject="One\r\nBcc: x@example.com", body="Grüße\n.\nBye")), DONE)
    settings.EMAIL_PORT = free_port()
    run = drive(start("email.send"))
    assert run.waiting_on == "delay"

    settings.EMAIL_PORT = smtp.port
    clock.shift(2)
    assert drive(run).status == "succeeded"
    [message] = smtp.messages
    assert (message["Subject"], message["Bcc"]) == ("One Bcc: x@example.com", None)
    assert message.get_content().split() == ["Grüße", ".", "Bye"]


def test_mail_goes_to_all_of_its_recipients_or_to_none(start, model, smtp):
    smtp.refused_recipients["gone@example.com"] = "550 No such user"
    prompts = say(model, calls(email("a@example.com", "gone@example.com")), DONE)
    drive(start("email.send"))
    assert (error_codes(prompts[1]), smtp.messages) == (["mail_refused"], [])
    assert "gone@example.com" in prompts[1].results[0]


def test_search_sees_only_its_own_organization(start, model, stranger):
    Company.objects.create(organization_id=stranger.organization_id, name="Acme")
    prompts = say(model, calls(Call("crm_search", {"query": "Acme"})), DONE)
    drive(start("crm.search"))
    assert results(prompts[1]) == [{"data": []}]


@pytest.mark.parametrize("fault", [{"repeatable": None}, {"name": "Bad"}, {"name": "crm.create.company"}])
def test_a_bad_declaration_stops_the_process_from_starting(declare, fault):
    with pytest.raises(ImproperlyConfigured):
        declare(print, **fault)


def test_a_receipt_waits_for_a_database_that_is_away(start, model, smtp, monkeypatch):
    query, outages = checkpoint.query, [OperationalError()]

    def query_unless_away(*args, **options):
        if smtp.messages and outages:
            raise outages.pop()
        return query(*args, **options)

    monkeypatch.setattr(checkpoint, "query", query_unless_away)
    say(model, calls(email()), DONE)
    assert (drive(start("email.send")).status, outages, Approval.objects.count()) == ("succeeded", [], 0)


def test_a_read_that_meets_an_outage_is_tried_again(start, model, declare, clock):
    outages = [OperationalError()]

    def read(call):
        if outages:
            raise outages.pop()
        return "found"

    prompts = say(model, calls(CALL), DONE)
    run = drive(start(declare(read, effect="read", repeatable=True)))
    clock.shift(timedelta(minutes=1))
    assert (drive(run).status, results(prompts[1])) == ("succeeded", [{"data": "found"}])


def test_a_message_that_cannot_be_built_is_in_no_doubt(start, model, smtp, settings):
    settings.DEFAULT_FROM_EMAIL = "Acme, Inc. <a@example.com>"
    prompts = say(model, calls(email()), DONE)
    drive(start("email.send"))
    assert (error_codes(prompts[1]), smtp.messages) == (["tool_error"], [])
