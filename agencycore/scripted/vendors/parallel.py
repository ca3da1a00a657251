from collections import Counter
from datetime import date
from typing import Annotated, Literal, Self
from uuid import uuid4

from pydantic import Field, model_validator

from .wire import Body, Json, Reply, Request
from .world import World, days_ago

INVALID = 422
# A stream may end at any event. These always end early, so that a client must take them up again.
EVENTS_PER_STREAM = 2
# So that the demo can show a partial result.
DOWN_FOR = "logistics"


class _Policy(Body):
    after_date: date | None = None


class _Excerpts(Body):
    max_chars_per_result: int


class _Settings(Body):
    max_results: int = Field(10, ge=1, le=20)
    excerpt_settings: _Excerpts | None = None
    source_policy: _Policy = _Policy()


class _Search(Body):
    search_queries: list[str] = Field(min_length=1)
    objective: str | None = None
    mode: Literal["turbo", "fast", "basic", "advanced"] = "advanced"
    advanced_settings: _Settings = _Settings()


class _EntitySearch(Body):
    entity_type: Literal["people", "companies"]
    objective: str = Field(min_length=1)
    match_limit: int = Field(100, ge=5, le=1000)


class _Task(Body):
    input: dict[str, str] = Field(min_length=1)
    processor: Literal["lite", "base", "core", "pro"]
    task_spec: Json
    metadata: dict[Annotated[str, Field(max_length=16)], Annotated[str, Field(max_length=512)]]

    @property
    def fields(self) -> list[str]:
        return list(self.task_spec["output_schema"]["json_schema"]["properties"])

    @model_validator(mode="after")
    def _is_short(self) -> Self:
        if len(self.model_dump_json(include={"input", "task_spec"})) > 15_000:
            raise ValueError("The task's spec and input are too long.")
        return self


class _Tasks(Body):
    inputs: list[_Task] = Field(min_length=1, max_length=1000)


def error(message: str) -> Json:
    return {"type": "error", "error": {"ref_id": "fictional", "message": message}}


def answer(world: World, request: Request) -> Reply | None:
    match request.method, request.path.strip("/").split("/"):
        case "POST", ["v1", "search"]:
            return Reply(_search(world, _Search(**request.body)))
        case "POST", ["v1beta", "findall", "entity-search"] if DOWN_FOR in str(request.body.get("objective")):
            return Reply(error("This outage is fictional."), 503)
        case "POST", ["v1beta", "findall", "entity-search"]:
            return Reply(_entities(world, _EntitySearch(**request.body)))
        case "POST", ["v1", "tasks", "groups"]:
            world.task_groups[group_id := f"tgrp_{uuid4().hex}"] = []
            return Reply({"taskgroup_id": group_id, "status": _status(world, [])})
        case method, ["v1", "tasks", "groups", group_id, *rest] if group_id in world.task_groups:
            events = world.task_groups[group_id]
            if not rest:
                return Reply({"taskgroup_id": group_id, "status": _status(world, events)})
            if method == "POST":
                added = [_run(world, task) for task in _Tasks(**request.body).inputs]
                events += added
                return Reply({"run_ids": [event["event_id"] for event in added], "status": _status(world, events)})
            start = [None, *(event["event_id"] for event in events)].index(request.query.get("last_event_id"))
            hidden = {} if request.query.get("include_output") == "true" else {"output": None}
            return Reply([event | hidden for event in events[start : start + EVENTS_PER_STREAM]])
    return None


def _search(world: World, search: _Search) -> Json:
    settings = search.advanced_settings
    articles = world.find_articles(search.search_queries[0], settings.source_policy.after_date)
    results = [
        {"url": a.url("parallel"), "title": a.title, "publish_date": a.day.isoformat(), "excerpts": [a.text]}
        for a in articles[: settings.max_results]
    ]
    return {"search_id": "search_fictional", "session_id": "session_fictional", "results": results}


def _entities(world: World, search: _EntitySearch) -> Json:
    if search.entity_type == "companies":
        found = [
            (c.name, f"https://{c.domain}", c.description) for c in world.find_companies("parallel", search.objective)
        ]
    else:
        found = [
            (p.name, p.url, f"{'Former ' * p.has_left}{p.title} at {p.company.name}. A fictional person.")
            for p in world.find_people(search.objective)
        ]
    entities = [{"name": name, "url": url, "description": text} for name, url, text in found[: search.match_limit]]
    return {"entity_set_id": "entity_set_fictional", "entities": entities}


def _status(world: World, events: list[Json]) -> Json:
    is_active = bool(events) and world.tasks_are_running
    counts = Counter("running" if is_active else event["run"]["status"] for event in events)
    return {"is_active": is_active, "num_task_runs": len(events), "task_run_status_counts": counts}


def _run(world: World, task: _Task) -> Json:
    """It fails on what the world lacks. Like a real one it also guesses at a field, with nothing to cite."""
    url, known = _facts(world, " ".join(task.input.values()), is_person="full_name" in task.fields)
    run_id = f"trun_{uuid4().hex}"
    run = {"run_id": run_id, "interaction_id": run_id, "is_active": False, "processor": task.processor}
    run |= {"status": "completed" if known else "failed", "metadata": task.metadata}
    basis = [
        {"field": name, "reasoning": "", "citations": [{"url": url, "excerpts": []}] * (name in known)}
        for name in task.fields
    ]
    content = {name: str(known.get(name, "https://guess.example/")) for name in task.fields}
    output = {"type": "json", "content": content, "basis": basis} if known else None
    return {"type": "task_run.state", "event_id": run_id, "run": run, "output": output}


def _facts(world: World, told: str, *, is_person: bool) -> tuple[str, Json]:
    for person in world.people if is_person else ():
        if person.url in told or person.name in told:
            job = {"current_title": person.title, "current_company_text": person.company.name}
            return f"https://{person.company.domain}/team", {"full_name": person.name, "email": person.email, **job}
    for company in () if is_person else world.named_in(told):
        revenue = {"annual_revenue": company.employees * 90_000, "revenue_currency": "GBP"}
        facts = {"name": company.name, "industry": company.industry, "country": company.country, **revenue}
        return f"https://filings.example/{company.domain}", {**facts, "revenue_year": days_ago(365).year}
    return "", {}
