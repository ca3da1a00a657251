"""The built wheel, outside the checkout, with a deployment's settings and an outside package's tool."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from agencycore.dev.local_settings import free_port
from tests.support.cli import InProcessCli
from tests.support.driving import eventually
from tests.support.factories import PASSWORD
from tests.support.mail_server import MailServer
from tests.support.processes import ROOT, Process, unconfigured

ADMIN = "admin@example.com"
TRIP = """
definitions:
  - name: Trip
    kind: workflow
    config:
      root:
        type: sequence
        id: main
        steps:
          - {type: tool, id: far, tool: units.to_kilometres, arguments: {miles: 1000}}
          - type: tool
            id: tell
            tool: email.send
            arguments: {to: [ada@example.com], subject: "{{ steps.far.kilometres }} km", body: Safe travels.}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The `agencycore` command of a new environment, which borrows only the libraries of this one."""
    folder, uv = tmp_path_factory.mktemp("wheel"), Path(sys.executable).with_name("uv")
    for source in ROOT, ROOT / "examples" / "units":
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, source], check=True)
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
    install = [uv, "pip", "install", "--quiet", "--no-deps", "--python", folder / "env"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env" / "bin" / "agencycore"


def test_a_deployment_is_backed_up_and_restored_and_sends_only_once_released(program, tmp_path):
    port = free_port()
    url, ac = f"http://127.0.0.1:{port}", InProcessCli(tmp_path, f"http://127.0.0.1:{port}")

    def run(environment, *arguments, status=0):
        done = subprocess.run([program, *arguments], env=os.environ | environment, cwd=tmp_path, capture_output=True)
        assert done.returncode == status, done.stderr.decode()
        return (done.stdout + done.stderr).decode()

    def serve(environment):
        web = Process([program, "web", f"--port={port}"], environment, tmp_path / "web")
        worker = Process([program, "worker"], environment, tmp_path / "worker")
        processes.extend([web, worker])
        web.start("Serving")
        worker.start("Worker ready")

    def waits_on(what):
        return eventually(lambda: (found := ac.json("agentic runs get", run_id))["waiting_on"] == what and found)

    processes = []
    with MailServer() as smtp:
        settings = {
            **dict.fromkeys(["SECRET_KEY", "AGENCYCORE_ENCRYPTION_KEYS"], os.urandom(32).hex()),
            "AGENCYCORE_PUBLIC_URL": "https://agents.example",
            "AGENCYCORE_EXTRA_APPS": "agencycore_units",
            "AGENCYCORE_ADMIN_PASSWORD": PASSWORD,
            "AGENCYCORE_LOG_LEVEL": "INFO",
            "EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
        }
        first, second = (unconfigured(tmp_path / name, **settings) for name in ("first", "second"))
        try:
            run(first, "create_org", "Acme", "--admin", ADMIN)
            serve(first)
            assert "no issues" in run(first, "check", "--deploy", "--fail-level", "WARNING")
            by_address = {"Host": "10.1.2.3:8008"}
            assert httpx.get(f"{url}/health", headers=by_address).json() == {"status": "ok"}
            assert httpx.get(f"{url}/admin/login/", headers=by_address).status_code == 400
            assert "console/console.css" in httpx.get(f"{url}/admin/login/").text
            assert httpx.get(f"{url}/static/console/console.css").is_success
            (tmp_path / "trip.yaml").write_text(TRIP)
            run(first, "definitions", "apply", "trip.yaml", "--publish")
            ac.login(ADMIN)
            [trip] = [row for row in ac.json("agentic definitions list")["items"] if row["name"] == "Trip"]
            run_id = ac.json("agentic runs start --definition", trip["id"])["id"]
            approval_id = waits_on("approval")["pending_approval_id"]
            run(first, "backup", "acme.dump")
            assert "not empty" in run(first, "restore", "acme.dump", status=1)
            assert [process.stop() for process in processes] == [0, 0]
            logged = [json.loads(line) for line in processes[1].output.splitlines() if "Worker ready" not in line]
            assert {"level", "logger", "message", "timestamp"} <= logged[0].keys()
            assert run_id in [line.get("run_id") for line in logged]

            assert run_id in run(second, "restore", "acme.dump")
            serve(second)
            ac("agentic approvals approve", approval_id)
            waits_on("delay")
            assert smtp.messages == []
            without_the_tool = run(second | {"AGENCYCORE_EXTRA_APPS": ""}, "doctor")
            assert f"{run_id} began with tools that have changed: units.to_kilometres" in without_the_tool
            run(second, "effects", "release")
            eventually(lambda: ac.json("agentic runs get", run_id)["status"] == "succeeded")
            assert [message["Subject"] for message in smtp.messages] == ["1609.344 km"]
        finally:
            for process in processes:
                process.stop()
