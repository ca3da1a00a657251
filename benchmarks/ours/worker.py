"""A real `manage.py worker`, and a way to wait for what it does to a run.

A trigger that only the benchmark's database has sends a NOTIFY when a run ends or parks. So the client
hears at the commit, and polls nothing. That notification's cost counts against AgencyCore.
"""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

import psutil
import psycopg
from django.conf import settings

from agentic.runs.models import Run, Status
from benchmarks.rig import MANAGE
from benchmarks.timing import require_equal

PATIENCE_SECONDS = 30
APPLICATION_NAME = "agencycore-worker"

_ANNOUNCE = """
    CREATE FUNCTION bench_announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_notify('bench_runs', NEW.id || ' ' || NEW.status);
        RETURN NULL;
    END $$;
    CREATE TRIGGER bench_announce AFTER UPDATE OF status ON runs FOR EACH ROW
    WHEN (NEW.status <> OLD.status AND NEW.status NOT IN ('queued', 'running')) EXECUTE FUNCTION bench_announce();
    LISTEN bench_runs
"""


class Worker:
    def __init__(self, pid: int) -> None:
        self.process = psutil.Process(pid)
        self._heard: defaultdict[str, SimpleQueue[str]] = defaultdict(SimpleQueue)
        connection = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, options="-c search_path=public,agent")
        connection.execute(_ANNOUNCE)
        Thread(target=self._listen, args=[connection], daemon=True).start()

    def expect(self, run: Run, status: Status) -> None:
        """Wait until the run next ends or parks, and require that status."""
        require_equal(f"Run {run.id}", self._heard[str(run.id)].get(timeout=PATIENCE_SECONDS), status)

    def _listen(self, connection: psycopg.Connection) -> None:
        for notification in connection.notifies():
            run_id, status = notification.payload.split()
            self._heard[run_id].put(status)


@contextmanager
def running_worker() -> Iterator[Worker]:
    environment = {**os.environ, "PGAPPNAME": APPLICATION_NAME}
    with subprocess.Popen([*MANAGE, "worker"], env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            require_equal(
                "The worker's first line",
                process.stdout.readline().partition(".")[0],
                f"Worker ready on the {settings.ENGINE} engine",
            )
            yield Worker(process.pid)
        finally:
            process.terminate()
