"""Rules about where things are written, which an import contract cannot state."""

import asyncio
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from agencycore.crons import CRONS
from agentic.engine import inngest

ROOT = Path(__file__).parents[2]


@cache
def sources():
    files = (path for package in ("agencycore", "agentic", "capabilities") for path in (ROOT / package).rglob("*.py"))
    return {str(path.relative_to(ROOT)): path.read_text() for path in files if "migrations" not in path.parts}


def files_with(pattern):
    return {name for name, text in sources().items() if re.search(pattern, text, re.MULTILINE)}


def test_only_the_lifecycle_and_the_lease_write_a_runs_status():
    writers = files_with(r"INTO runs\b|UPDATE runs SET[^\"]*?\bstatus = |\bRun\.objects.*(create\(|update\(.*status=)")
    assert {str(Path(name).parent) for name in writers} == {"agentic/lifecycle", "agentic/runs"}


def test_one_place_calls_a_tools_handler():
    assert files_with(r"\.handler\b(?! import)") == {"agentic/runtime/tools/calls.py"}


def test_no_type_is_called_just_context_or_event():
    assert files_with(r"^\s*class PlatformEvent\b")
    assert files_with(r"^\s*class (Context|Event)\b") == set()


def test_the_web_process_serves_no_inngest_function():
    assert files_with(r"inngest\.connect\b") == {"agentic/engine/inngest.py"}
    assert files_with(r"inngest\.(django|fast_api|flask)|from inngest import .*(django|fast_api|flask)") == set()


def test_inngest_functions_keep_their_ids(monkeypatch):
    """Inngest finds the steps in flight by these."""

    async def listen(functions, *rest):
        served.extend(function.id for function in functions)

    served = []
    monkeypatch.setattr(inngest, "_listen", listen)
    inngest.ENGINE.serve(SimpleNamespace(crons=CRONS, stay_connected=lambda session: asyncio.run(session())))

    assert served[:2] == ["agencycore-agent.run", "agencycore-agentic.healthcheck"]
