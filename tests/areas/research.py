from datetime import date

from agentic.definitions.installing import installed
from capabilities.companies import definition_templates as companies
from capabilities.intelligence.findings import Finding, FoundSignal
from capabilities.intelligence.models import Company, Person
from capabilities.intelligence.recording import record
from tests.support.factories import unique

FOR_VIEWERS = {"capabilities", "intel_companies", "intel_company", "intel_people", "intel_person"}

ROUTES = {
    "GET /capabilities": ("viewer", None),
    "GET /capabilities/{capability}": ("viewer", None),
    "POST /capabilities/{capability}/runs": ("member", {"input": {"query": "Banks"}}),
    "POST /definitions/{installed}/restore": ("admin", None),
}


def owned(admin):
    return {"installed": str(installed(companies.search).id)}


def furnish(owner, mark):
    domain = f"{unique('site')}.example"
    url = f"https://{domain}/{mark}"
    signals = [FoundSignal(signal_type="news", description=mark, day=date(2026, 1, 1), url=url)]
    values = {"full_name": mark, "current_title": mark, "email": f"ann@{domain}"}
    company = record(Company, Finding(source="exa", values={"name": mark, "domain": domain}, url=url, signals=signals))
    person = record(Person, Finding(source="exa", values=values, url=url, signals=signals), company=company)
    return {"intel_company_id": company.id, "intel_person_id": person.id}
