"""The whole database as one file, through PostgreSQL's own programs."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import CommandError
from django.db import connection

from agencycore import postgres
from agencycore.environment import data_dir
from agencycore.provisioning import release


def back_up(path: Path) -> None:
    """It holds tenants' data, so only its owner can read it. A failed attempt leaves an earlier file as it was."""
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "dump")
        draft.touch(mode=0o600)
        _run("pg_dump", "--format=custom", f"--file={draft}")
        draft.replace(path)


def restore(path: Path) -> None:
    if connection.introspection.table_names():
        raise CommandError("This database is not empty. Restore into a new one.")
    with TemporaryDirectory() as folder:
        script = Path(folder, "restore.sql")
        _run("pg_restore", "--no-owner", "--no-privileges", "--no-comments", f"--file={script}", str(path.absolute()))
        # In the same transaction, so that no worker can see these runs before it sees the hold.
        hold = "INSERT INTO agent.effect_holds (created_at) VALUES (now())"
        _run("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}", "-c", hold)
    release()


def _run(program: str, *arguments: str) -> None:
    own = os.environ.get("DATABASE_URL") and shutil.which(program)
    command = [own or postgres.programs_dir(data_dir()) / program, *arguments]
    done = subprocess.run(command, env={**os.environ, **_credentials()}, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(done.stderr.strip())


def _credentials() -> dict[str, str]:
    """In the environment, since other users of the machine can read a command's arguments."""
    given = connection.get_connection_params()
    names = {"dbname": "database", **{name: name for name in ("host", "port", "user", "password")}}
    names |= {name: name for name in given if name.startswith("ssl")}
    return {f"PG{variable.upper()}": str(given[name]) for name, variable in names.items() if given.get(name)}
