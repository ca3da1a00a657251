"""No reply grows without end."""

from tests.api.calling import PREFIX

# These come whole, and this is what bounds each.
READ_WHOLE = {
    "/capabilities items": "the code",
    "/connections items": "MOST_LISTED",
    "/connections/providers items": "the code",
    "/limits items": "the code",
    "/limits/action-budgets items": "MOST_LISTED",
    "/mcp-servers items": "REMOTE_SERVERS",
    "/mcp-servers/{server_id} tools": "REMOTE_TOOLS",
    "/memories/{memory_id} about": "MOST_REFS",
    "/prospects/signal-types items": "the code",
    "/runs/{run_id}/progress stages": "WORKFLOW_NODES",
    "/tools items": "the code, REMOTE_SERVERS and REMOTE_TOOLS",
    "/whoami other_organizations": "the invitations that the person has accepted",
}


def test_every_list_is_paged_or_named_as_capped(connect):
    document = connect().get("/openapi.json").json()
    unpaged = set()
    for path, operations in document["paths"].items():
        if not (read := operations.get("get")):
            continue
        reply = read["responses"].get("200", {}).get("content", {}).get("application/json", {}).get("schema", {})
        shape = document["components"]["schemas"].get(reply.get("$ref", "").rpartition("/")[2], reply)
        fields = {"": shape, **shape.get("properties", {})}
        lists = {name for name, field in fields.items() if field.get("type") == "array" and "$ref" in field["items"]}
        if "limit" not in {parameter["name"] for parameter in read.get("parameters", ())}:
            unpaged |= {f"{path.removeprefix(PREFIX)} {name}".strip() for name in lists}

    assert unpaged == READ_WHOLE.keys()
