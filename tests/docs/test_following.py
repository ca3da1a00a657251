"""A reader follows the tutorial and the recipes, against a real `dev` with the app that the recipes write."""

import json
import os
import re
import subprocess
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template
from threading import Thread

import httpx
import pytest

from agencycore.dev.local_settings import free_port
from tests.api.calling import client
from tests.docs.reading import PAGES, commands, files
from tests.support.cli import InProcessCli
from tests.support.driving import eventually
from tests.support.processes import Process, manage, unconfigured

# In the order in which they add to a file.
WITH_FILES = ["tutorial", "add-a-tool", "add-a-capability", "add-a-channel", "add-a-page", "extending"]


class Outside(BaseHTTPRequestHandler):
    """The recipes' pager and relay. It is busy the first time that each is called."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        heard = self.server.heard[self.path.split("/")[1]]
        heard.append((self.headers, body))
        self.send_response(429 if len(heard) == 1 else 204)
        self.end_headers()

    do_PUT = do_POST


class Reader:
    def __init__(self, folder, outside):
        self.folder, self.port, self.heard = folder, free_port(), outside.heard
        self.url = f"http://127.0.0.1:{self.port}"
        self.ac, self.variables = InProcessCli(folder, self.url), {"URL": self.url}
        self.environment = unconfigured(
            folder,
            AGENCYCORE_EXTRA_APPS="support",
            PYTHONPATH=str(folder),
            **{f"{name.upper()}_URL": f"http://127.0.0.1:{outside.server_port}/{name}" for name in outside.heard},
        )

    def follow(self, page, heading=None, **variables):
        """Type a section's commands, and give what they print. `dev` is running already."""
        self.variables |= variables
        typed = [words for words in commands(page, heading) if words[0] not in ("make", "source", "export", "mkdir")]
        assert typed
        return "".join(self._type(*map(self._filled, words)) for words in typed)

    def _filled(self, word):
        return Template(word).substitute(self.variables).replace("http://127.0.0.1:8008", self.url)

    def _type(self, program, *arguments):
        if program == "ac":
            assert self.url in arguments or self.ac.config_file.exists()
            return self.ac._checked(list(arguments), 0)
        start = {"./manage.py": manage(), "curl": ["curl", "--silent", "--fail-with-body", "--noproxy", "*"]}[program]
        environment = os.environ | self.environment
        done = subprocess.run([*start, *arguments], env=environment, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def log_in(self, password):
        self.follow("cli.md", "Logging in", PASSWORD=password)
        self.variables["TOKEN"] = json.loads(self.follow("api.md", "Authentication"))["access_token"]
        self.api, self.console = client(self.url, self.variables["TOKEN"]), httpx.Client(base_url=self.url)
        self.submit("/admin/login/", username="admin@example.com", password=password)

    def submit(self, page, action=None, **values):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.console.get(page).text)[1]
        sent = self.console.post(action or page, data={"csrfmiddlewaretoken": token, **values})
        assert sent.is_redirect, sent.text

    def reaches(self, run_id, status):
        def there():
            run = self.api.get(f"/runs/{run_id}").json()
            assert not run["ended_at"] or run["status"] == status, run
            return run["status"] == status and run

        return eventually(there)


def id_in(printed):
    return re.search(r"[0-9a-f]{8}-[0-9a-f-]{27}", printed)[0]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for name, text in (file for page in WITH_FILES for file in files(f"{page}.md")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a") as file:
            file.write(text)
    (folder / "support/__init__.py").touch()
    with ThreadingHTTPServer(("127.0.0.1", 0), Outside) as outside:
        outside.heard = {"pager": [], "relay": []}
        Thread(target=outside.serve_forever, daemon=True).start()
        reader = Reader(folder, outside)
        dev = Process(manage("dev", f"--port={reader.port}"), reader.environment, folder / "dev")
        try:
            assert "Create model Ticket" in reader.follow("add-a-tool.md")
            dev.start("Press Ctrl-C")
            reader.log_in(re.search(r"Password: +(\S+)", dev.output)[1])
            with closing(reader.api), closing(reader.console):
                yield reader
        finally:
            dev.stop()
            outside.shutdown()


def test_no_page_has_python_that_the_reader_leaves_out():
    with_python = {page.stem for page in PAGES if "```python" in page.read_text()}
    assert with_python <= set(WITH_FILES)


def test_the_tutorial(reader):
    reader.follow("tutorial.md", "1.")
    [agent] = [row for row in reader.api.get("/definitions?kind=agent").json()["items"] if row["name"] == "Greeter"]
    printed = reader.follow("tutorial.md", "2.", AGENT=agent["id"])
    [run] = reader.api.get(f"/runs?definition_id={agent['id']}").json()["items"]
    assert all(shown in printed for shown in ("Greeter", agent["id"], run["id"]))

    approval_id = reader.reaches(run["id"], "waiting")["pending_approval_id"]
    assert "hello@payments.example" in reader.follow("tutorial.md", "3.", APPROVAL=approval_id)
    reader.reaches(run["id"], "succeeded")
    assert "Hello, Sample Payments" in reader.console.get("/admin/outbox/").text
    record = reader.follow("tutorial.md", "4.", RUN=run["id"])
    assert all(part in record for part in ("succeeded", "cents", "crm.search", "email.send"))

    denied = reader.reaches(id_in(reader.follow("tutorial.md", "5.")), "succeeded")
    assert "Leave Placeholder Health alone" in denied["result"]["output"]["text"]


def test_the_recipes_for_a_tool_a_capability_a_page_and_an_apps_other_parts(reader):
    reader.submit("/admin/connections/add/pager/", api_key="the-key")
    run_id = id_in(reader.follow("add-a-capability.md"))
    approval_id = reader.reaches(run_id, "waiting")["pending_approval_id"]
    assert "Page about “The printer is on fire”" in reader.console.get("/inbox/").text
    assert reader.heard["pager"] == []
    reader.ac("agentic approvals approve", approval_id)
    ticket_id = reader.reaches(run_id, "succeeded")["result"]["output"]["ticket_id"]
    (refused, _), (taken, page) = reader.heard["pager"]
    assert (taken["Authorization"], page) == ("Bearer the-key", {"text": "The printer is on fire"})
    assert taken["Idempotency-Key"] == refused["Idempotency-Key"]

    chat = reader.api.post("/conversations", json={}).json()["id"]
    reader.ac("agentic conversations send", chat, "Is the printer on fire?")
    eventually(lambda: "support.ticket" in reader.api.get(f"/conversations/{chat}/messages").text)

    assert "The printer is on fire" in reader.console.get("/admin/tickets/").text
    reader.submit(f"/admin/tickets/{ticket_id}/", f"/admin/tickets/{ticket_id}/close/")
    reader.api.post("/erasures", json={"email": "ada@quill.example", "identifiers": ["The printer"]}).raise_for_status()
    erased = [{"id": ticket_id, "title": "[erased]", "closed": True}]
    eventually(lambda: reader.api.get("/tickets").json()["items"] == erased)


def test_the_recipe_for_a_channel(reader):
    for _ in range(2):
        reader.follow("add-a-channel.md")
    eventually(lambda: len(reader.heard["relay"]) == 2)
    (_, refused), (_, taken) = reader.heard["relay"]
    assert (taken, taken["thread"]) == (refused, "ada")
    assert "Leeds" in taken["text"]
    [chat] = [row for row in reader.api.get("/conversations").json()["items"] if "Robotics" in row["title"]]
    assert len(reader.api.get(f"/conversations/{chat['id']}/messages").json()["items"]) == 2


@pytest.mark.parametrize(("page", "found"), [("research.md", "companies"), ("signals.md", "prospects")])
def test_a_products_first_command(reader, page, found):
    run = reader.reaches(id_in(reader.follow(page)), "succeeded")
    assert run["result"]["output"][found]


def test_the_commands_of_the_api_and_chat_pages(reader):
    agents = reader.api.get("/definitions?kind=agent&origin=custom").json()["items"]
    [agent] = [row["id"] for row in agents if row["name"] == "Outreach assistant"]
    first, again = (json.loads(reader.follow("api.md", "Idempotency", AGENT=agent)) for _ in range(2))
    assert (again["id"], again["outcome"]) == (first["id"], "duplicate")
    reader.reaches(first["id"], "waiting")
    assert first["id"] in reader.follow("cli.md", "In scripts")

    chat = reader.api.post("/conversations", json={}).json()["id"]
    company = id_in(reader.ac("crm companies list --json"))
    assert "What do we know of them?" in reader.follow("chat.md", CONVERSATION=chat, COMPANY=company)
