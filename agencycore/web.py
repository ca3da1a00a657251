import gc
import signal
import socket
from collections.abc import Callable

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from agentic.contracts.limits import HEADERS_BYTES
from agentic.db.backend.base import DatabaseWrapper
from agentic.db.connection import release_connection


class _Connection(HttpToolsProtocol):
    """Uvicorn would keep a request's address and headers in memory, however long they grew."""

    _outside_bodies = 0

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            room = HEADERS_BYTES - self._outside_bodies
            part, data = data[:room], data[room:]
            self._outside_bodies += len(part)
            super().data_received(part)
            if self._outside_bodies == HEADERS_BYTES and not self.transport.is_closing():
                self.send_400_response(f"A request's address and headers hold at most {HEADERS_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._outside_bodies = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._outside_bodies = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._outside_bodies = 0
        super().on_message_complete()


class WebServer(uvicorn.Server):
    def __init__(self, host: str, port: int, on_ready: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                "agencycore.asgi:application",
                host=host,
                port=port,
                http=_Connection,
                ws="none",
                lifespan="off",
                log_config=None,
                server_header=False,
                timeout_graceful_shutdown=3,  # Open streams never end by themselves, and clients reconnect.
            )
        )
        self._on_ready = on_ready

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        release_connection()
        DatabaseWrapper.waits_out_outages = False
        # Uvicorn raises the signal again once it has stopped, which would skip our callers' clean-up.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, self.handle_exit)
        super().run(sockets)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # The libraries now loaded would otherwise be scanned in every full collection.
        self._on_ready()
