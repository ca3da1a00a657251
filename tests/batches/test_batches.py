from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agentic.approvals.decisions import decide
from agentic.approvals.models import Approval
from agentic.batches import erasers
from agentic.batches.batches import BatchPlan, cancel_batch, resume_batch, retry_failed, start_batch
from agentic.batches.budget import spent_cents
from agentic.batches.results import counts_of, export_results
from agentic.contracts.refusals import Refusal
from agentic.definitions.models import Definition
from agentic.erasure.subjects import Subject
from agentic.lifecycle import run_manager
from agentic.observability.usage import meter
from agentic.policy.limits import set_daily_cap
from agentic.runs.models import Run
from agentic.tables.models import UploadRow
from agentic.tables.reading import read_table
from agentic.tools import Arguments, ToolError, tool
from capabilities.crm.authors import Author
from capabilities.crm.models import Company
from capabilities.crm.writing import add_to_list, ensure_company, ensure_list
from tests.areas.tables import upload
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support import nodes
from tests.support.driving import run_jobs, settle

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "size": {"type": "integer"}},
    "required": ["name"],
}
NAME = {"name": nodes.ref("input.name")}


class Named(Arguments):
    name: str


@pytest.fixture
def calls(declare):
    """`test.pay` costs a cent, or what its name says after "$". It fails on a name that is in `calls.failing`."""

    class Calls(list):
        failing = ()

    made = Calls()

    def pay(call, arguments: Named) -> dict:
        """Pay."""
        if arguments.name in made.failing:
            raise ToolError("The vendor said no.")
        meter(call.run_id, "vendor", Decimal(arguments.name.partition("$")[2] or 1))
        made.append(arguments.name)
        return {}

    tool("test.pay", effect="write", repeatable=True, paid=True)(pay)  # `declare` takes it away afterwards.
    return made


def flow(admin, *steps, **config):
    return make.workflow(admin, *steps, input_schema=SCHEMA, output={"said": nodes.ref("input")}, **config)


def paying(times):
    return [nodes.tool(f"pay{n}", "test.pay", NAME) for n in range(times)]


def begin(actor, definition, names, cap=1000):
    table = upload(actor, "Name\n" + "\n".join(names) if isinstance(names, list) else names)
    return start_batch(actor, BatchPlan(definition.id, "upload", table.id, Decimal(cap)), make.unique("key"))


def state(batch):
    settle()
    batch.refresh_from_db()
    return batch.pause or batch.status, {name: n for name, n in counts_of([batch.id])[batch.id].items() if n}


def test_each_row_is_an_ordinary_run_and_a_bad_row_says_why(admin):
    batch = begin(
        admin, flow(admin, nodes.tool("add", "crm.create_company", NAME)), 'Name,Size\n007,5\nB,"1,200"\n,3', 0
    )
    assert state(batch) == ("finished", {"succeeded": 1, "failed": 2})
    assert Run.objects.values_list("lane", "input", "idempotency_key").get() == (
        "batch",
        {"name": "007", "size": 5},
        f"batch:{batch.id}:2",
    )
    table = read_table(b"".join(export_results(admin, batch.id, "csv").streaming_content))
    good, ambiguous, lacking = (dict(zip(table.columns, row.cells, strict=True)) for row in table.rows)
    assert (good["Name"], good["Output: said"]) == ("007", '{"name":"007","size":5}')
    assert "not a plain number" in ambiguous["Run error"]
    assert "required" in lacking["Run error"]


def test_the_cap_holds_and_raising_it_pays_for_nothing_twice(admin, calls):
    batch = begin(admin, flow(admin, *paying(3)), [f"r{n}" for n in range(12)], cap=20)
    assert state(batch)[0] == "cost_cap"
    assert 20 <= spent_cents(batch) <= 21
    resume_batch(admin, batch.id, Decimal(100))
    assert state(batch) == ("finished", {"succeeded": 12})
    assert (spent_cents(batch), len(calls)) == (36, 36)


def test_the_cap_holds_when_every_run_is_let_go_at_once(admin, calls):
    batch = begin(admin, flow(admin, nodes.approval("ask"), *paying(5)), [f"r{n}" for n in range(30)], cap=8)
    while state(batch)[0] == "running":
        for approval in Approval.objects.filter(status="pending"):
            decide(admin, approval.id, approve=True)
    assert (batch.pause, spent_cents(batch)) == ("cost_cap", 8)


def test_a_cap_of_nothing_starts_no_paid_run(admin, calls):
    batch = begin(admin, flow(admin, *paying(1)), ["a"], cap=0)
    assert (state(batch), Run.objects.count()) == (("cost_cap", {"pending": 1}), 0)


def test_a_definitions_own_ceiling_fails_only_its_row(admin, calls):
    batch = begin(admin, flow(admin, *paying(2), limits={"max_cost_cents": 5}), ["a", "dear$9", "c"])
    assert state(batch) == ("finished", {"succeeded": 2, "failed": 1})


def test_a_used_up_daily_cap_pauses_it_until_the_next_day(admin, calls, clock):
    set_daily_cap(admin, Decimal(5))
    batch = begin(admin, flow(admin, *paying(2)), list("abcd"))
    assert state(batch) == ("daily_cap", {"succeeded": 2, "pending": 2})
    clock.shift(timedelta(days=1))
    assert (state(batch), sorted(calls)) == (("finished", {"succeeded": 4}), list("aabbccdd"))


def test_retrying_failed_rows_repeats_no_effect(admin, calls):
    calls.failing = ["b"]
    batch = begin(admin, flow(admin, nodes.tool("add", "crm.create_company", NAME), *paying(1)), list("ab"))
    assert state(batch) == ("finished", {"succeeded": 1, "failed": 1})
    with pytest.raises(Refusal, match="Retry failed"):
        run_manager.retry(admin, Run.objects.get(status="failed").id)
    calls.failing, member = [], make.member(admin)
    retry_failed(member, batch.id)
    assert (state(batch), Company.objects.count(), calls) == (("finished", {"succeeded": 2}), 2, ["a", "b"])
    assert Run.objects.values_list("lane", "actor_id").get(retry_of_id__isnull=False) == ("batch", member.user_id)


def test_a_row_whose_run_could_not_start_can_be_retried(admin):
    definition = flow(admin, nodes.company("add"))
    batch, good = begin(admin, definition, "Name,Size\nAcme,1\nBad,x"), definition.published_config
    published = Definition.objects.filter(id=definition.id)
    published.update(published_config={**good, "input_schema": {**SCHEMA, "required": ["other"]}})
    assert state(batch) == ("finished", {"failed": 2})
    published.update(published_config=good)
    retry_failed(admin, batch.id)
    assert state(batch) == ("finished", {"succeeded": 1, "failed": 1})


def test_waiting_runs_take_no_place_and_a_cancellation_ends_them(admin, monkeypatch):
    monkeypatch.setattr("agentic.batches.jobs.AT_ONCE", 2)
    definition = flow(admin, nodes.approval("ask"))
    parked = begin(admin, definition, list("abcde"))
    assert state(parked) == ("running", {"running": 5})
    queued = begin(admin, definition, list("abcde"))
    run_jobs()
    assert Run.objects.filter(owner_id=queued.id).count() == 2
    for batch in parked, queued:
        cancel_batch(admin, batch.id)
    assert state(parked) == state(queued) == ("cancelled", {"cancelled": 5})
    assert list(Run.objects.values_list("status", flat=True)) == ["cancelled"] * 7


def test_a_cancellation_is_finished_though_its_person_has_left(admin, monkeypatch):
    monkeypatch.setattr("agentic.batches.jobs.CANCELLED_AT_ONCE", 2)
    member = make.member(admin)
    batch = begin(admin, flow(admin, nodes.approval("ask")), list("abcde"))
    assert state(batch) == ("running", {"running": 5})
    cancel_batch(member, batch.id)
    member.delete()
    assert state(batch) == ("cancelled", {"cancelled": 5})
    assert not Approval.objects.filter(status="pending").exists()


def test_it_pauses_when_its_person_has_left(admin):
    member = make.member(admin)
    batch = begin(member, flow(admin, nodes.company("add")), ["a"])
    member.delete()
    assert state(batch) == ("cannot_start", {"pending": 1})
    resume_batch(admin, batch.id)
    assert state(batch) == ("finished", {"succeeded": 1})


def test_an_erased_persons_row_is_blank_and_never_runs(admin):
    batch = begin(admin, flow(admin, nodes.company("add")), "Name,Note\nAda Low,CMO\nBo Kim,CTO")
    subject = Subject("ada@acme.example", frozenset({"Ada Low"}))
    assert (erasers.erase_from_batches(subject), erasers.erase_from_uploads(subject)) == (1, 1)
    assert state(batch) == ("finished", {"succeeded": 1, "cancelled": 1})
    assert (batch.rows[0].cells, UploadRow.objects.get().line) == (["[erased]"] * 2, 3)


def test_a_crm_list_through_the_api(admin, api):
    author, definition = Author.of(admin), flow(admin, nodes.company("add"))
    add_to_list(author, hot := ensure_list(author, "Hot"), [ensure_company(author, name="Acme")[0]])
    body = {"definition_id": str(definition.id), "source": {"kind": "crm.companies", "id": str(hot.id)}, "cap_cents": 5}

    def send(**more):
        return api.post("/batches", json={**body, **more}, headers={"Idempotency-Key": "once"})

    assert send(mapping={"name": "Nope"}).json()["context"]["issues"][0]["path"] == "mapping.name"
    [batch_id] = {send(fixed={"size": 3}).json()["id"] for _ in range(2)}
    assert send().status_code == 409
    settle()
    [row] = api.get(f"/batches/{batch_id}/rows").json()["items"]
    assert row["output"] == {"said": {"name": "Acme", "size": 3}}


def test_a_file_through_the_console(admin):
    visitor, definition = Visitor(admin), flow(admin, nodes.company("add"))
    file = SimpleUploadedFile("a.csv", b"Firm\nAcme")
    page = visitor.press("/admin/batches/upload/", "Next", definition=definition.id, file=file)
    page.forms[-1].action += f"?definition={definition.id}&source=upload:{UploadRow.objects.get().upload_id}"
    assert "a.csv has 1 row." in page.text
    assert "Choose its column" in visitor.press(page, "Run").beside("input_0")
    page = visitor.press(page, "Run", input_0="Firm", input_1_fixed="4")
    settle()
    assert '{"size":4,"name":"Acme"}' in visitor.open(page.path).text
