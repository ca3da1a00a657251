"""A newcomer's first hour, through the real commands, a browser, the published CLI and an SMTP server."""

import re
import signal
import socket

import pytest

from agencycore.dev.local_settings import free_port
from tests.support import browser
from tests.support.cli import Cli
from tests.support.driving import eventually
from tests.support.mail_server import MailServer
from tests.support.processes import ENGINES, Process, manage, unconfigured


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """Holds a data directory for each engine. Tests share it, since migrating a new one is most of their time."""
    return tmp_path_factory.mktemp("homes")


@pytest.mark.parametrize("engine", ENGINES)
def test_publish_start_kill_approve_and_read_the_bill(tmp_path, homes, engine):
    port = free_port()
    url, ac = f"http://127.0.0.1:{port}", Cli(tmp_path, f"http://127.0.0.1:{port}")
    with MailServer() as smtp:
        environment = unconfigured(homes / engine, EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}")
        dev = Process(
            manage("dev", f"--port={port}", f"--engine={engine}", "--no-worker"), environment, tmp_path / "dev"
        )
        worker = Process(manage("worker"), environment, tmp_path / "worker")
        try:
            dev.start("Press Ctrl-C")
            worker.start(f"Worker ready on the {engine} engine")
            email, password = re.search(r"Email: +(\S+)\s+Password: +(\S+)", dev.output).groups()
            ac.login(email, password)

            def run_when(status):
                return eventually(lambda: (run := ac.json("agentic runs get", run_id))["status"] == status and run)

            with browser.launch(url) as page:
                browser.log_in(page, email, password)
                assert "scripted" in page.content()
                agent = browser.publish_agent(page, "Greeter", "Say hello.", ["crm.search", "email.send"])
                started = ac.json("agentic runs start", "--definition", agent, "--input", {"company": "Robotics"})
                run_id = started["id"]
                assert run_when("waiting")["waiting_on"] == "approval"

                worker.stop(signal.SIGKILL)
                worker.start("Worker ready")
                assert smtp.messages == []
                assert "hello@robotics.example" in browser.approve(page)

            assert run_when("succeeded")["usage"]["cost_cents"] > 0
            assert smtp.recipients == ["hello@robotics.example"]
            assert all(name in ac("agentic runs spans", run_id) for name in ("crm.search", "email.send", "llm"))
            assert "cents" in ac("agentic runs get", run_id)
        finally:
            statuses = worker.stop(), dev.stop()

    assert statuses == (0, 0)
    assert not (homes / engine / "data/postgres/cluster/postmaster.pid").exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_dev_that_is_killed_leaves_no_worker_and_a_deployment_takes_none_of_its_settings(tmp_path, homes):
    environment = unconfigured(home := homes / "embedded")
    dev = Process(manage("dev", f"--port={free_port()}"), environment, tmp_path / "dev").start("Worker ready")
    dev.stop(signal.SIGKILL)
    assert "Mail: the outbox" in dev.output
    eventually(lambda: not (home / "data/postgres/cluster/postmaster.pid").exists())  # The last one out stops it.

    keys = dict.fromkeys(["SECRET_KEY", "AGENCYCORE_ENCRYPTION_KEYS"], "k" * 32)
    worker = Process(manage("worker"), environment | keys, tmp_path / "worker").start("Worker ready")
    assert (worker.stop(), "Model: none. Mail: none." in worker.output) == (0, True)
