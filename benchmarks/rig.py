"""What the subjects share: one PostgreSQL with fsync on, and the model. Each gets a database of its own."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import psycopg

from agencycore import postgres
from agencycore.dev.children import inngest_server
from agencycore.dev.local_settings import LOOPBACK, free_port
from agencycore.postgres.layout import DATABASE, Layout
from benchmarks.remote import remote
from benchmarks.works import CREATE_ROWS, MODEL

ROOT = Path(__file__).parents[1]
MANAGE = (sys.executable, str(ROOT / "manage.py"))
# Nothing else gets through, so that no key, proxy or setting of the caller's can change or leak a run.
INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH")

Sample = dict[str, float]
Measure = Callable[[], Sample]


@dataclass(frozen=True)
class Rig:
    layout: Layout
    environment: dict[str, str]

    def subject(self, target: str, *arguments: Any) -> AbstractContextManager[Measure]:
        database = f"bench_{secrets.token_hex(4)}"
        with psycopg.connect(self.layout.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {database} TEMPLATE {DATABASE}")
        environment = {**self.environment, "DATABASE_URL": self.layout.url(database)}
        return remote(f"benchmarks.{target}", environment, *arguments)

    @contextmanager
    def with_inngest(self) -> Iterator[Self]:
        """Beside an Inngest dev server, at its default tick."""
        port = free_port()
        environment = {**self.environment, "INNGEST_DEV": f"http://{LOOPBACK}:{port}", "DO_NOT_TRACK": "1"}
        quiet: dict[str, Any] = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        folder = self.environment["AGENCYCORE_DATA_DIR"]
        with subprocess.Popen(inngest_server(port), env=environment, cwd=folder, **quiet) as server:
            try:
                yield replace(self, environment=environment)
            finally:
                server.kill()


@contextmanager
def assembled() -> Iterator[Rig]:
    # In the checkout, because /tmp is often held in memory, where fsync costs nothing.
    (scratch := ROOT / ".data").mkdir(mode=0o700, exist_ok=True)
    with (
        TemporaryDirectory(prefix="bench-", dir=scratch) as folder,
        postgres.running(Path(folder), durable=True) as url,
        remote("benchmarks.model:serve", {}) as model_environment,
    ):
        environment = {**_settings(folder), **model_environment()}
        subprocess.run(
            [*MANAGE, "release"], env={**environment, "DATABASE_URL": url}, stdout=subprocess.DEVNULL, check=True
        )
        with psycopg.connect(url) as connection:
            connection.execute(CREATE_ROWS)
        yield Rig(Layout(Path(folder)), environment)


def _settings(folder: str) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        "DJANGO_SETTINGS_MODULE": "agencycore.settings",
        "SECRET_KEY": secrets.token_hex(32),
        "AGENCYCORE_ENCRYPTION_KEYS": secrets.token_hex(32),
        "AGENCYCORE_DATA_DIR": folder,
        "AGENCYCORE_EXTRA_APPS": "benchmarks.app",
        "AGENCYCORE_MODEL": f"openai:{MODEL}",
        "AGNO_TELEMETRY": "false",
        "LANGSMITH_TRACING": "false",
    }
