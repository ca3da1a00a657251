"""Watches a model's answer as bytes, for what the vendors' SDKs pass over in silence."""

import time
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar

import httpx2

from agentic.runtime.agent.agno.observed import Observation

observing: ContextVar[Observation] = ContextVar("observing")


def watch(response: httpx2.Response) -> None:
    """A response hook for the SDKs' HTTP clients."""
    if response.is_success:
        seen = observing.get()
        seen.is_plain_json = "application/json" in response.headers.get("content-type", "")
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Watched(response.stream, seen)


class _Watched(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, seen: Observation) -> None:
        self._stream = stream
        self._seen = seen

    def __iter__(self) -> Iterator[bytes]:
        seen, tail, chunks = self._seen, b"", iter(self._stream)
        for chunk in chunks:
            # Keep-alive comments reset the read timeout and yield no delta, so the deadline is kept here.
            if seen.finish is None and time.monotonic() > seen.deadline:
                raise TimeoutError("The answer did not end in time.")
            tail = (tail + chunk)[-32:]
            seen.said_done = tail.rstrip().endswith((b"data: [DONE]", b"data:[DONE]"))
            if seen.said_done:
                # The SDK reads no further, and a connection whose response is not read to its end is thrown away.
                with suppress(httpx2.TransportError):
                    chunk += next(chunks, b"")
            yield chunk

    def close(self) -> None:
        self._stream.close()
