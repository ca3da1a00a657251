"""A real `manage.py web`, and an admin's client of it."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from secrets import token_hex
from statistics import median
from typing import Any

import httpx2

from agencycore.dev.local_settings import LOOPBACK, free_port
from agentic.accounts.tokens import create_api_token
from benchmarks.ours.client import Client
from benchmarks.rig import MANAGE

API = "/api/v1/agentic"


@contextmanager
def started(*command: str, until: str, environment: dict[str, str] | None = None) -> Iterator[None]:
    """Enters once the command has printed that it is ready."""
    with subprocess.Popen([*MANAGE, *command], env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any(until in line for line in process.stdout or ()):
                raise AssertionError(f"{command[0]} ended before it was ready.")
            yield
        finally:
            process.terminate()


class Caller(httpx2.Client):
    """It keeps its connection, and raises at any answer that is an error."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        request.headers["Idempotency-Key"] = token_hex()
        response = super().send(request, **options)
        if response.is_error:
            raise AssertionError(f"{request.method} {request.url}: {response.status_code} {response.text[:500]}")
        return response

    def exists(self, address: str) -> bool:
        return super().send(self.build_request("GET", address)).status_code != 404


@contextmanager
def serving(client: Client) -> Iterator[Caller]:
    with client.request():
        _, secret = create_api_token(client.admin, "Benchmark", can_decide=True)
    port, headers = free_port(), {"Authorization": f"Bearer {secret}"}
    with (
        started("web", f"--port={port}", until="Serving on"),
        Caller(base_url=f"http://{LOOPBACK}:{port}", headers=headers, timeout=120, trust_env=False) as caller,
    ):
        yield caller


def milliseconds(action: Callable[[], object], times: int = 1) -> float:
    """The median."""
    durations = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        durations.append((time.perf_counter() - began) * 1000)
    return median(durations)
