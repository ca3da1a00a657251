"""The long things that a person asks for, each from its request until its result can be read. They fill the pages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from agentic.contracts.yaml_text import to_yaml_document
from benchmarks.ours.crm import people_file
from benchmarks.ours.front_door import QUESTION, SCHEMA, TOPICS, VERBS
from benchmarks.ours.web import API, Caller, milliseconds
from benchmarks.rig import Sample
from benchmarks.timing import require_equal
from capabilities.outreach.pacing import DRAFTED_AHEAD

CRM = "/api/v1/crm"
PATIENCE_SECONDS = 180
# The usual sizes.
DEFINITIONS, IMPORTED, ROWS, SECTIONS, MESSAGES = 50, 2000, 50, 20, 10


class Tasks:
    def __init__(self, caller: Caller, scale: int) -> None:
        self.sample: Sample = {}
        self._caller, self._scale = caller, scale

    def apply_files(self) -> None:
        count = DEFINITIONS * self._scale
        body = {"files": {"all.yaml": to_yaml_document({"definitions": list(_definitions(count))})}, "publish": True}
        for name, changes in {"apply definition files": count, "apply the same files again": 0}.items():
            with self._timing(name):
                require_equal("Changes", len(self._post(f"{API}/definition-files/apply", **body)["items"]), changes)

    def import_people(self) -> None:
        files = {kind: people_file(IMPORTED * self._scale, kind) for kind in ("xlsx", "csv")}
        for kind, content in files.items():
            with self._timing(f"upload a table, {kind}"):
                plan = {"upload_id": self._upload("tables", content)["id"], "kind": "person", "list_name": "All"}
        with self._timing("preview an import"):
            self._post(f"{CRM}/imports/preview", **plan)
        with self._timing("import people"):
            self._import(plan)
        with self._timing("export people, xlsx"):
            self._caller.get(f"{CRM}/people/export?format=xlsx")

    def ingest(self) -> None:
        count = SECTIONS * self._scale
        sentences = " ".join(f"We {verb} each {topic} in 30 days." for verb in VERBS[:2] for topic in TOPICS)
        text = "\n\n".join(f"## Rule {number}\n\n{sentences}" for number in range(count))
        for name, content in {"a first note": "We are closed on Sundays.", "a handbook": text}.items():
            with self._timing(f"ingest {name}"):
                document = self._upload("knowledge", content.encode(), f"{name}.md")
                self._until(f"{API}/knowledge/documents/{document['id']}", lambda row: row["status"] == "ready")

    def run_batch(self) -> None:
        count = ROWS * self._scale
        table = self._upload("tables", "\n".join(["request", *(f"Order {n}" for n in range(count))]).encode())
        agent = self._post(f"{API}/definitions", kind="agent", name="Rows", config=_agent("Say what it is.", []))
        self._post(f"{API}/definitions/{agent['id']}/publish", expected_updated_at=agent["updated_at"])
        source = {"kind": "upload", "id": table["id"]}
        with self._timing("run a batch"):
            batch = self._post(f"{API}/batches", definition_id=agent["id"], source=source, cap_cents=1000)
            batch = self._until(f"{API}/batches/{batch['id']}", lambda row: row["status"] != "running")
        require_equal("Rows that succeeded", batch["counts"]["succeeded"], count)

    def start_campaign(self) -> None:
        table = self._upload("tables", people_file(ROWS * self._scale, "csv"))
        guests = self._import({"upload_id": table["id"], "kind": "person", "list_name": "Guests"})["list_id"]
        campaign = self._post(f"{API}/outreach/campaigns", name="Workshop", description="Invite them.")["id"]
        address = f"{API}/outreach/campaigns/{campaign}"
        with self._timing("enroll a list"):
            self._caller.post("/admin/campaigns/enroll/", data={"campaign": campaign, "list": guests})
        live, drafts = self._caller.get(address).json()["enrollment_counts"]["live"], f"{API}/outreach/drafts?limit=1"
        require_equal("Anyone enrolled", live > 0, True)
        with self._timing("start a campaign, until it waits for review"):
            with self._timing("start a campaign, until its first draft"):
                self._post(f"{address}/status", status="active")
                self._until(drafts, lambda page: page["total"])
            self._until(drafts, lambda page: page["total"] == min(live, DRAFTED_AHEAD))

    def chat(self) -> None:
        address = f"{API}/conversations/{self._post(f'{API}/conversations')['id']}"
        with self._caller.stream("GET", f"{address}/stream") as stream:
            replies = (line for line in stream.iter_lines() if '"role":"assistant"' in line)

            def turn() -> None:
                self._post(f"{address}/messages", text=QUESTION)
                require_equal("An answer", "30 days" in next(replies), True)

            self.sample["a turn of chat, ms"] = milliseconds(turn, MESSAGES * self._scale)

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.sample[f"{name}, ms"] = (time.perf_counter() - began) * 1000

    def _post(self, address: str, /, **body: Any) -> Any:
        return self._caller.post(address, json=body).json()

    def _upload(self, area: str, content: bytes, name: str = "table") -> Any:
        return self._caller.post(f"{API}/{area}/upload", files={"file": (name, content)}).json()

    def _import(self, plan: dict[str, str]) -> Any:
        started = self._post(f"{CRM}/imports", **plan)
        ended = self._until(f"{CRM}/imports/{started['id']}", lambda row: row["status"] != "running")
        require_equal("Rows imported", (ended["done"], ended["failed"]), (ended["row_count"], 0))
        return ended

    def _until(self, address: str, is_done: Callable[[Any], object]) -> Any:
        """It asks less often as time passes, which costs a twentieth in precision and little in load."""
        began = time.monotonic()
        while not is_done(answer := self._caller.get(address).json()):
            if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
                raise TimeoutError(f"{address} still reads {answer}")
            time.sleep(0.02 + waited / 20)
        return answer


def _agent(instructions: str, tools: list[str]) -> dict[str, Any]:
    return {"instructions": instructions, "tool_ids": tools, "input_schema": SCHEMA}


def _definitions(count: int) -> Iterator[dict[str, Any]]:
    """Of each five, a skill, three agents that have it, and a workflow of those agents."""
    for team in range(count // 5):
        topic, skill = TOPICS[team % len(TOPICS)], f"Style of team {team}"
        names = {verb: f"{verb} {topic} {team}" for verb in VERBS[:3]}
        yield {"name": skill, "kind": "skill", "config": {"instructions": "Write plainly."}}
        for verb, name in names.items():
            config = _agent(f"You {verb} each {topic} for team {team}.", ["crm.search"]) | {"skills": [skill]}
            yield {"name": name, "kind": "agent", "config": config}
        given = {"request": topic}
        steps = [{"type": "agent", "id": verb, "definition": name, "input": given} for verb, name in names.items()]
        root = {"type": "sequence", "id": "all", "steps": steps}
        yield {"name": f"Work of team {team}", "kind": "workflow", "config": {"root": root}}
