"""How long each process takes until it is ready, or until it has ended."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory

from agencycore.dev.local_settings import free_port
from benchmarks.ours.client import Client
from benchmarks.ours.web import milliseconds, started
from benchmarks.rig import INHERITED, MANAGE, Measure, Sample
from benchmarks.sizes import Sizes

COMMANDS = ("release", "sweep")


@contextmanager
def starting(sizes: Sizes) -> Iterator[Measure]:
    Client()
    with TemporaryDirectory(dir=os.environ["AGENCYCORE_DATA_DIR"]) as folder:
        # As a newcomer runs it, with a database of its own to start.
        bare = {name: os.environ[name] for name in INHERITED if name in os.environ} | {"AGENCYCORE_DATA_DIR": folder}
        dev = partial(_until_ready, "dev", f"--port={free_port()}", environment=bare)
        first = dev(until="AgencyCore is ready")

        def measure() -> Sample:
            return {
                **{f"{command}, ms": milliseconds(partial(_run, command)) for command in COMMANDS},
                "web, ms": _until_ready("web", f"--port={free_port()}", until="Serving on"),
                "worker, ms": _until_ready("worker", until="Worker ready"),
                "dev for the first time, ms": first,
                "dev again, ms": dev(until="AgencyCore is ready"),
                **_restart(f"--port={free_port()}", bare),
            }

        yield measure


def _restart(port: str, environment: dict[str, str]) -> Sample:
    began = time.perf_counter()
    with started("dev", port, until="Worker ready", environment=environment):
        ready = time.perf_counter()
    return {
        "dev again, until its worker is ready, ms": (ready - began) * 1000,
        "dev, to stop, ms": (time.perf_counter() - ready) * 1000,
    }


def _run(command: str) -> None:
    subprocess.run([*MANAGE, *command.split()], stdout=subprocess.DEVNULL, check=True)


def _until_ready(*command: str, until: str, environment: dict[str, str] | None = None) -> float:
    began = time.perf_counter()
    with started(*command, until=until, environment=environment):
        return (time.perf_counter() - began) * 1000
