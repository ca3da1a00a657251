"""A checkpoint is one read and one write, however many rules there are."""

import pytest

from agencycore.scripted import Call
from tests.support import factories as make
from tests.support.driving import serve, statements
from tests.support.nodes import tool
from tests.support.scripts import DONE, calls, say

READ, WRITE = "SELECT", "WITH"
OPEN = ["UPDATE", WRITE]  # The lease, and the first spans.
RULES = [READ]  # The first time, and after one has changed.
TURN = [READ, WRITE]
CLOSE = ["UPDATE", "UPDATE"]  # The run, and its spans.


@pytest.mark.parametrize(
    ("options", "call"),
    [
        ({"local": True}, [READ, WRITE]),
        ({"effect": "read"}, [READ, WRITE]),
        ({"effect": "write"}, [READ, WRITE, WRITE]),  # An outside effect has a claim before, and a receipt after.
    ],
)
def test_statements_of_a_run(admin, model, declare, options, call):
    name = declare(lambda call: None, **options)
    for number in range(10):
        make.rule(admin, name, "deny", conditions={"op": "eq", "path": "arguments.n", "value": number})
    run = make.start(admin, make.agent(admin, name))
    say(model, *[calls(Call("test_tool", {"n": -1}))] * 3, DONE)

    assert statements(lambda: serve(run)) == OPEN + TURN + RULES + call + (TURN + call) * 2 + TURN + CLOSE


def test_statements_of_a_start(admin):
    agent = make.agent(admin, "crm.search")
    # The definition, the live state, the run, and its wake-up.
    assert statements(lambda: make.start(admin, agent)) == [READ, READ, *RULES, "INSERT", "SELECT"]
    assert statements(lambda: make.start(admin, agent)) == [READ, READ, "INSERT", "SELECT"]


def test_statements_of_a_workflow(admin, declare):
    name = declare(lambda call: None, local=True)
    run = make.start(admin, make.workflow(admin, *(tool(f"t{n}", name) for n in range(10))))
    assert statements(lambda: serve(run)) == OPEN + RULES + [READ, WRITE] * 10 + CLOSE
