"""The Agno loop, over HTTP, in each of the vendors' wire formats."""

import socket
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from agencycore.scripted import Call, Failure, Reply
from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.observability.models import Span, Usage
from agentic.observability.price_list import set_price
from agentic.observability.usage import spent_today, usage_of
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive, pending, spans
from tests.support.scripts import DONE, calls, email, error_codes, results, say

MODELS = {"openai": "openai:gpt-4o-mini", "reasoning": "openai:gpt-5-mini", "anthropic": "anthropic:claude-haiku-4-5"}
SCORE = {"type": "object", "properties": {"score": {"type": "integer"}}, "required": ["score"]}
SEARCH = Call("crm_search", {"query": "acme"})


@pytest.fixture(params=MODELS)
def vendor(request):
    return request.param


@pytest.fixture
def run_agent(admin, model, vendor):
    return lambda *tools, **config: drive(make.start(admin, make.agent(admin, *tools, model=MODELS[vendor], **config)))


def test_calls_execute_in_order_with_their_text_intact(run_agent, model, vendor):
    create = Call("crm_create_company", {"name": "True", "description": "null"})
    prompts = say(model, calls(create, Call("crm_search", {"query": "true"}), text="Working."), DONE)

    run = run_agent("crm.create_company", "crm.search")

    company = Company.objects.get(name="True", description="null")
    assert results(prompts[1])[1]["data"][0]["id"] == str(company.id)
    assert run.result["refs"] == [{"kind": "crm.company", "id": str(company.id), "label": "True"}]
    assert (prompts[0].vendor, prompts[0].stream) == (MODELS[vendor].partition(":")[0], True)
    assert prompts[0].tools["crm_search"]["required"] == ["query"]
    assert [(s.kind, s.status) for s in Span.objects.order_by("started_at")] == [
        (kind, "ok") for kind in ("run", "segment", "llm", "tool", "tool", "llm")
    ]


def test_bad_calls_reach_no_tool_and_no_inbox_and_the_history_stays_valid(run_agent, model, smtp):
    bad = [
        Call("email_send", '{"to": ["a@example.com"], "subj'),
        Call("email_send", "[1]"),
        Call("crm_create_company", {"name": "Not one of its tools"}),
        Call("no such.tool!"),
        email("Ada <a@example.com>"),
        email(bcc="x@example.com"),
    ]
    prompts = say(model, calls(*bad), DONE)

    assert run_agent("email.send").status == "succeeded"
    invalid, unknown = "invalid_arguments", "unknown_tool"
    assert error_codes(prompts[1]) == [invalid, invalid, unknown, unknown, invalid, invalid]
    assert (Approval.objects.count(), Company.objects.count(), smtp.messages) == (0, 0, [])


def test_a_reused_call_id_is_still_a_new_call(run_agent, model):
    first, second, third = (Call("crm_create_company", {"name": name}, id="call_0") for name in "ABC")
    prompts = say(model, calls(first, second), calls(third), DONE)
    run_agent("crm.create_company")
    assert [result["data"]["name"] for result in results(prompts[2])] == ["A", "B", "C"]


def test_a_model_that_never_finishes_is_stopped(run_agent, model):
    model.script = lambda prompt: calls(Call("unknown"))
    run = run_agent(limits={"max_turns": 3})
    assert (run.error["code"], Usage.objects.count()) == ("max_turns_exceeded", 3)


def test_a_model_that_hangs_is_stopped_at_the_time_limit(run_agent, model):
    say(model, Reply("Late.", delay=60))
    assert run_agent(limits={"max_seconds": 0.3}).error["code"] == "time_limit_exceeded"


def test_structured_output_is_validated_and_a_bad_answer_is_sent_back(run_agent, model):
    prompts = say(model, Reply("Seven."), Reply('{"score": "7"}'), Reply('```json\n{"score": 7}\n```'))
    assert run_agent(output_schema=SCORE).result["output"] == {"score": 7}
    assert '"score"' in prompts[0].system
    assert "score: " in prompts[2].user_messages[-1]


def test_output_that_never_fits_fails_the_run(run_agent, model):
    model.script = lambda prompt: Reply("{}")
    assert (run_agent(output_schema=SCORE).error["code"], Usage.objects.count()) == ("invalid_output", 3)


@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_busy_vendor_is_asked_again_after_its_own_delay(run_agent, model, clock, status):
    clock.move_to(timezone.now(), tick=False)
    prompts = say(model, Failure(status, retry_after=120), DONE)
    run = run_agent()
    assert (run.waiting_on, run.due_at) == ("delay", timezone.now() + timedelta(seconds=120))

    clock.shift(120)
    assert (drive(run).status, len(prompts), Usage.objects.count()) == ("succeeded", 2, 1)


def test_retries_end_and_each_turn_has_its_own(run_agent, model):
    busy = Failure(503, "Overloaded.", retry_after=0)
    prompts = say(model, *[busy] * 5, calls(SEARCH), *[busy] * 9)
    run = run_agent("crm.search")
    assert (run.error["code"], len(prompts)) == ("model_unavailable", 12)
    assert "Overloaded." in run.error["message"]


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Failure(401, "Bad key."), "model_error"),
        (Failure(400, "Too long."), "model_error"),
        (calls(email(), finish="length"), "model_output_truncated"),
        (Reply("No.", finish="refusal"), "model_refused"),
    ],
)
def test_other_faults_fail_at_once(run_agent, model, answer, code):
    prompts = say(model, answer)
    run = run_agent("email.send")
    assert (run.error["code"], len(prompts), pending(run)) == (code, 1, [])
    assert Usage.objects.count() == isinstance(answer, Reply)


@pytest.mark.parametrize("breaks", ["silently", "disconnect", "overloaded"])
def test_an_answer_that_breaks_off_is_paid_for_and_not_used(run_agent, model, clock, breaks):
    say(model, calls(Call("crm_create_company", {"name": "Half"}), text="Half an answer", breaks=breaks), DONE)
    run = run_agent("crm.create_company")
    clock.shift(5)
    assert drive(run).result["output"] == {"text": "Done."}
    assert list(Usage.objects.order_by("created_at").values_list("estimated", flat=True)) == [True, False]
    assert not Company.objects.exists()


def test_each_request_is_metered_once_though_chunks_repeat_the_total_and_the_run_replays(run_agent, admin, model, smtp):
    counted = {"usage": "every_chunk", "input_tokens": 100, "output_tokens": 20}
    say(model, calls(email(), text="One two three four.", **counted), replace(DONE, **counted))
    run = run_agent("email.send")
    decide(admin, pending(run)[0].id, approve=True)

    assert drive(run).status == "succeeded"
    assert list(Usage.objects.values_list("input_tokens", "output_tokens")) == [(100, 20)] * 2
    assert {span.usage_id for span in spans(run, "llm")} == set(Usage.objects.values_list("id", flat=True))


def test_a_cached_token_is_priced_once(run_agent, model, vendor):
    say(model, Reply("Hi.", input_tokens=1000, cache_read_tokens=400, output_tokens=10))
    # Dollars for a million tokens: 0.15, 0.075 cached and 0.60 out; 0.25, 0.025 and 2; and 1, 0.10 cached and 5 out.
    cents = {"openai": Decimal("0.0126"), "reasoning": Decimal("0.018"), "anthropic": Decimal("0.069")}[vendor]
    assert usage_of(run_agent()).cost_cents == spent_today() == cents


def test_an_answer_with_no_count_is_not_free(run_agent, model):
    say(model, Reply("Some words.", usage="none"))
    assert usage_of(run_agent()).cost_cents > 0
    assert Usage.objects.get().estimated


def test_a_model_with_no_price_does_not_run_until_it_has_one(admin, model):
    agent = make.agent(admin, model="openai:homemade")
    prompts = say(model, DONE)
    assert (drive(make.start(admin, agent)).error["code"], prompts) == ("model_unpriced", [])
    set_price(admin, "openai:homemade", Decimal(0), Decimal(0))
    assert drive(make.start(admin, agent)).status == "succeeded"


def test_a_vendor_with_no_key_is_named(admin):
    run = drive(make.start(admin, make.agent(admin)))
    assert run.error["code"] == "model_not_configured"
    assert "OPENAI_API_KEY" in run.error["message"]


def test_an_output_field_is_not_hidden_for_its_name(run_agent, model):
    say(model, Reply('{"credentials": "PhD"}'))
    assert run_agent(output_schema={"type": "object"}).result["output"] == {"credentials": "PhD"}


def test_turns_share_one_connection_to_the_vendor(run_agent, model, monkeypatch):
    opened, connect = [], socket.create_connection
    monkeypatch.setattr(socket, "create_connection", lambda *to, **how: opened.append(to) or connect(*to, **how))
    say(model, *[calls(SEARCH)] * 3, DONE)
    assert run_agent("crm.search").status == "succeeded"
    assert len(opened) <= 1
