"""Refuses an oversized body as it arrives. Django would first copy all of it to disk."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string

from agentic.api.errors import refused
from agentic.contracts.limits import UPLOAD_BYTES
from agentic.contracts.refusals import Reason, Refusal

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[..., Awaitable[None]]


def with_body_limit(application: Application) -> Application:
    async def limited(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        takes_a_file = scope.get("path", "").rstrip("/").endswith("/upload")
        limit = UPLOAD_BYTES if takes_a_file else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        headers = dict(scope.get("headers", ()))
        if int(headers.get(b"content-length", 0)) > limit:
            return await _refuse(send, headers, limit)
        received = 0

        async def receive_counted() -> Message:
            """A chunked body declares no length, and Django reads a form of no length as empty."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                await _refuse(send, headers, limit)
                return {"type": "http.disconnect"}
            if message.get("more_body") is False and received and b"content-length" not in headers:
                scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % received)]
            return message

        return await application(scope, receive_counted, send)

    return limited


async def _refuse(send: Send, asked: dict[bytes, bytes], limit: int) -> None:
    response = refused(Refusal(Reason.INPUT_TOO_LARGE, f"A request's body holds at most {limit:,} bytes."))
    if b"text/html" in asked.get(b"accept", b""):
        response = HttpResponse(render_to_string("413.html", {"limit": limit}), status=response.status_code)
    headers = [(b"content-type", response["Content-Type"].encode()), (b"content-length", b"%d" % len(response.content))]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})
