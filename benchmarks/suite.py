"""The benchmarks. Each compares its first subject with the others."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from shutil import which
from typing import Any

from benchmarks.rig import Rig, Sample
from benchmarks.sizes import Sizes

Samples = dict[str, list[Sample]]


def work_a(rig: Rig, sizes: Sizes) -> Samples:
    """Work A: an agent run of 4 model turns and 3 tool calls"""
    stacks = {"AgencyCore": "ours.runs", "LangGraph": "peers.langgraph", "Agno": "peers.agno"}
    return _in_turn(rig, sizes, {name: [f"{module}:agent"] for name, module in stacks.items()})


def work_b(rig: Rig, sizes: Sizes) -> Samples:
    """Work B: a workflow of 10 steps"""
    stacks = {"AgencyCore": "ours.runs", "LangGraph": "peers.langgraph", "DBOS": "peers.dbos"}
    return _in_turn(rig, sizes, {name: [f"{module}:workflow"] for name, module in stacks.items()})


def on_inngest(rig: Rig, sizes: Sizes) -> Samples:
    """Work B on Inngest, beside a plain function of 10 steps (target: 0.25x)"""
    subjects = {"AgencyCore": ["ours.runs:workflow_alone"], "a plain function": ["peers.inngest:workflow"]}
    with rig.with_inngest() as rig_on_inngest:
        return _in_turn(rig_on_inngest, sizes, subjects)


def crowd(rig: Rig, sizes: Sizes) -> Samples:
    """Work A with a model that takes a second a turn (targets: 90% of the ideal rate, 20 connections, 400 MB)"""
    return _in_turn(rig, sizes, {f"{sizes.crowd} in flight": ["ours.crowd:waiting"]})


def approval(rig: Rig, sizes: Sizes) -> Samples:
    """Approval: from the decision until the effect begins (target: 50 ms at p95)"""
    return _in_turn(rig, sizes, {"AgencyCore": ["ours.promptness:approving"]})


def backlog(rig: Rig, sizes: Sizes) -> Samples:
    """Backlog: an interactive start until its first effect, beside another organization's batch runs (target: 1 s)"""
    return _in_turn(rig, sizes, {f"{sizes.backlog:,} queued": ["ours.promptness:beside_a_backlog"]})


def steps(rig: Rig, sizes: Sizes) -> Samples:
    """Steps: in a long workflow and in a short one (target: within 1.5x)"""
    return _in_turn(rig, sizes, {f"{count} nodes": ["ours.growth:steps", count] for count in (200, 10)})


def turns(rig: Rig, sizes: Sizes) -> Samples:
    """Turns: in a long agent run and in a short one (target: ours within 1.5x)"""
    return _in_turn(rig, sizes, {f"{count} turns": ["ours.growth:turns", count] for count in (50, 4)})


def routing(rig: Rig, sizes: Sizes) -> Samples:
    """Routing: store and route one event that matches nothing"""
    listeners = {
        f"{sizes.waits:,} waits, {sizes.triggers:,} triggers": (sizes.waits, sizes.triggers),
        "1 wait, 1 trigger": (1, 1),
        "nothing listening": (0, 0),
    }
    return _in_turn(rig, sizes, {name: ["ours.routing:route", *counts] for name, counts in listeners.items()})


def parked(rig: Rig, sizes: Sizes) -> Samples:
    """Parked runs: an idle worker (targets: under 20 MB added, under 1% CPU)"""
    with (
        rig.subject("ours.parked:idle", sizes, sizes.parked) as crowded,
        rig.subject("ours.parked:idle", sizes, 0) as empty,
        ThreadPoolExecutor() as threads,
    ):
        # Idle workers do not compete, so both are watched through the same minute.
        watches = {f"{sizes.parked:,} parked": threads.submit(crowded), "none parked": threads.submit(empty)}
        return {name: [watch.result()] for name, watch in watches.items()}


def pages(rig: Rig, sizes: Sizes) -> Samples:
    """Pages: every console page, on the server, with ten spans for each run (target: under 200 ms)"""
    histories = {
        f"{sizes.runs:,} runs in 90 days": (sizes.runs, 90),
        f"{sizes.runs:,} runs today": (sizes.runs, 1),
        "100 runs": (100, 90),
    }
    return _in_turn(rig, sizes, {name: ["ours.pages:browse", *history] for name, history in histories.items()})


def run_api(rig: Rig, sizes: Sizes) -> Samples:
    """Runs through HTTP: start, get and list, with a long history and a short (target: within 1.5x)"""
    return _in_turn(rig, sizes, {f"{runs:,} runs": ["ours.run_api:calling", runs] for runs in (sizes.history, 1_000)})


def spend(rig: Rig, sizes: Sizes) -> Samples:
    """Spend check: with many usage rows today, and with none (target: within 1.5x)"""
    return _in_turn(rig, sizes, {f"{rows:,} rows": ["ours.spend:checking", rows] for rows in (sizes.history, 0)})


def features(rig: Rig, sizes: Sizes) -> Samples:
    """Features: long tasks, pages, routes, MCP and the CLI, through a web process and a worker"""
    samples = {}
    for name, scale in {f"{sizes.times_usual} times the usual": sizes.times_usual, "the usual": 1}.items():
        with rig.subject("ours.features:using", sizes, scale) as measure:
            samples[name] = [measure()]  # Once, since its tasks fill the organization.
    return samples


def starts(rig: Rig, sizes: Sizes) -> Samples:
    """Starts: each process until it is ready, and each command until it has ended"""
    return _in_turn(rig, sizes, {"manage.py": ["ours.starts:starting"]})


def knowledge(rig: Rig, sizes: Sizes) -> Samples:
    """Knowledge: a whole search, in two organizations of one database (targets: 50 ms at p95, 95% recall)"""
    with rig.subject("ours.knowledge:searching", sizes) as measure:
        rounds = [measure() for _ in range(sizes.rounds)]
    return {name: [samples[name] for samples in rounds] for name in rounds[0]}


def front_door(rig: Rig, sizes: Sizes) -> Samples:
    """Front Door: what a turn of chat adds to the model's time (target: under 30 ms)"""
    organizations = {
        f"{sizes.definitions} definitions": (sizes.definitions, False),
        "the same, with documents": (sizes.definitions, True),
        "5 definitions": (5, False),
    }
    return _in_turn(rig, sizes, {name: ["ours.front_door:converse", *held] for name, held in organizations.items()})


def crm_import(rig: Rig, sizes: Sizes) -> Samples:
    """CRM import: people and their companies, from upload to last row (targets: 100,000 rows in 30 s and 300 MB)"""
    samples = {}
    for file_format in ("csv", "xlsx"):
        with rig.subject("ours.crm:importing", sizes, file_format) as measure:
            samples[file_format] = [measure()]  # Once, since a second import would find its rows there.
    return samples


def crm_search(rig: Rig, sizes: Sizes) -> Samples:
    """CRM search: one organization's companies (target: under 50 ms at p95 over 1,000,000)"""
    counts = (sizes.companies, 1_000)
    return _in_turn(rig, sizes, {f"{count:,} companies": ["ours.crm:searching", count] for count in counts})


def _in_turn(rig: Rig, sizes: Sizes, subjects: dict[str, list[Any]]) -> Samples:
    """One subject at a time, round after round, so that a slow spell of the machine falls on all of them."""
    with ExitStack() as stack:
        measures = {
            name: stack.enter_context(rig.subject(target, sizes, *arguments))
            for name, (target, *arguments) in subjects.items()
        }
        rounds = [{name: measure() for name, measure in measures.items()} for _ in range(sizes.rounds)]
    return {name: [samples[name] for samples in rounds] for name in subjects}


BENCHMARKS: dict[str, Callable[[Rig, Sizes], Samples]] = {
    "a": work_a,
    "b": work_b,
    **({"inngest": on_inngest} if which("inngest") else {}),
    "crowd": crowd,
    "approval": approval,
    "backlog": backlog,
    "steps": steps,
    "turns": turns,
    "routing": routing,
    "parked": parked,
    "run_api": run_api,
    "spend": spend,
    "features": features,
    "starts": starts,
    "pages": pages,
    "crm_import": crm_import,
    "crm_search": crm_search,
    "front_door": front_door,
    "knowledge": knowledge,
}
