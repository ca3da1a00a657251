"""Reads a user's file in a process of its own, so that none can take a server's memory or hold up its other work."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, TypeVar

CPU_SECONDS = 120
MEMORY_BYTES = 1024**3
_RAISED = 3

Part = TypeVar("Part")


def confined(read: Callable[..., Iterator[Part]], *arguments: Any) -> Iterator[Part]:
    """What `read` yields, once it has ended, or else what it raises. Past either limit, `MemoryError`."""
    with TemporaryFile() as order, TemporaryFile() as parts:
        pickle.dump((read, arguments), order)
        order.seek(0)
        reader = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(CPU_SECONDS), str(MEMORY_BYTES)],
            stdin=order,
            stdout=parts,
            stderr=subprocess.PIPE,
            # It gets none of the deployment's keys.
            env={"PYTHONPATH": os.pathsep.join(sys.path), "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
            # Or the Ctrl-C that stops a worker would reach it too.
            start_new_session=True,
        )
        if -reader.returncode in (signal.SIGKILL, signal.SIGXCPU, signal.SIGABRT, signal.SIGSEGV):
            raise MemoryError
        if reader.returncode == _RAISED:
            parts.seek(0)
            raise pickle.load(parts)
        if reader.returncode:
            raise RuntimeError(f"The reader of files ended with {reader.returncode}: {reader.stderr[-1000:]!r}")
        parts.seek(0)
        while parts.peek(1):
            yield pickle.load(parts)


def _read_within(seconds: int, memory: int) -> None:
    for kind, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, memory):
        with suppress(ValueError):  # A lower limit is set already, or this is macOS, which has none on memory.
            resource.setrlimit(kind, (most, most))
    read, arguments = pickle.load(sys.stdin.buffer)
    try:
        for part in read(*arguments):
            sys.stdout.buffer.write(pickle.dumps(part))
    except MemoryError:
        os.abort()  # There is no room left to say more.
    except Exception as error:
        sys.stdout.buffer.seek(0)
        sys.stdout.buffer.write(pickle.dumps(error))
        sys.exit(_RAISED)


if __name__ == "__main__":
    _read_within(*map(int, sys.argv[1:]))
