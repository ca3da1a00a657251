"""One short visit to an MCP server: list its tools, and perhaps call one. Nothing is kept open between visits."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import httpx2

from agentic.contracts.keys import fingerprint
from agentic.contracts.limits import REMOTE_TOOLS
from agentic.contracts.redaction import redact
from agentic.contracts.values import clean
from agentic.fetching import FetchError
from agentic.remote_tools.offers import Offer
from agentic.remote_tools.transport import BoundedTransport

if TYPE_CHECKING:
    from mcp import Client

LIST_SECONDS = 20
CALL_SECONDS = 60
# A request that was turned down before any work began: no such method, invalid params, headers that do not match,
# a protocol version or a capability that we lack, or a person must first visit a page.
_NEEDS_CAPABILITY = -32021
_TURNED_DOWN = (-32601, -32602, -32020, _NEEDS_CAPABILITY, -32022, -32042)


@dataclass(frozen=True)
class Call:
    """It is made only if the server still offers the tool with this fingerprint."""

    name: str
    fingerprint: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Fault:
    message: str
    # It may pass by itself; the credentials were refused; the call may have taken effect all the same.
    passing: bool = False
    unauthorized: bool = False
    in_doubt: bool = False


@dataclass
class Visit:
    """How far it got. With no `fault` it has the server's `offers`, and a `result` if the tool was `called`."""

    offers: dict[str, Offer] = field(default_factory=dict)
    called: bool = False
    result: dict[str, Any] = field(default_factory=dict)
    fault: Fault | None = None


def visit(login: Mapping[str, Any], call: Call | None = None) -> Visit:
    """`login` has the server's `url`, and may have a `token` and the `header` that carries it."""
    return asyncio.run(_Session(login["url"], login.get("token") or "", login.get("header") or "").run(call))


@dataclass
class _Session:
    url: str = field(repr=False)
    token: str = field(repr=False)
    header: str
    transport: BoundedTransport = field(default_factory=BoundedTransport)
    done: Visit = field(default_factory=Visit)
    is_answered: bool = False
    is_under_way: bool = False

    async def run(self, call: Call | None) -> Visit:
        try:
            await self._exchange(call)
        except Exception as error:
            if not self.is_answered:  # A server that has answered may still say goodbye badly.
                fault = self._fault_of(error)
                self.done.fault = replace(fault, in_doubt=True) if self.is_under_way else fault
        return self.done

    async def _exchange(self, call: Call | None) -> None:
        # The SDK takes most of a second to import.
        from mcp import Client, Implementation
        from mcp.client.streamable_http import streamable_http_client

        is_bearer = self.header.lower() in ("", "authorization") and " " not in self.token
        credential = {self.header or "Authorization": f"Bearer {self.token}" if is_bearer else self.token}
        headers = {"User-Agent": "AgencyCore", **(credential if self.token else {})}
        async with (
            httpx2.AsyncClient(transport=self.transport, headers=headers, timeout=None) as http,
            asyncio.timeout(LIST_SECONDS) as limit,
            Client(
                streamable_http_client(self.url, http_client=http, max_sse_event_size=None),
                client_info=Implementation(name="AgencyCore", version="1"),
                validate_tool_results=False,
                cache=None,
            ) as client,
        ):
            offers = self.done.offers = await self._offers(client)
            if call and call.name in offers and offers[call.name].fingerprint == call.fingerprint:
                limit.reschedule(asyncio.get_running_loop().time() + CALL_SECONDS)
                self.done.called, self.transport.status = True, 0
                self.done.result = self._safe(await self._result(client, call))
            self.is_answered = True

    async def _result(self, client: "Client", call: Call) -> dict[str, Any]:
        """A server may answer with a state, and want the call again with it. `Client.call_tool` would do that too,
        but it also sends a call again after the tool has changed.
        """
        from mcp import MCPError, types

        state = None
        while True:
            result = await client.session.call_tool(
                call.name, call.arguments, request_state=state, allow_input_required=True
            )
            if not isinstance(result, types.InputRequiredResult):
                return result.model_dump(mode="json")
            if result.input_requests:
                raise MCPError(_NEEDS_CAPABILITY, "The tool asks its caller questions, which a run cannot answer")
            state, self.is_under_way = result.request_state, True
            await asyncio.sleep(0.25)

    async def _offers(self, client: "Client") -> dict[str, Offer]:
        offers: dict[str, Offer] = {}
        cursor = None
        while True:
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                said = {"title": tool.title or "", "description": tool.description or ""}
                said |= tool.model_dump(include={"input_schema", "output_schema"})
                offer = Offer(source=fingerprint(self.url), **self._safe(said))
                if offers.setdefault(clean(tool.name), offer) != offer:
                    raise FetchError(f"The server lists two different tools called {tool.name[:100]!r}.")
            if len(offers) > REMOTE_TOOLS:
                raise FetchError(f"The server has more tools than the limit of {REMOTE_TOOLS}.")
            if not (cursor := page.next_cursor):
                return offers

    def _fault_of(self, error: BaseException) -> Fault:
        from mcp import MCPError

        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        error, status, called = self.transport.fault or error, self.transport.status, self.done.called
        if status in (401, 403):
            # Having just listed its tools, a server that forbids a call objects to that call alone.
            message = f"The server refused the credentials ({status})."
            return Fault(message, unauthorized=status == 401 or not called)
        if status == 429:
            return Fault("The server is busy (429).", passing=True)
        match error:
            case FetchError():
                return Fault(str(error), passing=error.retryable, in_doubt=called)
            case httpx2.ConnectError() if not called:
                return Fault("The server cannot be reached, or its certificate is not trusted.", passing=True)
            case TimeoutError():
                message = f"The server did not answer within {CALL_SECONDS if called else LIST_SECONDS} seconds."
                return Fault(message, passing=True, in_doubt=called)
            case _ if called and status == 404:  # As after a restart. The next visit opens another session.
                return Fault("The server no longer knows the session (404).", passing=True)
            case _ if status >= 500:
                return Fault(f"The server failed ({status}).", passing=True, in_doubt=called)
            case MCPError() if called:
                message = f"The call ended with an error: {self._safe(error.message)[:500].rstrip('.')}."
                return Fault(message, in_doubt=error.code not in _TURNED_DOWN)
            case httpx2.TransportError():
                return Fault("The connection to the server broke.", passing=True, in_doubt=called)
        message = f"The answer ({status or 'none'}) is not that of an MCP server with tools, over streamable HTTP."
        return Fault(message, in_doubt=called)

    def _safe(self, said: Any) -> Any:
        """Storable, and without the credentials, which a server may echo."""
        return redact(clean(said), by_name=False)
