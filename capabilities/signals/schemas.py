"""The contracts of signals.search and people.signals."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints

from agentic.tools import Arguments
from capabilities.companies.schemas import CompanyFilters, CompanySearch
from capabilities.intelligence.given import MOST_COMPANIES, Companies, People
from capabilities.intelligence.shapes import Ref
from capabilities.people.schemas import PeopleSearch, Persona
from capabilities.vendors.news import SignalWish
from capabilities.vendors.results import Outcome

SIGNALS_SEARCH, PEOPLE_SIGNALS = FINDING_PROSPECTS = ("signals.search", "people.signals")


class Brief(SignalWish):
    icp: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)] = Field(
        title="Who you are looking for",
        description="Who is wanted, without the signals: “UK fintech companies”, or “heads of marketing at UK banks”.",
    )
    company_criteria: CompanyFilters = CompanyFilters()
    persona: Persona = Field(Persona(), description="Whom to contact. By default, decision makers.")


class _Search(Arguments):
    brief: Brief
    limit: int | None = Field(
        None, ge=1, le=MOST_COMPANIES, description="The most candidates. 20, or all that are given."
    )
    find_emails: bool = Field(False, description="Research the contacts' work emails, which takes minutes more.")


def _if_source(source: str, then: dict[str, Any]) -> dict[str, Any]:
    return {"if": {"properties": {"source": {"const": source}}, "required": ["source"]}, "then": then}


class SignalsSearch(_Search):
    model_config = ConfigDict(
        json_schema_extra={
            "allOf": [
                _if_source("company_set", {"required": ["companies"], "properties": {"companies": {"minItems": 1}}}),
                _if_source("discovery", {"properties": {"companies": {"maxItems": 0}}}),
            ]
        }
    )

    companies: Companies = Field([], description="Look only at these: domains, LinkedIn pages, or refs.")
    source: Literal["discovery", "company_set"] | None = Field(None, description="Follows from `companies`.")


class PeopleSignals(_Search):
    companies: Companies | None = Field(None, min_length=1, description="Look only for people at these.")
    people: People = Field([], description="Look only at these: emails, profile URLs, or refs.")


class ProspectsFound(Outcome):
    prospects: list[Ref] = Field(description="Best first.")
    prospect_count: int
    review: Ref = Field(description="The page on which this run's prospects are reviewed.")


# What a saved search can be for.
SAVABLE: dict[str, type[Arguments]] = {
    SIGNALS_SEARCH: SignalsSearch,
    PEOPLE_SIGNALS: PeopleSignals,
    "company.search": CompanySearch,
    "people.search": PeopleSearch,
}
