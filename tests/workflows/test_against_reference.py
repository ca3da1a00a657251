"""Random trees, killed at random checkpoints, must do just what a plain interpreter does."""

import json
from collections import Counter
from random import Random

import pytest
from django.utils import timezone

from agencycore.scripted import Call, Reply
from agentic.approvals.decisions import decide
from agentic.events.models import Wait
from agentic.observability.models import Span
from agentic.policy.models import Rule
from agentic.runs.models import Run
from agentic.runtime import checkpoint
from agentic.tools import Arguments, ToolError, tool
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import Killed, lose_lease, pending, serve
from tests.workflows.reference import LOCAL, OUTSIDE, Failure, Generator, interpret


class Reaper:
    """Kills the segment just before or just after a checkpoint's write. Its other threads write no more."""

    def __init__(self, random):
        self._random, self._write = random, checkpoint.query
        self.dead = False

    def query(self, *args, **options):
        self._maybe_die()
        rows = self._write(*args, **options)
        self._maybe_die()
        return rows

    def _maybe_die(self):
        if self.dead or self._random.random() < 0.07:
            self.dead = True
            raise Killed

    def serve(self, run):
        try:
            serve(run)
        except Killed:
            self.dead = False
            lose_lease(run)
            Run.objects.filter(pk=run.pk).update(crashes=1)  # Giving up on a run is tested elsewhere.


class Effect(Arguments):
    label: str
    read: object


def declare_tools(sent):
    def fail_if_asked(effect):
        if effect.label.startswith("fail"):
            raise ToolError("Asked to.")

    @tool(LOCAL, effect="write", local=True, repeatable=False)
    def write_row(call, effect: Effect):
        """Writes a row."""
        Company.objects.create(
            organization_id=call.organization_id, name=effect.label, description=json.dumps(effect.read)
        )
        fail_if_asked(effect)
        return {"echo": effect.label}

    @tool(OUTSIDE, effect="write", repeatable=False, if_happened=lambda call, effect: {"echo": effect.label})
    def send(call, effect: Effect):
        """Cannot be undone."""
        fail_if_asked(effect)
        sent.append((effect.label, effect.read))
        return {"echo": effect.label}


def act_on_input(prompt):
    given = json.loads(prompt.user_messages[0])
    return Reply(given["label"]) if prompt.turn else Reply(calls=[Call("test_outside", given)])


def play_the_world(admin, run, sent, clock):
    """Do one thing that the run waits for."""
    if asked := next(iter(pending(run)), None):
        label = asked.proposed_arguments.get("label")
        answer = "happened" if label in dict(sent) else "send_again"
        approve = not asked.step.startswith("no")
        decide(admin, asked.id, approve=approve, answer=answer if approve else "")
    elif listening := Wait.objects.filter(event_id=None, step__startswith="heard").first():
        make.event(admin, listening.correlation)
    else:
        clock.move_to(Run.objects.exclude(due_at=None).earliest("due_at").due_at)


def tally(effects):
    return Counter((label, json.dumps(read, sort_keys=True)) for label, read in effects)


@pytest.mark.parametrize("seed", range(40))
def test_same_output_and_same_effects_once_each(admin, model, declare, clock, monkeypatch, seed):
    random, sent, expected_effects = Random(seed), [], []
    declare_tools(sent)
    Rule.objects.all().delete()
    model.script = act_on_input
    generator = Generator(
        random, make.agent(admin, OUTSIDE), lambda config: make.published(admin, "workflow", **config)
    )
    config = generator.workflow(depth=3)
    try:
        expected = {"output": interpret(config, {"seed": seed}, generator.subworkflows, expected_effects)}
    except Failure:
        expected = {"code": "tool_error"}

    run = make.start(admin, make.published(admin, "workflow", **config), {"seed": seed})
    reaper = Reaper(random)
    monkeypatch.setattr(checkpoint, "query", reaper.query)
    while not run.ended:
        if due := list(Run.objects.filter(heartbeat_at=None, due_at__lte=timezone.now()).order_by("id")):
            reaper.serve(random.choice(due))
        else:
            play_the_world(admin, run, sent, clock)
        run.refresh_from_db()

    assert (run.result or run.error).items() >= expected.items()
    written = [(row.name, json.loads(row.description)) for row in Company.objects.all()]
    assert tally(written + sent) == tally(expected_effects)
    assert not Span.objects.filter(status="running").exists()
