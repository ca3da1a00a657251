"""An organization's admin, who sets things up and starts runs through the functions that the API calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

from agencycore.provisioning import create_organization
from agentic.accounts.editing import write_token
from agentic.accounts.models import Member
from agentic.accounts.tenancy import tenant
from agentic.db.connection import release_connection
from agentic.definitions import authoring
from agentic.definitions.models import Definition
from agentic.engine.port import Lane
from agentic.lifecycle import run_manager
from agentic.runs.models import Run
from agentic.triggers import router

REPLIED = "customer.replied"
WAIT_FOR_REPLY = {
    "id": "reply",
    "type": "wait",
    "event_type": REPLIED,
    "correlation": {"thread": {"$from": "input.thread"}},
    "timeout_seconds": 3 * 86_400,
}


class Client:
    def __init__(self, name: str = "Benchmark", email: str = "admin@example.com") -> None:
        self.password = token_hex()
        self.admin: Member = create_organization(name, email, self.password)

    @contextmanager
    def request(self) -> Iterator[None]:
        """As in the web server, a request enters its tenant and borrows a connection from the pool."""
        try:
            with tenant(self.admin.organization_id):
                yield
        finally:
            release_connection()

    def publish(self, kind: str, **config: Any) -> Definition:
        with self.request():
            draft = authoring.create(self.admin, kind, f"{kind} {token_hex(4)}", config)
            return authoring.publish(self.admin, draft.id, write_token(draft))

    def start(self, definition: Definition, lane: Lane | None = None, **run_input: Any) -> Run:
        with self.request():
            command = run_manager.StartRunCommand(self.admin, definition.id, run_input, token_hex(), lane=lane)
            return run_manager.start(command).run

    def reply(self, thread: int) -> None:
        with self.request():
            router.publish(self.admin.organization_id, REPLIED, {"thread": thread}, producer="benchmark")
