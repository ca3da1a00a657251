"""All that the faults know of the engines."""

import os
import signal
import socket
import time
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from unittest import mock
from urllib.parse import urlsplit

from django.db import connection
from django.utils import timezone

from agencycore.dev.children import inngest_server
from agentic.accounts.tenancy import all_tenants
from agentic.engine.port import Wakeup, engine
from agentic.runs.models import Run
from tests.support.driving import eventually
from tests.support.processes import Process

DEAF_SECONDS = 2


@all_tenants()
def _due_soon():
    return Run.objects.filter(heartbeat_at=None, due_at__lt=timezone.now() + timedelta(minutes=1)).count()


class Embedded(AbstractContextManager):
    """Each fault returns how many wake-ups it hit."""

    def __exit__(self, *error):
        pass

    def wipe(self):
        """Its timers last only as long as a worker's listening connection."""
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM procrastinate_jobs")
            hang_up = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN %'"
            eventually(lambda: cursor.execute(hang_up).rowcount)
        return _due_soon()

    def drop(self):
        """For a while, what people do reaches the rows and not the engine."""
        with mock.patch.object(engine(), "deliver") as deliver:
            time.sleep(DEAF_SECONDS)
            eventually(lambda: deliver.called)
        return deliver.call_count

    def duplicate(self):
        """Wake the latest runs three times over, whether they are at work, parked or ended."""
        with all_tenants():
            runs = list(Run.objects.order_by("-created_at").values_list("id", "organization_id", "lane")[:50])
        wakeups = [Wakeup(*run, timezone.now()) for run in runs * 3]
        engine().deliver(wakeups)
        return len(wakeups)


class Inngest(Embedded):
    def __init__(self, folder):
        self._port = urlsplit(os.environ["INNGEST_DEV"]).port
        self._server = Process(inngest_server(self._port), {"DO_NOT_TRACK": "1"}, folder / "inngest.log")

    def __enter__(self):
        self._server.start("")
        eventually(self._listens)
        return self

    def __exit__(self, *error):
        self._server.stop(signal.SIGKILL)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
            return True

    def wipe(self):
        """Its dev server keeps everything in memory."""
        self.__exit__()
        lost = _due_soon()
        self.__enter__()
        return lost
