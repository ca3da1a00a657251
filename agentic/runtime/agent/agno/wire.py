"""Watches a model's answer as bytes, for what the vendors' SDKs pass over in silence."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import httpx2

from agentic.runtime.agent.agno.observed import Observation

# How long the end of a response may lag behind the end of its answer, before its connection is given up.
LINGER_SECONDS = 0.1
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]")

observing: ContextVar[Observation] = ContextVar("observing")


def watch(response: httpx2.Response) -> None:
    """A response hook for the SDKs' HTTP clients."""
    if response.is_success:
        seen = observing.get()
        seen.is_plain_json = "application/json" in response.headers.get("content-type", "")
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Watched(response.stream, response.extensions["network_stream"], seen)


class _Watched(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, network: Any, seen: Observation) -> None:
        self._stream = stream
        self._chunks = iter(stream)
        self._network = network
        self._seen = seen

    def __iter__(self) -> Iterator[bytes]:
        seen, tail = self._seen, b"\n"
        for chunk in self._chunks:
            # Keep-alive comments reset the read timeout and yield no delta, so the deadline is kept here.
            if seen.finish is None and time.monotonic() > seen.deadline:
                raise TimeoutError("The answer did not end in time.")
            tail = tail[-16:] + chunk
            seen.said_done = seen.said_done or bool(_DONE.search(tail))
            yield chunk

    def close(self) -> None:
        try:
            if self._seen.said_done:
                self._read_to_the_end()
        finally:
            self._stream.close()

    def _read_to_the_end(self) -> None:
        """Or the connection is thrown away. Some servers never end the response, so the wait is short."""
        read = self._network.read
        # httpx fixes a body's timeout as it begins to read, and has no way to shorten it.
        self._network.read = lambda max_bytes, timeout: read(max_bytes, LINGER_SECONDS)
        try:
            with suppress(httpx2.TransportError):
                next(self._chunks, None)
        finally:
            del self._network.read
