"""The MCP server. It keeps nothing between requests, and has no tool that decides an approval."""

import logging
from typing import Annotated, Any
from uuid import UUID

from django.conf import settings
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import Field, ValidationError

from agentic.accounts.models import Member, Role, outranks
from agentic.api.shapes import Input
from agentic.contracts.refusals import Refusal, parsed
from agentic.contracts.values import encode
from agentic.lifecycle import run_manager
from agentic.mcp import catalog
from agentic.mcp.callers import Caller
from agentic.mcp.reports import Report, follow, report_of

logger = logging.getLogger(__name__)

# Well within the minute after which most clients and proxies give up.
START_WAIT_SECONDS = 20
LONGEST_WAIT_SECONDS = 45

INSTRUCTIONS = (
    "Each call of a tool, apart from get_run and cancel_run, starts one governed run for the token's owner. "
    "A run that takes long or waits for a person answers with its run_id: read it later with get_run. "
    f"To repeat a call safely, send the same {catalog.KEY}."
)


class NamedRun(Input):
    run_id: UUID


class AwaitedRun(NamedRun):
    wait_seconds: Annotated[float, Field(ge=0, le=LONGEST_WAIT_SECONDS, description="How long to await its end.")] = 0


GET_RUN = types.Tool(
    name="get_run",
    title="Read a run",
    description="Give a run's status, what it waits for, and its output once it has ended.",
    input_schema=AwaitedRun.model_json_schema(),
    output_schema=catalog.REPORT_SCHEMA,
    annotations=types.ToolAnnotations(read_only_hint=True),
)
CANCEL_RUN = types.Tool(
    name="cancel_run",
    title="Cancel a run",
    description="Stop a run. What it has already done is not undone. One that has ended comes back as it is.",
    input_schema=NamedRun.model_json_schema(),
    output_schema=catalog.REPORT_SCHEMA,
    annotations=types.ToolAnnotations(idempotent_hint=True),
)


async def serve(caller: Caller, scope: Any, receive: Any, send: Any) -> None:
    """Answer one request, with a server that is this caller's alone."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await caller.do(_tools))

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            report = await _call(caller, params.name, params.arguments or {})
        except Refusal as refusal:
            text = encode({"error": {"code": refusal.reason, "message": refusal.message}}).decode()
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=report.model_dump_json())],
            structured_content=report.model_dump(mode="json"),
            is_error=report.status == "failed" and params.name not in (GET_RUN.name, CANCEL_RUN.name),
        )

    server = Server(
        "AgencyCore",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: None,  # No argument is read from a header, so a call needs no listing.
    )
    server.middleware = [_keeping_faults_private]
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


async def _keeping_faults_private(ctx: Any, call_next: Any) -> Any:
    try:
        return await call_next(ctx)
    except (MCPError, ValidationError):
        raise
    except Refusal as refusal:
        raise MCPError(types.INVALID_REQUEST, refusal.message) from None
    except Exception:
        logger.exception("The MCP method %s failed", ctx.method)
        raise MCPError(types.INTERNAL_ERROR, "The server failed. Its log says why.") from None


def _tools(actor: Member) -> list[types.Tool]:
    return [GET_RUN, CANCEL_RUN, *catalog.startable_tools(actor)] if outranks(actor.role, Role.MEMBER) else [GET_RUN]


async def _call(caller: Caller, name: str, arguments: dict[str, Any]) -> Report:
    if name == GET_RUN.name:
        asked = parsed(AwaitedRun, arguments)
        report = await caller.do(lambda actor: report_of(actor, asked.run_id))
        return await follow(caller, report, asked.wait_seconds, while_parked=True)
    if name == CANCEL_RUN.name:
        run_id = parsed(NamedRun, arguments).run_id
        return await caller.do(lambda actor: report_of(actor, run_manager.cancel(actor, run_id).id))

    def start(actor: Member) -> Report:
        if not (found := catalog.find_startable(actor, name)):
            raise MCPError(
                types.INVALID_PARAMS, "There is no such tool, or you may not start it. List the tools again."
            )
        return catalog.start(actor, found, arguments)

    return await follow(caller, await caller.do(start), START_WAIT_SECONDS, while_parked=False)
