"""Keeps the rows of a server's tools in step with what it offers. An approved tool that changes goes off."""

import re
from collections.abc import Collection
from functools import partial

from django.conf import settings
from django.db import transaction

from agentic.accounts.notices import admin_addresses, notify
from agentic.connections.connecting import mark_needs_reauth
from agentic.connections.models import Connection
from agentic.contracts.keys import fingerprint
from agentic.contracts.refusals import Reason, Refusal
from agentic.db.connection import release_connection
from agentic.remote_tools.models import RemoteTool, State
from agentic.remote_tools.offers import Offer
from agentic.remote_tools.session import Call, Visit, visit
from agentic.remote_tools.tenant_tools import forget_tools
from agentic.tools.registry import REMOTE_PREFIX

PROVIDER = "mcp"
NAME_LENGTH = 64  # The most that models' vendors accept.


def visit_server(server: Connection, call: Call | None = None) -> Visit:
    login = server.details | server.secrets()
    release_connection()
    done = visit(login, call)
    if done.fault and done.fault.unauthorized:
        mark_needs_reauth(server, done.fault.message)
    return done


def check_tools(server: Connection) -> None:
    done = visit_server(server)
    if done.fault:
        raise Refusal(Reason.UNAVAILABLE, done.fault.message)
    record_offers(server, done.offers)


def drop_tools(server: Connection) -> None:
    RemoteTool.objects.filter(server=server).delete()
    forget_tools()


@transaction.atomic
def record_offers(server: Connection, offers: dict[str, Offer]) -> None:
    as_visited = Connection.objects.filter(pk=server.id, encrypted_secrets=server.encrypted_secrets)
    if not as_visited.select_for_update(no_key=True):
        return  # It was revoked or given another address meanwhile.
    known = {tool.remote_name: tool for tool in RemoteTool.objects.filter(server=server).select_for_update()}
    for remote_name, tool in known.items():
        _update(tool, offers.get(remote_name))
    new: dict[str, RemoteTool] = {}
    for remote_name in sorted(offers.keys() - known.keys()):
        name = _name_for(server, remote_name, taken={*new, *map(str, known.values())})
        fields = {"name": name, "remote_name": remote_name, "offered": offers[remote_name].model_dump()}
        new[name] = RemoteTool(organization_id=server.organization_id, server=server, **fields)
    RemoteTool.objects.bulk_create(new.values())
    forget_tools()


def _update(tool: RemoteTool, offer: Offer | None) -> None:
    before = tool.offer.fingerprint, tool.state
    if not (approved := tool.approved_offer) and not offer:
        tool.delete()
        return
    tool.offered = offer.model_dump() if offer else tool.offered
    # A change stays, even if the server takes it back.
    if approved and tool.state != State.CHANGED:
        is_same = tool.offer.fingerprint == approved.fingerprint
        tool.state = State.MISSING if not offer else State.APPROVED if is_same else State.CHANGED
        if tool.state == State.CHANGED:
            _tell_admins(tool)
    if before != (tool.offer.fingerprint, tool.state):
        tool.save()


def _tell_admins(tool: RemoteTool) -> None:
    page = settings.PUBLIC_URL + tool.get_absolute_url()
    body = f"Its server now describes it differently. No run can call it until you approve it again:\n{page}"
    transaction.on_commit(partial(notify, admin_addresses(), f"{tool} has changed, and is off", body))


def _name_for(server: Connection, remote_name: str, taken: Collection[str]) -> str:
    """A tool keeps the name that it is first given."""
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", remote_name).lower())
    name = f"{REMOTE_PREFIX}{server.display_name}.{'_'.join(words) or 'tool'}"
    if len(name) > NAME_LENGTH or name in taken:
        return f"{name[: NAME_LENGTH - 11]}_{fingerprint(remote_name)[:10]}"
    return name
