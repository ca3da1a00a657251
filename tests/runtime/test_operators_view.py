import json
import logging
from dataclasses import replace
from io import StringIO

import pytest

from agencycore.outdated_runs import outdated_runs
from agentic.policy.holds import hold_effects, release_effects
from agentic.tools import Arguments
from agentic.tools.registry import TOOLS
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support.driving import drive


def calling(admin, tool, **arguments):
    return make.start(admin, make.workflow(admin, {"type": "tool", "id": "call", "tool": tool, "arguments": arguments}))


@pytest.fixture
def held(admin):
    hold_effects()
    yield
    release_effects()


def test_a_hold_stops_only_what_leaves_the_database(admin, declare, held):
    done = []
    outside = calling(admin, declare(lambda call: done.append(1), effect="write", repeatable=True))
    assert drive(calling(admin, "crm.create_company", name="Acme")).status == "succeeded"
    assert (drive(outside).waiting_on, done) == ("delay", [])
    page = Visitor(admin).open(outside.get_absolute_url()).text.lower()
    assert ("held by operator" in page, "operator runs effects release" in page) == (True, True)
    release_effects()
    assert "effects release" not in Visitor(admin).open(outside.get_absolute_url()).text
    assert (drive(outside).status, done) == ("succeeded", [1])


def test_a_log_line_names_its_run(admin, declare):
    [handler] = [found for found in logging.getLogger().handlers if found.name == "stderr"]
    stderr = handler.setStream(lines := StringIO())
    try:
        run = drive(calling(admin, declare(lambda call: 1 / 0, effect="read")))
    finally:
        handler.setStream(stderr)
    [line] = map(json.loads, lines.getvalue().splitlines())
    assert (line["level"], line["run_id"], "ZeroDivisionError" in line["exc_info"]) == ("ERROR", str(run.id), True)


def test_a_live_run_is_listed_once_a_release_changes_its_tool(admin, monkeypatch):
    class Search(Arguments):
        words: str
        limit: str = ""

    run = calling(admin, "crm.search", query="Acme")
    assert list(outdated_runs()) == []
    monkeypatch.setitem(TOOLS, "crm.search", replace(TOOLS["crm.search"], arguments=Search))
    [(run_id, why)] = outdated_runs()
    assert run_id == str(run.id)
    assert all(fault in why for fault in ("now needs words", "no longer takes query", "another type for limit"))
