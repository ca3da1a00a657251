"""One organization's day, through a web process and a worker: its long tasks, then every page, route and client."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from django import test
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agentic.definitions.installing import install_capabilities
from agentic.tools import ToolInvocation
from benchmarks.ours import pages
from benchmarks.ours.client import Client
from benchmarks.ours.crawl import api_addresses, page_addresses
from benchmarks.ours.history import vacuum
from benchmarks.ours.tasks import CRM, Tasks
from benchmarks.ours.web import API, Caller, milliseconds, serving, started
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal
from capabilities.intelligence.findings import Finding, FoundSignal
from capabilities.intelligence.models import Company, Person
from capabilities.intelligence.recording import record
from capabilities.intelligence.shapes import Ref
from capabilities.signals import saved_searches
from capabilities.signals import tools as signals
from tests.support.cli import Cli

REQUESTS = 3
# The usual sizes.
RUNS, PROSPECTS = 1000, 20
COMMANDS = ("agentic runs list", "agentic definitions list", "crm people list")

Actions = dict[str, Callable[[], object]]


@contextmanager
def using(sizes: Sizes, scale: int) -> Iterator[Measure]:
    os.environ["EMAIL_URL"] = "outbox://"  # Otherwise the web process has no pages for the outbox.
    client = Client()
    pages.furnish(client, RUNS * scale, days=90)
    with client.request():
        install_capabilities()
        saved_searches.create(client.admin, "signals.search", name="Fintech", brief={"brief": {"icp": "Fintech"}})
        for _ in range(scale):
            _find_prospects(client)

    with serving(client) as caller, TemporaryDirectory() as home:
        _log_in(client, caller)

        def measure() -> Sample:
            tasks = Tasks(caller, scale)
            with started("worker", until="Worker ready"):
                for task in (tasks.apply_files, tasks.import_people, tasks.ingest, tasks.chat):
                    task()
                tasks.run_batch()
                tasks.start_campaign()
                actions = _writes(caller) | _mcp(caller)
                sample = tasks.sample | _timed(actions)
            vacuum()
            reads = {f"page {name}": address for name, address in sorted(page_addresses(caller).items())}
            reads |= {f"GET {route.removeprefix(API)}": address for route, address in api_addresses(caller).items()}
            sample |= _timed({name: partial(caller.get, address) for name, address in reads.items()})
            return sample | _timed(_commands(client, caller, Path(home)))

        yield measure


def _timed(actions: Actions) -> Sample:
    return {f"{name}, ms": milliseconds(action, REQUESTS) for name, action in actions.items()}


@transaction.atomic
def _find_prospects(client: Client) -> None:
    """What a search does with its vendors' answers."""
    companies, people = [], []
    for name in (token_hex(4) for _ in range(PROSPECTS)):
        domain = f"{name}.example"
        news = FoundSignal(
            signal_type="funding", description="Raised.", day=timezone.now().date(), url=f"https://{domain}/"
        )
        companies.append(
            record(Company, Finding(source="exa", values={"name": name, "domain": domain}, signals=[news]))
        )
        values = {"full_name": f"Ada {name}", "current_title": "Head of Marketing", "email": f"ada@{domain}"}
        people.append(record(Person, Finding(source="exa", values=values), company=companies[-1]))
    found = {"brief": {"icp": "Fintech"}, "subjects": Ref.to_each(companies), "people": Ref.to_each(people)}
    call = ToolInvocation(client.admin.organization_id, uuid4(), uuid4(), uuid4(), "key", 30, 0)
    signals.save(call, signals.Findings.model_validate(found))


def _log_in(client: Client, caller: Caller) -> None:
    browser, secret = test.Client(), token_hex(16)
    browser.force_login(client.admin.user, "django.contrib.auth.backends.ModelBackend")
    caller.cookies.update({settings.SESSION_COOKIE_NAME: browser.session.session_key, "csrftoken": secret})
    caller.headers["X-CSRFToken"] = secret


def _writes(caller: Caller) -> Actions:
    def post(address: str, body: Callable[[], dict[str, Any]]) -> object:
        return caller.post(address, json=body())

    person = caller.get(f"{CRM}/people").json()["data"][0]["id"]
    bodies: dict[str, Callable[[], dict[str, Any]]] = {
        f"{CRM}/companies": lambda: {"name": "New", "website": f"{token_hex(4)}.example"},
        f"{CRM}/people": lambda: {"email": f"{token_hex(4)}@new.example"},
        f"{CRM}/activities": lambda: {"title": "Called", "person_id": person},
        f"{API}/definitions": lambda: {"kind": "agent", "name": token_hex(4), "config": {"instructions": "Help."}},
        f"{API}/policies": lambda: {"name": token_hex(4), "action": "web.*", "decision": "deny"},
        f"{API}/events": lambda: {"type": "order.shipped", "data": {"order": 1}},
        f"{API}/memories": lambda: {"text": f"Our code is {token_hex(4)}."},
        f"{API}/knowledge/search": lambda: {"query": "When is an invoice checked?"},
    }
    actions: Actions = {f"POST {path.removeprefix(API)}": partial(post, path, body) for path, body in bodies.items()}
    waiting = iter(caller.get(f"{API}/approvals?status=pending").json()["items"])
    return actions | {
        "POST /approvals/{id}/reject": lambda: post(f"{API}/approvals/{next(waiting)['id']}/reject", dict)
    }


def _mcp(caller: Caller) -> Actions:
    def ask(method: str, **params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return caller.post("/mcp", json=message, headers={"Accept": "application/json"}).json()["result"]

    def call() -> None:
        report = ask("tools/call", name=name, arguments={"request": "Order 1"})["structuredContent"]
        require_equal("The run", report["status"], "succeeded")

    name = next(tool["name"] for tool in ask("tools/list")["tools"] if tool["title"] == "Rows")
    return {"MCP, list the tools": partial(ask, "tools/list"), "MCP, run an agent": call}


def _commands(client: Client, caller: Caller, home: Path) -> Actions:
    ac = Cli(home, str(caller.base_url).rstrip("/"))
    ac.login(client.admin.user.email, client.password)
    return {f"ac {command}": partial(ac, command) for command in ("--help", *COMMANDS)}
