"""The ASGI application: read a request, ask the script, send its answer."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import orjson

from . import anthropic_messages, openai_chat, openai_responses
from .rules import InvalidRequest
from .script import Failure, Json, Prompt, Reply, Script
from .wire import Headers, Vendor, count_tokens

logger = logging.getLogger(__name__)

Receive = Callable[[], Awaitable[Json]]
Send = Callable[[Json], Awaitable[None]]

VENDORS: dict[str, Vendor] = {
    "/v1/chat/completions": openai_chat,
    "/v1/responses": openai_responses,
    "/v1/messages": anthropic_messages,
}


@dataclass
class Response:
    chunks: list[bytes]
    status: int = 200
    content_type: bytes = b"application/json"
    retry_after: float | None = None
    chunk_delay: float = 0
    drops: bool = False


class Endpoint:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.rejections: list[str] = []

    async def __call__(self, scope: Json, receive: Receive, send: Send) -> None:
        # Stopping cancels the replies still waiting, which uvicorn would log as crashes.
        with suppress(asyncio.CancelledError, ConnectionAbortedError):
            response = await self._respond(scope, await _read_body(receive))
            await _write(response, send)
            if response.drops:
                scope["state"]["transport"].close()
                await receive()  # Returns once uvicorn has seen the connection close.

    async def _respond(self, scope: Json, body: bytes) -> Response:
        vendor = VENDORS.get(scope["path"])
        if vendor is None or scope["method"] != "POST":
            problem = f"The scripted model serves only POST {', '.join(VENDORS)}."
            return _failure(vendor or openai_chat, Failure(404, problem))
        if not vendor.has_key(headers := dict(scope["headers"])):
            return _failure(vendor, Failure(401, "The request has no API key."))
        try:
            prompt = _read_prompt(vendor, body, headers)
        except InvalidRequest as problem:
            self.rejections.append(str(problem))
            return _failure(vendor, Failure(400, str(problem)))
        try:
            answer = self.script(prompt)
            if inspect.isawaitable(answer):
                answer = await answer
            if isinstance(answer, Failure):
                return _failure(vendor, answer)
            if answer.delay:
                await asyncio.sleep(answer.delay)
            return _reply(vendor, prompt, answer, len(body))
        except Exception as error:
            logger.exception("The model's script failed.")
            return _failure(vendor, Failure(500, f"The script raised {error!r}."))


async def _read_body(receive: Receive) -> bytes:
    parts = []
    while (message := await receive())["type"] == "http.request":
        parts.append(message["body"])
        if not message["more_body"]:
            return b"".join(parts)
    raise ConnectionAbortedError


def _read_prompt(vendor: Vendor, body: bytes, headers: Headers) -> Prompt:
    try:
        return vendor.read(orjson.loads(body), headers)
    except KeyError as field:
        raise InvalidRequest(f"The field {field} is required.") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InvalidRequest(f"The request is malformed: {error}.") from None


def _failure(vendor: Vendor, failure: Failure) -> Response:
    return Response([orjson.dumps(vendor.error(failure))], failure.status, retry_after=failure.retry_after)


def _reply(vendor: Vendor, prompt: Prompt, reply: Reply, request_size: int) -> Response:
    tokens = count_tokens(reply, request_size)
    drops = reply.breaks == "disconnect"
    if prompt.stream:
        events, ending = vendor.stream(prompt, reply, tokens)
        if reply.breaks == "overloaded":
            events.append(vendor.event(vendor.error(vendor.OVERLOADED)))
        elif not reply.breaks:
            events += ending
        chunks = events if reply.chunk_delay else [b"".join(events)]
        return Response(chunks, content_type=b"text/event-stream", chunk_delay=reply.chunk_delay, drops=drops)
    if reply.breaks == "overloaded":
        return _failure(vendor, vendor.OVERLOADED)
    body = orjson.dumps(vendor.whole(prompt, reply, tokens))
    return Response([body[: len(body) // 2] if drops else body], drops=drops)


async def _write(response: Response, send: Send) -> None:
    headers = [(b"content-type", response.content_type)]
    if response.retry_after is not None:
        headers.append((b"retry-after", b"%g" % response.retry_after))
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    *paced, last = response.chunks
    for chunk in paced:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await asyncio.sleep(response.chunk_delay)
    await send({"type": "http.response.body", "body": last, "more_body": response.drops})
