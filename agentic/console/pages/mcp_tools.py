"""The page on which an admin reads a remote tool, and approves it."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.builder.differences import differences
from agentic.console.display.values import pretty
from agentic.console.forms import Form, done
from agentic.console.middleware import MemberRequest
from agentic.console.site import site
from agentic.contracts.schemas import properties_of, type_of
from agentic.policy.what_if import gates
from agentic.remote_tools import governing
from agentic.remote_tools.models import Effect, State
from agentic.remote_tools.offers import Offer
from agentic.tools.switches import disabled_tools

TOOL = "admin/mcp-servers/tools/<uuid:mcp_tool_id>/"


class ApprovalForm(Form):
    fingerprint = forms.CharField(widget=forms.HiddenInput)
    effect = forms.ChoiceField(
        label="What does it do?",
        choices=Effect.choices,
        widget=forms.RadioSelect,
        help_text="The server's own word is not taken for this. A tool that only reads is really called in a trial.",
    )
    repeatable = forms.BooleanField(
        label="Calling it twice does no harm",
        required=False,
        help_text="If so, an interrupted call is made again. If not, a person is asked whether it took effect.",
    )


@site.page(TOOL, "mcp_tool", Role.ADMIN)
def tool(request: MemberRequest, mcp_tool_id: UUID) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        governing.approve_tool(request.member, found.id, **data)
        return done(request, f"{found} is approved. Agents and workflows can use it.", "mcp_server", found.server_id)

    found = find(governing.tools(request.member).select_related("server"), mcp_tool_id)
    initial = {"fingerprint": found.offer.fingerprint, "effect": found.effect, "repeatable": found.repeatable}
    if found.state == State.CHANGED:  # Whatever made it less guarded has to be said again.
        initial |= {"effect": Effect.SEND if found.effect == Effect.SEND else Effect.WRITE, "repeatable": False}
    form, shown = ApprovalForm(request, initial), _spelt_out(found.offered)
    if saved := form.submit(save):
        return saved
    if form.is_bound:  # What is approved next is what this page shows.
        form.data["fingerprint"] = initial["fingerprint"]  # type: ignore[index]
    context = {
        "title": found,
        "tool": found,
        "form": form,
        "offer": shown,
        "arguments": _arguments(Offer.model_validate(shown)),
        "issues": found.offer.issues(),
        "differences": differences(*map(_comparable, (found.approved, found.offered))) if found.approved else [],
        "gates": gates([found.name], None)[found.name] if found.approved else [],
        "switched_off": found.name in disabled_tools(),
    }
    return render(request, "console/mcp/tool.html", context)


@site.command(f"{TOOL}withdraw/", "mcp_tool_withdraw", Role.ADMIN)
def withdraw(request: MemberRequest, mcp_tool_id: UUID) -> str:
    return f"{governing.withdraw_tool(request.member, mcp_tool_id)} can no longer be used."


def _arguments(offer: Offer) -> list[dict[str, Any]]:
    required = offer.input_schema.get("required")
    return [
        {
            "name": name,
            "type": type_of(part),
            "schema": part,
            "required": isinstance(required, list) and name in required,
        }
        for name, part in properties_of(offer.input_schema).items()
    ]


def _comparable(offer: Any) -> dict[str, Any]:
    """Schemas are compared as text, so that no change is summarized away."""
    shown = _spelt_out(offer)
    schemas = {"arguments": pretty(shown["input_schema"]), "result": pretty(shown["output_schema"])}
    return {
        "address fingerprint": shown["source"][:12],
        "title": shown["title"],
        "description": shown["description"],
        **schemas,
    }


def _spelt_out(value: Any) -> Any:
    """A model reads characters that a page would not show, so they are written as escapes."""
    match value:
        case str():
            return "".join(c if c.isprintable() or c.isspace() else ascii(c)[1:-1] for c in value)
        case dict():
            return {_spelt_out(key): _spelt_out(part) for key, part in value.items()}
        case list():
            return list(map(_spelt_out, value))
    return value
