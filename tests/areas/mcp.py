from agentic.accounts.encryption import encrypt
from agentic.connections.models import Connection
from agentic.remote_tools.governing import approve_tool
from agentic.remote_tools.models import RemoteTool
from agentic.remote_tools.offers import Offer

ROUTES = {
    "GET /mcp-servers": ("admin", None),
    "GET /mcp-servers/{mcp_server}": ("admin", None),
    "DELETE /mcp-servers/{mcp_server}": ("admin", None),
    "POST /mcp-tools/{mcp_tool}/approve": ("admin", {"fingerprint": "{fingerprint}"}),
    "POST /mcp-tools/{mcp_tool}/withdraw": ("admin", None),
    "POST /mcp-servers": ("admin", {"name": "new", "url": "no address"}),
    "POST /mcp-servers/{mcp_server}/reconnect": ("admin", {}),
    "POST /mcp-servers/{mcp_server}/refresh": ("admin", None),
}
STOPS_SHORT = {
    "POST /mcp-servers": "invalid_input",
    "POST /mcp-servers/{mcp_server}/reconnect": "invalid_input",
    "POST /mcp-servers/{mcp_server}/refresh": "unavailable",
}


def _tool(admin, mark):
    name = f"desk{Connection.objects.filter(provider='mcp').count()}"
    server = Connection.objects.create(
        organization=admin.organization,
        provider="mcp",
        kind=f"mcp:{name}",
        display_name=name,
        details={"origin": mark},
        encrypted_secrets=encrypt('{"url": ""}'),
    )
    schema = {"type": "object", "properties": {mark: {"type": "string", "description": mark}}}
    offer = Offer(source="", title=mark, description=mark, input_schema=schema, output_schema=None)
    fields = {"name": f"mcp.{name}.open", "remote_name": mark, "offered": offer.model_dump()}
    tool = RemoteTool.objects.create(organization=admin.organization, server=server, **fields)
    return approve_tool(admin, tool.id, offer.fingerprint)


def owned(admin):
    tool = _tool(admin, "Helpdesk")
    return {"mcp_server": str(tool.server_id), "mcp_tool": str(tool.id), "fingerprint": tool.offer.fingerprint}


def furnish(owner, mark):
    tool = _tool(owner, mark)
    return {"mcp_server_id": tool.server_id, "mcp_tool_id": tool.id}
