from typing import Any

from agentic.definitions.declared import Template
from agentic.tools import Arguments
from capabilities.companies import definition_templates as companies
from capabilities.intelligence.given import MOST_COMPANIES, MOST_PEOPLE
from capabilities.people import definition_templates as people
from capabilities.signals.schemas import PEOPLE_SIGNALS, SIGNALS_SEARCH, PeopleSignals, ProspectsFound, SignalsSearch
from capabilities.vendors.workflow_parts import input_is, read, research_capability, step, when

_BRIEF = read("steps.plan.brief")
_WISH = {name: read(f"steps.plan.brief.{name}") for name in ("signal_types", "within_days")}


def _child(node_id: str, workflow: Template, **given: Any) -> dict[str, Any]:
    return {"type": "subworkflow", "id": node_id, "definition_id": workflow.id, "input": given}


def _finding_emails(whose: str) -> dict[str, Any]:
    return when(
        "if_emails",
        input_is("find_emails", True),
        _child("find_emails", people.enrich, people=read(whose), preset="deep"),
    )


def _coverage(*nodes: str) -> list[Any]:
    return [read(f"steps.{node}.coverage", default=[]) for node in nodes]


def _listed(run_input: Any, output: Any) -> dict[str, Any]:
    """An erasure may have blanked any text of the input."""
    brief = run_input["brief"]
    title = f"{', '.join(brief.get('signal_types') or ['all'])} signals".replace("_", " ").capitalize()
    return {"search_query": brief["icp"], "title": title, "prospect_count": output and output.get("prospect_count")}


def _offer(key: str, name: str, summary: str, takes: type[Arguments], *steps: dict[str, Any]) -> None:
    vendors = ["exa", "parallel", "firecrawl"]
    research_capability(key, name, summary, takes, ProspectsFound, vendors, list(steps), listed=_listed)


_offer(
    SIGNALS_SEARCH,
    "Signals Search",
    "Finds companies with recent signals, such as funding or hiring, and whom to contact, as prospects to review.",
    SignalsSearch,
    step("plan", "prospects.plan", search=read("input")),
    _child(
        "find_companies",
        companies.search,
        query=read("steps.plan.query"),
        filters=read("steps.plan.brief.company_criteria"),
        companies=read("input.companies", default=[]),
        limit=read("steps.plan.limit"),
    ),
    _child("enrich_companies", companies.enrich, companies=read("steps.find_companies.companies")),
    step("find_signals", "company.find_signals", companies=read("steps.enrich_companies.companies"), **_WISH),
    step("shortlist", "prospects.shortlist", brief=_BRIEF, subjects=read("steps.enrich_companies.companies")),
    _child(
        "find_people",
        people.search,
        companies=read("steps.shortlist.subjects"),
        persona=read("steps.plan.brief.persona"),
        per_company=MOST_PEOPLE // MOST_COMPANIES,
        limit=MOST_PEOPLE,
    ),
    _finding_emails("steps.find_people.people"),
    step(
        "save",
        "prospects.save",
        brief=_BRIEF,
        subjects=read("steps.enrich_companies.companies"),
        people=read("steps.find_people.people"),
        people_coverage=read("steps.find_people.coverage"),
        coverage=_coverage("find_companies", "enrich_companies", "find_signals", "find_emails"),
    ),
)

_offer(
    PEOPLE_SIGNALS,
    "People Signals",
    "Finds people who have recent signals of their own, such as a new job, as prospects to review.",
    PeopleSignals,
    step("plan", "prospects.plan_people", search=read("input")),
    when(
        "unless_given",
        {"not": {"op": "exists", "path": "input.people.0"}},
        _child(
            "find_people",
            people.search,
            query=read("steps.plan.query"),
            persona=read("steps.plan.brief.persona"),
            companies=read("input.companies", default=None),
            limit=read("steps.plan.limit"),
        ),
    ),
    _child("enrich_people", people.enrich, people=read("steps.find_people.people", default=read("input.people"))),
    step("find_signals", "people.find_signals", people=read("steps.enrich_people.people"), **_WISH),
    step("shortlist", "prospects.shortlist", brief=_BRIEF, subjects=read("steps.enrich_people.people")),
    _finding_emails("steps.shortlist.subjects"),
    step(
        "save",
        "prospects.save",
        brief=_BRIEF,
        subjects=read("steps.enrich_people.people"),
        coverage=_coverage("find_people", "enrich_people", "find_signals", "find_emails"),
    ),
)
