"""With the real local model. The questions and what answers them are model-labelled."""

import pytest

from agencycore.scripted import Call
from agentic.accounts.tenancy import tenant
from agentic.context.builder import build_context
from agentic.context.sources import ContextRequest
from agentic.contracts.context_policy import ContextPolicy
from agentic.knowledge import embedders
from agentic.knowledge.search import search
from agentic.observability.models import Usage
from tests.support import factories as make
from tests.support.documents import indexed, pdf
from tests.support.driving import drive, spans, statements
from tests.support.scripts import DONE, calls, say

ANSWERED = {
    "How much vacation do I get?": "Annual leave",
    "I am having a baby. How long can I stay away?": "Parental leave",
    "someone took my computer": "Equipment",
    "what can I spend on accommodation on a business trip": "Expenses",
    "Can I do my job from Portugal for a month?": "Remote work",
    "ZX-4471": "Equipment",
    "RECEIPT": "Expenses",
}
UNANSWERED = [
    "hello",
    "thanks!",
    "What is the capital of France?",
    "Add Acme to the CRM",
    "the",
    "Write a poem about trains and the sea",
]


def found(admin, text):
    return [hit.passage for hit in search(text, 10, bill_to=admin.organization_id).hits]


def brief(admin, text):
    return build_context(
        ContextPolicy(sources=["knowledge"]), ContextRequest(admin.user_id, admin.organization_id, text)
    )


def test_a_question_finds_its_passage_and_an_unrelated_one_finds_none(admin, stranger):
    indexed(admin)

    best = {question: [passage.heading for passage in found(admin, question)[:1]] for question in ANSWERED}
    assert best == {question: [f"Larkfield handbook > {heading}"] for question, heading in ANSWERED.items()}
    assert {question: brief(admin, question).text for question in UNANSWERED} == dict.fromkeys(UNANSWERED, "")
    for odd in [
        "'",
        "a & !b | (c:*",
        "\\",
        "back\\slash o'clock http://a.example/it's\\",
        "%s %(x)s",
        "\0\ud800",
        "x" * 50_000,
    ]:
        assert isinstance(found(admin, odd), list)
    assert not Usage.objects.exists()
    assert len(statements(lambda: found(admin, "holiday"))) == 5
    with tenant(stranger.organization_id):
        indexed(stranger, "Menu.txt", "Soup is served on Fridays.")
        assert found(stranger, "ZX-4471") == found(stranger, "How much vacation do I get?") == []


def test_a_code_picks_its_own_passage_among_lookalikes(admin):
    indexed(
        admin,
        "Parts.md",
        "".join(f"## Part\n\nThe valve with part number KV{7300 + n} costs {n} euros.\n\n" for n in range(60)),
    )

    for number in (7303, 7341, 7359):
        assert f"KV{number}" in found(admin, f"Could you tell me the price of KV{number}, please?")[0].text


def test_an_agent_is_briefed_and_searches_with_citations(admin, model, settings):
    indexed(admin, "Terms.pdf", pdf("Welcome to Larkfield.", "Refunds are paid within 14 days of a return."))
    prompts = say(model, calls(Call("knowledge_search", {"query": "When do I get my money back?"})), DONE)
    agent = make.agent(admin, "knowledge.search", context={"sources": ["knowledge"]})

    run = drive(make.start(admin, agent, {"question": "How long do refunds take?"}))

    [item] = brief(admin, "How long do refunds take?").items
    assert (run.status, item.ref.label) == ("succeeded", "Terms.pdf, page 2")
    assert item.text in prompts[-1].system
    [cited] = spans(run, "tool")[0].output["passages"]
    assert (cited["document"], cited["location"], cited["url"]) == (
        "Terms.pdf",
        "page 2",
        settings.PUBLIC_URL + item.url,
    )


def test_an_organization_with_no_documents_loads_no_model(admin, stranger, monkeypatch):
    with tenant(stranger.organization_id):
        indexed(stranger)
    monkeypatch.setattr(embedders, "_local_model", lambda name: pytest.fail("The model was loaded."))

    assert indexed(admin, "Blank.txt", " \n").status == "failed"
    assert brief(admin, "How much vacation do I get?").items == []
    assert statements(lambda: found(admin, "holiday")) == ["SELECT"]
