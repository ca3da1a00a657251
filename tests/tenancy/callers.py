def ask_mcp(api, method, **params):
    """One request to /mcp, with the client's token."""
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.post(api.base_url.join("/mcp"), json=body, headers={"Accept": "application/json, text/event-stream"})


def call_over_mcp(api, tool, /, **arguments):
    return ask_mcp(api, "tools/call", name=tool, arguments=arguments)
