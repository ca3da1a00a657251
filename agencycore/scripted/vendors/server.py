from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

import orjson
from pydantic import ValidationError

from . import exa, firecrawl, parallel
from .wire import Reply, Request
from .world import World

HOST = "127.0.0.1"
_VENDORS: dict[str, Any] = {"exa": exa, "parallel": parallel, "firecrawl": firecrawl}


class ScriptedVendors:
    """A context manager that serves all three from `world`, at one address. Their paths tell them apart.

    `interfere` may answer a request in the vendor's place. `rejections` says why invalid requests were refused.
    """

    def __init__(self, port: int = 0) -> None:
        self.port = port
        self.reset()

    def reset(self) -> None:
        self.world = World()
        self.requests = deque[Request](maxlen=1000)
        self.rejections = deque[str](maxlen=100)
        self.interfere: Callable[[Request], Reply | None] = lambda request: None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def __enter__(self) -> Self:
        self._server = ThreadingHTTPServer((HOST, self.port), type("Handler", (_Handler,), {"vendors": self}))
        self.port = self._server.server_port
        Thread(target=self._server.serve_forever, args=[0.05], name="scripted-vendors", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def failure(self, vendor: str, status: int, message: str, retry_after: int | None = None) -> Reply:
        if vendor == "firecrawl" and retry_after is not None:  # It sends no header.
            message, retry_after = f"{message} Please retry after {retry_after}s.", None
        return Reply(_VENDORS[vendor].error(message), status, retry_after)

    def answer(self, request: Request) -> Reply:
        vendor = _VENDORS[request.vendor]
        self.requests.append(request)
        if not request.key:
            return self.failure(request.vendor, 401, "No API key was given.")
        try:
            reply = self.interfere(request) or vendor.answer(self.world, request)
        except ValidationError as error:
            self.rejections.append(f"{request.vendor}: {error}")
            return self.failure(request.vendor, vendor.INVALID, str(error))
        return reply or self.failure(request.vendor, 404, "Not found.")


class _Handler(BaseHTTPRequestHandler):
    vendors: ScriptedVendors

    def do_POST(self) -> None:
        address = urlsplit(self.path)
        vendor = {"search": "exa", "v2": "firecrawl"}.get(address.path.split("/")[1], "parallel")
        body = orjson.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        key = bearer if vendor == "firecrawl" else self.headers.get("x-api-key", "")
        reply = self.vendors.answer(
            Request(vendor, self.command, address.path, dict(parse_qsl(address.query)), body, key)
        )
        with suppress(ConnectionError):
            self._send(reply)

    do_GET = do_POST

    def _send(self, reply: Reply) -> None:
        is_stream = isinstance(reply.body, list)
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        if reply.retry_after is not None:
            self.send_header("Retry-After", str(reply.retry_after))
        self.end_headers()
        for part in reply.body if is_stream else [reply.body]:
            self.wfile.write((b"data: %s\n\n" if is_stream else b"%s") % orjson.dumps(part))

    def log_message(self, *arguments: Any, **options: Any) -> None:
        pass
