"""Every test here runs on each engine, with a worker in a process of its own."""

import signal
import socket
from contextlib import suppress

import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings

from agencycore import postgres
from agencycore.dev.children import inngest_server
from agencycore.dev.local_settings import free_port
from agentic.engine.inngest import client
from tests.settings import DATA_DIR
from tests.support.driving import eventually
from tests.support.mail_server import MailServer
from tests.support.processes import ENGINES, Process, manage


class Deployment:
    def __init__(self, engine, folder, model, smtp):
        self.engine, self.smtp, self._folder, self._port = engine, smtp, folder, free_port()
        database = f"/{connection.settings_dict['NAME']}?"
        self.environment = {
            **model.environment,
            "DJANGO_SETTINGS_MODULE": "agencycore.settings",
            "DATABASE_URL": postgres.database_url(DATA_DIR).replace("/agencycore?", database),
            "PGAPPNAME": "worker",
            "EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
            "AGENCYCORE_LEASE_SECONDS": "4",
            "AGENCYCORE_LANE_SLOTS": "5",
            "INNGEST_DEV": f"http://127.0.0.1:{self._port}" if engine == "inngest" else "",
        }
        self.server = Process(inngest_server(self._port), {"DO_NOT_TRACK": "1"}, folder / "inngest.log")
        self.worker = self.new_worker("worker")

    def new_worker(self, name, **environment):
        return Process(manage("worker"), {**self.environment, **environment}, self._folder / f"{name}.log")

    def start(self):
        """Whatever is not running."""
        if self.engine == "inngest" and not self.server.running:
            self.server.start("")
            eventually(self._server_listens)
        if not self.worker.running:
            self.worker.start("Worker ready")

    def _server_listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
            return True

    def crash(self):
        """Kill the worker and the engine, which then has no memory of any wake-up."""
        self.worker.stop(signal.SIGKILL)
        self.server.stop(signal.SIGKILL)


@pytest.fixture(scope="module", params=ENGINES)
def shared_deployment(request, database, model_server, tmp_path_factory):
    with MailServer() as smtp, pytest.MonkeyPatch.context() as patch, override_settings(ENGINE=request.param):
        deployment = Deployment(settings.ENGINE, tmp_path_factory.mktemp("deployment"), model_server, smtp)
        patch.setenv("INNGEST_DEV", deployment.environment["INNGEST_DEV"])
        client.cache_clear()
        yield deployment
        deployment.crash()


@pytest.fixture
def deployment(shared_deployment, model):
    shared_deployment.smtp.messages.clear()
    shared_deployment.smtp.acknowledging.set()
    shared_deployment.start()
    yield shared_deployment
    print(shared_deployment.worker.output)  # noqa: T201
