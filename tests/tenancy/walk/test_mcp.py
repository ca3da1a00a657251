"""Every tool of the MCP server, as every caller."""

import json

from agentic.contracts.samples import sample
from agentic.definitions.installing import install_capabilities
from agentic.mcp import server
from tests.api.calling import access_token
from tests.support import factories as make
from tests.tenancy.callers import ask_mcp, call_over_mcp
from tests.tenancy.rows import rows_of


def outcome(response):
    if response.status_code == 401:
        return "unauthenticated"
    if error := response.json().get("error"):
        return "unknown" if "no such tool" in error["message"] else error["message"]
    return (json.loads(response.json()["result"]["content"][0]["text"])["error"] or {"code": "served"})["code"]


def test_who_may_list_and_call(admin, callers, connect, declare, monkeypatch):
    monkeypatch.setattr(server, "START_WAIT_SECONDS", 0)
    install_capabilities()
    agent = make.agent(admin, name="For members")
    make.agent(admin, declare(lambda call: {}, role="admin"), name="For admins")
    run = make.start(admin, agent)
    clients = {name: connect(member and access_token(member)) for name, member in callers.items()}
    listed = {
        name: {tool["name"]: tool for tool in ask_mcp(client, "tools/list").json().get("result", {}).get("tools", ())}
        for name, client in clients.items()
    }
    assert {"get_run", "cancel_run", "company_search"} < listed["admin"].keys()

    for name, tool in listed["admin"].items():
        arguments = {"run_id": str(run.id)}
        if name == "get_run":
            expected = ["not_found", "served", "served"]
        elif name == "cancel_run":
            expected = ["not_found", "forbidden", "served"]
        else:  # Any other starts a run. The stranger has installed no capability.
            expected = ["unknown", "unknown", "unknown" if name.startswith(("for_admins", "builder")) else "served"]
            arguments = sample(tool["inputSchema"]) | {"idempotency_key": name}
        for caller, wanted in zip(callers, ["unauthenticated", *expected, "served"], strict=True):
            before = rows_of(admin)
            assert outcome(call_over_mcp(clients[caller], name, **arguments)) == wanted, (name, caller)
            assert wanted == "served" or rows_of(admin) == before
            assert (name in listed[caller]) == (wanted in ("served", "not_found")), (name, caller)
