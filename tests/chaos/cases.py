"""The work: four shapes of run, and what people will do about each run."""

from dataclasses import dataclass, field
from random import Random
from uuid import UUID

from agencycore.scripted import Call
from agentic.runs.models import Run
from tests.chaos.ledger import case_of
from tests.support import factories as make
from tests.support import nodes
from tests.support.nodes import CONTINUE, PATIENT, delay, parallel, sequence, tool, wait

# A step that needs a yes has one of these names.
GATED = ("charge", "mail", "release")
CLERK = ("note", "sync", "post", "charge", "mail")
FAN = ("note", "sync", "post", "late", *(f"clerk.{step}" for step in CLERK), "mail")
EFFECTS = {
    "clerk": CLERK,
    "fan": FAN,
    "order": ("post", "note", "sync", "release"),
    "nest": (*(f"fan.{step}" for step in FAN), "post", "charge"),
}
WEIGHTS = {"clerk": 4, "fan": 2, "order": 3, "nest": 1}


@dataclass
class Case:
    number: int
    shape: str
    verdict: str = "approve"
    # The model and the shop refuse it until someone has retried it.
    stumbles: bool = False
    cancel_after: float | None = None

    run_id: UUID | None = None
    started_at: float = 0
    paid: bool = False
    retried: dict[UUID, str] = field(default_factory=dict)
    ending: str | None = None

    @property
    def endings(self):
        natural = "approval_rejected" if (self.shape, self.verdict) == ("order", "reject") else "succeeded"
        return {natural} if self.cancel_after is None else {natural, "cancelled"}

    @property
    def effects(self):
        """The labels of the effects that it must have had, unless it was cancelled."""
        steps = [step for step in EFFECTS[self.shape] if not (self.verdict == "reject" and step.endswith(GATED))]
        return {f"{self.number}.{step}" for step in steps}

    @property
    def is_refused(self):
        return self.stumbles and not self.retried


def plan(count, seed):
    dice = Random(seed)
    for number in range(count):
        [shape] = dice.choices(list(WEIGHTS), WEIGHTS.values())
        [verdict] = dice.choices(["approve", "edit", "reject"], [3, 1, 1])
        [twist] = dice.choices([{}, {"stumbles": True}, {"cancel_after": dice.uniform(0, 4)}], [8, 1, 1])
        yield Case(number, shape, verdict, **twist)


def cases_by_run():
    return {run_id: case_of(given["label"]) for run_id, given in Run.objects.values_list("id", "input")}


def _calls(label, text):
    """Each step's tool and arguments, for agents and workflows alike."""
    shop = {step: (f"shop.{step}", {"label": f"{label}.{step}", "text": text}) for step in ("sync", "post", "charge")}
    return shop | {
        "note": ("crm.create_company", {"name": f"{label}.note"}),
        "late": ("crm.create_company", {"name": f"{label}.late"}),
        "search": ("web.search", {"query": f"{label}.search"}),
        "mail": ("email.send", {"to": ["ada@customer.example"], "subject": f"{label}.mail", "body": text}),
        "release": ("shop.post", {"label": f"{label}.release", "text": text}),
    }


CLERK_TURNS = (("note", "search"), ("sync", "post"), ("charge", "mail"), ())


def clerk_calls(label, turn, text):
    calls = _calls(label, text)
    return [Call(calls[step][0].replace(".", "_"), calls[step][1]) for step in CLERK_TURNS[turn]]


def publish(admin):
    """The organization's definition for each shape."""
    label, text = "{{ input.label }}", "As agreed."
    calls = _calls(label, text)

    def step(name, **more):
        return tool(name, *calls[name], **more)

    def child(name, definition):
        return nodes.child(name, definition, {"label": f"{label}.{name}"})

    tools = [calls[name][0] for turn in CLERK_TURNS for name in turn]
    clerk = make.agent(admin, *tools, model="openai:gpt-4o-mini")
    other_clerk = make.agent(admin, *tools, model="anthropic:claude-haiku-4-5")
    later = sequence("later", delay("pause", 1), step("late"))
    fan = make.workflow(
        admin,
        step("note"),
        parallel("spread", step("sync"), step("post"), later, child("clerk", other_clerk)),
        step("mail", **CONTINUE),
    )
    order = make.workflow(
        admin,
        step("post"),
        parallel(
            "await",
            sequence("paid", wait("payment", {"label": label}, timeout_seconds=3600), step("note")),
            sequence("silent", wait("never", {"label": "none"}, timeout_seconds=2, **PATIENT), step("sync")),
        ),
        nodes.approval("ask", f"{label}.release", preview=text),
        step("release"),
    )
    nest = make.workflow(
        admin,
        parallel("spread", child("fan", fan), step("post"), step("search", **CONTINUE)),
        step("charge", **CONTINUE),
    )
    return {"clerk": clerk, "fan": fan, "order": order, "nest": nest}
