"""An MCP server is a connection of the organization. Its address is kept secret too, since many hold a key."""

import re
from contextlib import suppress
from typing import Any

import httpx2
from django import forms
from django.db import transaction

from agentic.connections.models import Connection
from agentic.connections.providers import Account, SecretField, provider
from agentic.contracts.refusals import Issue, Refusal, refuse_issues
from agentic.remote_tools.listing import PROVIDER, check_tools, drop_tools
from agentic.remote_tools.session import visit

# A server's name has no underscore, so that no two tools' names are the same once their dots are gone.
_FORMS = {
    "name": ("[a-z][a-z0-9]{0,19}", "Use up to 20 lower-case letters and digits, such as helpdesk."),
    "url": (r"https?://\S{1,2000}", "Give a whole address, such as https://tools.example.com/mcp."),
    "token": ("([!-~][ -~]{0,8000}(?<! ))?", "A token is one line of ASCII text. Check what you pasted."),
    "header": ("([A-Za-z][A-Za-z0-9_-]{0,99})?", "Give only the header's name, such as X-API-Key."),
}
FIELDS: dict[str, forms.Field] = {
    "name": forms.CharField(help_text="One lower-case word. A server called wiki gives tools such as mcp.wiki.search."),
    "url": SecretField(
        label="Address",
        widget=forms.URLInput({"autocomplete": "off"}),
        help_text="Its streamable HTTP address, such as https://tools.example.com/mcp. It is stored encrypted.",
    ),
    "token": SecretField(required=False, help_text="If the server asks for one. It is stored encrypted."),
    "header": forms.CharField(
        label="Header for the token", required=False, help_text="Empty means Authorization: Bearer, which most expect."
    ),
}


def _verify(values: dict[str, Any]) -> Account:
    misfits = [name for name, (form, _) in _FORMS.items() if not re.fullmatch(form, values.get(name) or "")]
    refuse_issues([Issue("invalid_value", name, _FORMS[name][1]) for name in misfits])
    try:
        url = httpx2.URL(values["url"])
    except (httpx2.InvalidURL, UnicodeError):
        raise Refusal.at("url", _FORMS["url"][1]) from None
    if fault := visit(values).fault:
        raise Refusal.at("token" if fault.unauthorized else "url", fault.message, "unreachable")
    return Account(values["name"], slot=values["name"], details={"origin": f"{url.scheme}://{url.netloc.decode()}"})


def _on_connect(server: Connection) -> None:
    def list_tools() -> None:
        with suppress(Refusal):  # It is connected all the same, and its page can ask again.
            check_tools(server)

    transaction.on_commit(list_tools)


provider(
    PROVIDER,
    "MCP server",
    "Tools from another system, which you approve one by one.",
    fields=FIELDS,
    verify=_verify,
    on_connect=_on_connect,
    on_revoke=drop_tools,
    page="/admin/mcp-servers/",
)
