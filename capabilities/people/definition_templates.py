from capabilities.people.schemas import PeopleEnrich, PeopleResult, PeopleSearch
from capabilities.vendors.workflow_parts import (
    closing_an_enrichment,
    inputs,
    read,
    research_capability,
    searching,
    step,
)

search = research_capability(
    "people.search",
    "Search people",
    "Finds people in a role, at given companies or anywhere, in your CRM and through Exa and Parallel.",
    PeopleSearch,
    PeopleResult,
    ["exa", "parallel"],
    searching("people", PeopleSearch),
)

enrich = research_capability(
    "people.enrich",
    "Enrich people",
    "Looks up given people's title, employer, location and published work email, and keeps each fact's source.",
    PeopleEnrich,
    PeopleResult,
    ["exa", "parallel"],
    [
        step("resolve", "people.resolve", people=read("input.people")),
        step("research", "people.research", people=read("steps.resolve.refs"), **inputs(PeopleEnrich, "refresh")),
        *closing_an_enrichment(),
    ],
)
