from capabilities.companies.schemas import CompanyEnrich, CompanyResult, CompanySearch
from capabilities.vendors.workflow_parts import (
    closing_an_enrichment,
    inputs,
    read,
    research_capability,
    searching,
    step,
)

search = research_capability(
    "company.search",
    "Search companies",
    "Finds companies that fit a description or filters, among those you give, in your CRM and at vendors.",
    CompanySearch,
    CompanyResult,
    ["exa", "parallel"],
    searching("company", CompanySearch),
)

enrich = research_capability(
    "company.enrich",
    "Enrich companies",
    "Looks up what given companies do, where they are, their size and their funding, and keeps each fact's source.",
    CompanyEnrich,
    CompanyResult,
    ["exa", "parallel", "firecrawl"],
    [
        step("resolve", "company.resolve", companies=read("input.companies")),
        step(
            "research",
            "company.research",
            companies=read("steps.resolve.refs"),
            **inputs(CompanyEnrich, "preset", "refresh"),
        ),
        *closing_an_enrichment(),
    ],
)
