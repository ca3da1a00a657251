"""Requests that a vendor would refuse if they were sent as Agno makes them. The scripted model refuses them too."""

from dataclasses import replace

import pytest

from agencycore.scripted import Call, Failure, Reply
from agentic.runtime.agent.agno.runtime import AgnoRuntime
from agentic.runtime.agent.port import AgentExecutionRequest, Exchange
from agentic.tools.registry import DECLARED
from agentic.tools.spec import ToolContract
from tests.support.scripts import DONE, calls, say

CHAT, RESPONSES, THINKING = MODELS = ["openai:gpt-4o-mini", "openai:gpt-6-astra", "anthropic:claude-opus-5-5"]
FIND = Call("test_find", {"q": "acme"})


def asking(name, **schema):
    tool = ToolContract(name="test.find", description="Finds.", input_schema={"type": "object", **schema})
    return AgentExecutionRequest(name, "Be brief.", "Hello.", [], [tool], None, 30)


def answer(request):
    return AgnoRuntime().take_turn(request).answer


def after_a_call(request):
    return replace(request, history=[Exchange(answer(request), ["Found."])])


@pytest.mark.parametrize("name", MODELS)
def test_every_built_in_tool_is_accepted(model, name):
    prompts = say(model, DONE)
    assert answer(replace(asking(name), tools=[spec.contract for spec in DECLARED.values()])).text == "Done."
    assert len(prompts[0].tools) == len(DECLARED)


@pytest.mark.parametrize("name", MODELS)
def test_what_a_vendor_refuses_in_a_schema_is_mended_or_said_in_words(model, name):
    unchanged = {"anything": True, "id": {"type": ["string", "null"]}, "open": {"type": "object", "properties": {}}}
    pair = [{"type": "number"}] * 2
    odd = {"tags": {"type": "array"}, "point": {"type": "array", "items": pair}, "$filter": {"type": "string"}}
    prompts = say(model, DONE)

    answer(asking(name, properties=unchanged | odd, anyOf=[{"required": ["id"]}], additionalProperties=False))

    mended = {"tags": {"type": "array", "items": {}}, "point": {"type": "array", "prefixItems": pair, "items": {}}}
    assert prompts[0].tools["test_find"] == {"type": "object", "properties": unchanged | mended}
    assert '{"anyOf":[{"required":["id"]}],"properties":{"$filter":{"type":"string"}}}' in str(prompts[0].body["tools"])


def test_thinking_is_sent_back_and_does_not_fail_a_run_whose_context_has_changed(model):
    prompts = say(model, calls(FIND, text="\n\n"), DONE)
    assert answer(replace(after_a_call(asking(THINKING)), system_prompt="Prices fell.")).text == "Done."
    assert [block["type"] for block in prompts[1].body["messages"][1]["content"]] == ["thinking", "tool_use"]


def test_reasoning_is_sent_back_and_openai_is_asked_to_store_nothing(model):
    prompts = say(model, calls(FIND, text="Looking."), DONE)
    assert answer(after_a_call(asking(RESPONSES))).text == "Done."
    sent = prompts[1].body
    assert [item["type"] for item in sent["input"][2:]] == [
        "reasoning",
        "message",
        "function_call",
        "function_call_output",
    ]
    assert (sent["input"][3]["phase"], sent["store"]) == ("commentary", False)


def test_a_call_id_that_is_too_long_for_openai_is_replaced(model):
    say(model, calls(replace(FIND, id="call_" + "x" * 60)), DONE)
    assert answer(after_a_call(asking(CHAT))).text == "Done."


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (CHAT, "insufficient_quota"),
        (CHAT, "credit_balance_exhausted"),
        (RESPONSES, "project_spend_limit_exceeded"),
        (THINKING, "enforced_spend_limit_reached"),
    ],
)
def test_an_account_that_is_out_of_money_is_not_asked_again(model, name, code):
    say(model, Failure(429, "No money.", code=code))
    fault = answer(asking(name))
    assert (fault.failure.code, fault.retryable) == ("model_error", False)


@pytest.mark.parametrize(("code", "retryable"), [("server_error", True), ("context_length_exceeded", False)])
def test_a_response_that_fails_after_its_200(model, code, retryable):
    say(model, Reply("Half", fails_with=code))
    fault = answer(asking(RESPONSES))
    assert (fault.retryable, code in fault.failure.message) == (retryable, True)
