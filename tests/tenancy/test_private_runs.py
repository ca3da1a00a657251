"""What a model repeats of a private memory reaches its owner, and nobody else."""

from decimal import Decimal

import pytest

from agencycore.scripted import Call, Failure, Reply, by_turn
from agentic.batches.batches import BatchPlan, start_batch
from agentic.lifecycle import run_manager
from agentic.memory.memories import NewMemory, remember
from agentic.observability.models import Span
from agentic.runs.models import Run
from tests.api.calling import access_token, watching
from tests.areas.tables import upload
from tests.console.visitor import Visitor
from tests.conversations.talking import Chat, delegate
from tests.support import factories as make
from tests.support.driving import drive, settle
from tests.support.nodes import child, ref
from tests.support.scripts import DONE, calls, say
from tests.tenancy.callers import call_over_mcp

PRIVATE = "jobhunting"
REPEATS = Reply(f"You are {PRIVATE}.")
BRIEFED = {"context": {"sources": ["memory"]}}


@pytest.fixture
def owner(admin):
    member = make.member(admin)
    remember(member, NewMemory(text=f"Is {PRIVATE}."))
    return member


@pytest.fixture
def shown_to(connect):
    """Every way of reading the organization's runs, and whether each shows the memory."""

    def shown_to(member):
        api, visitor = connect(access_token(member)), Visitor(member)
        texts = {"list": [api.get("/runs?include_result=true&root_only=false").text]}
        for run in Run.objects.all():
            found = {
                "run": api.get(f"/runs/{run.id}"),
                "stream": api.get(f"/runs/{run.id}/stream"),
                "page": visitor.client.get(run.get_absolute_url()),
                "mcp": call_over_mcp(api, "get_run", run_id=str(run.id)),
                "spans": api.get(f"/runs/{run.id}/spans"),
            }
            for name, response in found.items():
                texts.setdefault(name, []).append(response.text)
        for span in Span.objects.all():
            path = f"/runs/{span.run_id}/spans/{span.id}"
            texts.setdefault("span", []).append(api.get(path).text)
            texts.setdefault("span page", []).append(visitor.open(f"/admin{path}/").html)
        return {name for name, found in texts.items() if PRIVATE in "".join(found)}

    return shown_to


def test_a_tree_that_met_a_private_memory_is_read_by_its_owner_alone(admin, owner, model, shown_to):
    first, second = make.agent(admin, "crm.search", **BRIEFED), make.agent(admin)
    steps = child("a", first), child("b", second, {"said": ref("steps.a.text")})
    say(model, calls(Call("crm_search", {"query": PRIVATE})), REPEATS, Failure(400, f"Cannot read {PRIVATE}."))
    assert drive(make.start(owner, make.workflow(admin, *steps))).status == "failed"

    assert shown_to(owner) == {"list", "run", "stream", "page", "mcp", "spans", "span", "span page"}
    assert shown_to(admin) == set()


@pytest.mark.parametrize(
    ("call", "withheld"),
    [
        (Call("memory_recall", {"query": PRIVATE}), True),
        (Call("memory_remember", {"text": "Likes tea."}), True),
        (Call("memory_recall", {"query": "five"}), False),
    ],
)
def test_only_a_private_memory_closes_a_run_and_its_writes_stay_on_view(admin, owner, api, model, call, withheld):
    remember(admin, NewMemory(text="We close at five.", scope="organization"))
    say(model, calls(call, Call("crm_create_company", {"name": "Acme"})), REPEATS)
    run = make.start(owner, make.agent(admin, "memory.recall", "memory.remember", "crm.create_company"))
    with watching(api, run) as stream:
        drive(run)
        events = list(stream)

    assert (events[-1][1]["withheld"], "text" in dict(events), PRIVATE in str(events)) == (
        withheld,
        *[not withheld] * 2,
    )
    write = Span.objects.get(name="crm.create_company")
    assert api.get(f"/runs/{run.id}/spans/{write.id}").json()["input"]["name"] == "Acme"


def test_retrying_a_run_does_not_open_it(admin, owner, model, shown_to):
    say(model, calls(Call("memory_recall")), Failure(400), REPEATS)
    failed = drive(make.start(owner, make.agent(admin, "memory.recall")))

    assert drive(run_manager.retry(admin, failed.id).run).status == "succeeded"
    assert shown_to(admin) == set()


def test_a_colleagues_retry_does_not_tell_their_memory_to_the_chat_that_asked(admin, owner, model):
    chat = Chat(admin)
    say(model, delegate(make.agent(admin, **BRIEFED)), Failure(400), REPEATS, DONE)
    chat.ask("Do it")
    retry = run_manager.retry(owner, Run.objects.get().id).run
    settle()

    assert PRIVATE in str(drive(retry).result)
    assert PRIVATE not in str([message.text for message in chat.said()])


def test_a_batch_and_its_export_withhold_it_too(admin, owner, connect, model):
    model.script = by_turn(REPEATS)
    plan = BatchPlan(make.agent(admin, **BRIEFED).id, "upload", upload(owner, "Name\nAda").id, Decimal(100))
    path = f"/batches/{start_batch(owner, plan, 'key').id}"
    settle()

    for member in owner, admin:
        api = connect(access_token(member))
        texts = (
            api.get(f"{path}/rows").text,
            api.get(f"{path}/export").text,
            Visitor(member).open(f"/admin{path}/").html,
        )
        assert [PRIVATE in text for text in texts] == [member == owner] * 3
