"""Inngest refuses a function as its gateway does: with SYNC_FAILED, and then by hanging up."""

import asyncio
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Event, Thread

import pytest
from inngest import Inngest
from inngest.connect._internal import connect_pb2 as wire
from websockets import CloseCode, ConnectionClosed
from websockets.sync.server import serve

from agentic.engine import inngest
from agentic.engine.port import Service
from tests.support.driving import eventually


@pytest.fixture
def refusals(monkeypatch):
    refused = []

    def refuse(socket):
        with suppress(ConnectionClosed):
            socket.send(wire.ConnectMessage(kind=wire.GATEWAY_HELLO).SerializeToString())
            refused.append(socket.recv())
            socket.send(wire.ConnectMessage(kind=wire.SYNC_FAILED).SerializeToString())
            socket.close(CloseCode.POLICY_VIOLATION)

    class Api(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(wire.StartResponse(connection_id="one", gateway_endpoint=address).SerializeToString())

    with serve(refuse, "127.0.0.1", 0) as gateway, HTTPServer(("127.0.0.1", 0), Api) as api:
        address = f"ws://127.0.0.1:{gateway.socket.getsockname()[1]}"
        for server in gateway, api:
            Thread(target=server.serve_forever, daemon=True).start()
        client = Inngest(app_id="refused", api_base_url=f"http://127.0.0.1:{api.server_port}", is_production=False)
        monkeypatch.setattr(inngest, "client", lambda: client)
        yield refused
        api.shutdown()


def test_a_worker_that_inngest_refuses_names_the_setting(refusals, monkeypatch, settings, caplog):
    monkeypatch.setattr(inngest, "HANDSHAKE_SECONDS", 0.2)
    settings.LANE_SLOTS, settings.INNGEST_WORKERS = 250, 2
    service = Service(print, [], ready=Event(), stopping=Event())
    worker = Thread(target=asyncio.run, args=[inngest._listen([inngest._probe_function()], service, 1)], daemon=True)
    worker.start()
    try:
        eventually(lambda: refusals and "fewer than 500 steps at once: lower AGENCYCORE_LANE_SLOTS" in caplog.text)
    finally:
        service.stopping.set()
        worker.join(30)
    assert not service.ready.is_set()
    assert not worker.is_alive()
