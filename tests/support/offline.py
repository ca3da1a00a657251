import socket

import pytest


@pytest.fixture
def offline(monkeypatch):
    """Some routes and tools take an address. No made-up one may be looked up or dialled."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host not in ("127.0.0.1", "::1", "localhost"):
            raise socket.gaierror(socket.EAI_NONAME, "This test resolves no name.")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
