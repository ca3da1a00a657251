"""Create, start and stop the server. Callers take turns; `sharing` sees to that.

Every PostgreSQL process inherits the server lock, so it is free exactly when all of them are gone.
A pid file cannot say that: its process may be a zombie, or a stranger with a reused id.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agencycore.postgres import account, programs
from agencycore.postgres.errors import PostgresError
from agencycore.postgres.layout import DATABASE, PORT, ROLE, Layout
from agencycore.postgres.locks import exclusive, is_held

PATIENCE_SECONDS = 120

INITDB_OPTIONS = [
    f"--username={ROLE}",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    # The built-in provider knows Unicode case, and no system upgrade can reorder its indexes.
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    # Text search and pg_trgm still ask the C library what a letter is.
    f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
]


def ensure_started(layout: Layout, *, durable: bool) -> None:
    """Return once the database accepts connections, whatever state the server was in."""

    def ready() -> bool:
        # A server that was dying a moment ago may be gone by now, so ask on every round.
        if not is_held(layout.server_lock):
            _start(layout, durable=durable)
        return _database_answers(layout)

    _wait_until(ready, layout, "accept connections")


def stop(layout: Layout) -> None:
    """Return once no process of the server is left."""

    def stopped() -> bool:
        if not is_held(layout.server_lock):
            return True
        # SIGINT is PostgreSQL's fast shutdown. A starting server has no pid file yet, hence the repeats.
        with suppress(FileNotFoundError, ProcessLookupError, ValueError):
            os.kill(int(layout.pid_file.read_bytes().partition(b"\n")[0]), signal.SIGINT)
        return False

    _wait_until(stopped, layout, "stop")


def _start(layout: Layout, *, durable: bool) -> None:
    bin_dir = programs.installed(layout)
    if not layout.cluster.exists():
        _create_cluster(layout, bin_dir, durable=durable)
    account.hand_over(layout.cluster)
    for stale in layout.pid_file, Path(f"{layout.socket}.lock"), layout.socket:
        stale.unlink(missing_ok=True)
    settings = {
        "listen_addresses": "",
        "port": PORT,
        "unix_socket_directories": layout.socket.parent,
        "unix_socket_permissions": "0700",
        "max_connections": 300,
        "fsync": "on" if durable else "off",
        "log_min_error_statement": "panic",  # A statement holds tenants' data, which no erasure would reach there.
    }
    options = [f"--{name}={value}" for name, value in settings.items()]
    process = _spawn(layout, bin_dir / "postgres", "-D", layout.cluster, *options)
    # Another process may be the one to stop the server, and only this one can reap it.
    threading.Thread(target=process.wait, name="postgres-reaper", daemon=True).start()
    _wait_until(lambda: process.returncode is not None or _database_answers(layout), layout, "start")
    if process.returncode is not None:
        raise _failure(layout, "PostgreSQL did not start")


def _create_cluster(layout: Layout, bin_dir: Path, *, durable: bool) -> None:
    # Built aside and renamed, so that an interrupted initdb never passes for a cluster.
    draft = layout.cluster.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    account.hand_over(draft)
    options = INITDB_OPTIONS if durable else [*INITDB_OPTIONS, "--no-sync"]
    if _spawn(layout, bin_dir / "initdb", "-D", draft, *options).wait():
        raise _failure(layout, "PostgreSQL could not create its data files")
    draft.rename(layout.cluster)


def _spawn(layout: Layout, *command: str | Path) -> subprocess.Popen[bytes]:
    with suppress(FileNotFoundError):
        layout.log.replace(f"{layout.log}.1")
    with exclusive(layout.server_lock) as lock, layout.log.open("ab") as log:
        return subprocess.Popen(
            [*account.command_prefix(), *command],
            cwd="/",
            # Keeps the caller's PG* variables, locale and secrets away from the server.
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            # Ctrl-C at the terminal must not reach the server before its clients have drained.
            start_new_session=True,
        )


def _database_answers(layout: Layout) -> bool:
    """Whether the server takes connections. If it does, the database exists on return."""
    import psycopg  # Slow to import, and `database_url` has no need of it.

    try:
        connection = psycopg.connect(layout.url("postgres"), autocommit=True, connect_timeout=10)
    except psycopg.OperationalError:
        return False
    try:
        with connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE]).fetchone():
                connection.execute(f"CREATE DATABASE {DATABASE}")
    except psycopg.Error as error:
        raise _failure(layout, f"The database could not be created ({error})") from error
    return True


def _wait_until(condition: Callable[[], bool], layout: Layout, action: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise _failure(layout, f"PostgreSQL did not {action} within {PATIENCE_SECONDS} seconds")
        time.sleep(0.02)


def _failure(layout: Layout, summary: str) -> PostgresError:
    tail = "\n".join(layout.log.read_text(errors="replace").splitlines()[-10:])
    return PostgresError(f"{summary}. {layout.log} ends with:\n{tail}\nMend what it reports and try again")
