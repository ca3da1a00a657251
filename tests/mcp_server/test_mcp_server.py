"""The official client, against /mcp on the live server."""

import asyncio
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.db import connection
from django.utils import timezone
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from agentic.accounts.tokens import create_api_token, revoke_token
from agentic.approvals.decisions import decide
from agentic.definitions import authoring
from agentic.definitions.declared import CAPABILITIES, OFFERED, TEMPLATES, Capability, Template
from agentic.definitions.installing import installed
from agentic.definitions.models import Definition
from agentic.lifecycle import run_manager
from agentic.runs.models import Run
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support.driving import drive, eventually, pending
from tests.support.scripts import DONE, say

COMPANY = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
CREATE = {"type": "tool", "id": "add", "tool": "crm.create_company", "arguments": {"name": "{{ input.name }}"}}
NAME = {"name": {"$from": "steps.add.name"}}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


class Mcp:
    """Each use is a new session on another thread, as if it reached another web process."""

    def __init__(self, url, member, threads, mode="auto"):
        self.url, self.mode, self._threads = f"{url}/mcp", mode, threads
        self.token, self.secret = create_api_token(member, "Assistant", can_decide=True)

    def begin(self, use):
        async def session():
            headers = {"Authorization": f"Bearer {self.secret}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False, verify=False) as http,
                Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await use(client)

        return self._threads.submit(asyncio.run, session())

    def tools(self):
        return {tool.name: tool for tool in self.begin(lambda client: client.list_tools()).result().tools}

    def name_of(self, definition):
        return next(name for name, tool in self.tools().items() if tool.title == definition.name)

    def begin_call(self, tool, /, **arguments):
        return self.begin(lambda client: client.call_tool(tool, arguments))

    def call(self, tool, /, **arguments):
        return self.begin_call(tool, **arguments).result()

    def post(self, body=PING, **headers):
        usual = {"Authorization": f"Bearer {self.secret}", "Accept": "application/json, text/event-stream"}
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {**usual, "Content-Type": "application/json", **headers}
        return httpx2.post(self.url, content=content, headers=headers, trust_env=False, verify=False)


@pytest.fixture
def client_of(live_url):
    with ThreadPoolExecutor(4) as threads:
        yield lambda member, **options: Mcp(live_url, member, threads, **options)


@pytest.fixture
def mcp(client_of, admin):
    return client_of(admin)


@pytest.fixture
def adder(admin):
    return make.workflow(admin, CREATE, name="Add a company", input_schema=COMPANY, output=NAME, output_schema=COMPANY)


@pytest.fixture
def capability(admin, monkeypatch):
    config = {"root": CREATE, "input_schema": COMPANY, "output": NAME, "output_schema": COMPANY}
    template = Template("test.add", "workflow", "Add", "Adds a company.", config)
    for registry, entry in (
        (TEMPLATES, template),
        (OFFERED, template),
        (CAPABILITIES, Capability("test.add", template, 1)),
    ):
        monkeypatch.setitem(registry, template.key, entry)
    installed(template)


@pytest.fixture
def no_wait(monkeypatch):
    monkeypatch.setattr("agentic.mcp.server.START_WAIT_SECONDS", 0)


def error_of(result):
    assert result.is_error
    return json.loads(result.content[0].text)["error"]


def first_run():
    return eventually(lambda: Run.objects.order_by("created_at").first())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_capability_parks_for_approval_and_its_result_is_read_later(admin, client_of, capability, mode):
    make.rule(admin, "crm.create_company", "require_approval")
    mcp = client_of(admin, mode=mode)
    assert mcp.tools()["test_add"].input_schema["properties"].keys() == {"name", "idempotency_key"}

    call = mcp.begin_call("test_add", name="Northwind")
    run = drive(first_run())
    parked, [approval] = call.result().structured_content, pending(run)
    assert (parked["status"], parked["waiting_on"], run.capability_id) == ("waiting", "approval", "test.add")
    assert parked["approval"]["url"].endswith(f"/inbox/{approval.id}/")
    assert mcp.call("get_run", run_id=parked["run_id"]).structured_content == parked

    awaited = mcp.begin_call("get_run", run_id=parked["run_id"], wait_seconds=45)
    decide(admin, approval.id, approve=True)
    drive(run)
    report = awaited.result().structured_content
    assert (report["status"], report["output"]) == ("succeeded", {"name": "Northwind"})


def test_a_quick_run_answers_within_its_call(mcp, adder):
    call = mcp.begin_call(mcp.name_of(adder), name="Northwind")
    drive(first_run())
    result = call.result()
    assert (result.is_error, result.structured_content["output"]) == (False, {"name": "Northwind"})
    assert json.loads(result.content[0].text) == result.structured_content


def test_a_call_returns_when_its_run_parks_and_no_tool_can_decide(admin, mcp, adder):
    make.rule(admin, "crm.create_company", "require_approval")
    name = mcp.name_of(adder)
    call = mcp.begin_call(name, name="Northwind")
    run = drive(first_run())

    assert "you cannot" in call.result().structured_content["next_step"]
    assert mcp.tools().keys() == {"get_run", "cancel_run", name}
    assert mcp.call("cancel_run", run_id=str(run.id)).structured_content["status"] == "cancelled"
    assert pending(run) == []


def test_an_agent_takes_a_message_and_a_failed_run_is_an_error(admin, mcp, model):
    prompts, name = say(model, DONE), mcp.name_of(make.agent(admin))
    call = mcp.begin_call(name, message="Hello there")
    drive(first_run())
    assert call.result().structured_content["output"] == {"text": "Done."}
    assert "Hello there" in prompts[0].user_messages[0]

    make.rule(admin, "run.start", "deny")
    assert error_of(mcp.call(name))["code"] == "policy_denied"


def test_a_key_makes_a_repeat_safe(mcp, adder, no_wait):
    name = mcp.name_of(adder)
    repeats = [mcp.begin_call(name, name="A", idempotency_key="one") for _ in range(3)]
    [run_id] = {call.result().structured_content["run_id"] for call in repeats}
    assert sorted(call.result().structured_content["duplicate"] for call in repeats) == [False, True, True]
    assert list(Run.objects.values_list("input", flat=True)) == [{"name": "A"}]

    assert error_of(mcp.call(name, name="B", idempotency_key="one"))["code"] == "idempotency_conflict"
    assert mcp.call(name, name="A").structured_content["run_id"] != run_id


def test_bad_arguments_name_their_cause_and_start_nothing(mcp, adder):
    name = mcp.name_of(adder)
    assert '"name" is a required' in error_of(mcp.call(name))["message"]
    assert "NUL" in error_of(mcp.call(name, name="\0"))["message"]
    assert error_of(mcp.call(name, name="x" * 40_000))["code"] == "input_too_large"
    assert error_of(mcp.call(name, name="A", idempotency_key="é"))["code"] == "invalid_key"
    assert error_of(mcp.call("get_run", run_id="nonsense"))["message"].startswith("run_id:")
    assert not Run.objects.exists()


def test_names_are_valid_and_distinct_and_outlive_a_rename(admin, mcp, adder, no_wait):
    for name in ("Add a company!", "顧客", "get run", "long " * 39):
        make.agent(admin, name=name.strip())
    authoring.create(admin, "agent", "A draft", {"instructions": "Help."})
    make.published(admin, "skill", description="Tone.", instructions="Be kind.")
    before = mcp.name_of(adder)
    assert len([name for name in mcp.tools() if re.fullmatch("[a-z0-9_]{1,41}", name)]) == 7

    Definition.objects.filter(pk=adder.id).update(name="Renamed", updated_at=timezone.now())
    assert before.replace("add_a_company", "renamed") in mcp.tools()
    assert mcp.call(before, name="A").structured_content["status"] == "queued"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_schemas_keep_their_references(admin, client_of, mode):
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {"name": {"$ref": "#/definitions/name"}, "note": True},
        "definitions": {"name": {"type": "string"}},
        "additionalProperties": False,
    }
    mcp = client_of(admin, mode=mode)
    name = mcp.name_of(make.workflow(admin, CREATE, input_schema=schema, output=NAME, output_schema=schema))
    call = mcp.begin_call(name, name="Northwind", idempotency_key="one")
    drive(first_run())
    assert call.result().structured_content["output"] == {"name": "Northwind"}


def test_a_revoked_token_stops_even_a_call_that_waits(admin, mcp, adder):
    name = mcp.name_of(adder)
    call = mcp.begin_call(name, name="Northwind")
    run = first_run()
    revoke_token(admin, mcp.token.id)
    drive(run)

    assert error_of(call.result())["code"] == "unauthenticated"
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="expired or revoked"), flatten_subgroups=True):
        mcp.tools()


def test_more_calls_wait_than_there_are_connections(admin, mcp, adder):
    async def many(client):
        return await asyncio.gather(*(client.call_tool(name, {"name": "A"}) for _ in range(crowd)))

    name, crowd = mcp.name_of(adder), connection.pool.max_size + 10
    calls = mcp.begin(many)
    eventually(lambda: Run.objects.count() == crowd)
    for run in Run.objects.all():
        run_manager.cancel(admin, run.id)
    assert {result.structured_content["status"] for result in calls.result()} == {"cancelled"}


def test_the_door(mcp, settings):
    assert mcp.post(Origin=settings.PUBLIC_URL).json()["result"] == {}
    refused = mcp.post(Authorization="")
    assert (refused.status_code, refused.headers["WWW-Authenticate"].split()[0]) == (401, "Bearer")
    assert mcp.post(Origin="https://elsewhere.example").status_code == 403
    assert mcp.post(Host="elsewhere.example").status_code == 400
    assert mcp.post(**{"X-Act-As-User": "someone"}).status_code == 403
    assert mcp.post(b"{").status_code == 400
    assert mcp.post(iter([b" " * 1024 * 1024, b"{}"])).status_code == 413


def test_a_fault_says_nothing_of_itself(client_of, admin, monkeypatch):
    monkeypatch.setattr("agentic.mcp.catalog.startable", lambda actor: {}["hush"])
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="^The server failed"), flatten_subgroups=True):
        client_of(admin, mode="legacy").tools()


def test_a_process_starts_without_the_sdk():
    code = "import sys, agencycore.asgi, agencycore.urls; sys.exit('mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_setting_that_the_console_shows_works(admin, mcp, live_url, settings):
    settings.PUBLIC_URL = live_url
    page = Visitor(admin).press("/admin/tokens/add/", "Make token", name="Assistant")
    [setting] = json.loads(re.search("{.*}", page.text)[0])["mcpServers"].values()
    assert (setting["url"], mcp.post(**setting["headers"]).status_code) == (mcp.url, 200)

    deciding = Visitor(admin).press("/admin/tokens/add/", "Make token", name="Mine", can_decide="on")
    assert "mcpServers" not in deciding.text
