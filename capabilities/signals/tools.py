from django.template.defaultfilters import pluralize
from pydantic import BaseModel, Field

from agentic.runs.models import Run
from agentic.tools import Arguments, ToolInvocation, tool
from capabilities.companies.schemas import CompanySearch
from capabilities.intelligence.given import MOST_COMPANIES, MOST_PEOPLE
from capabilities.intelligence.identity import take_turn
from capabilities.intelligence.models import Company, Person
from capabilities.intelligence.reading import rows_of
from capabilities.intelligence.shapes import Ref
from capabilities.people.schemas import PeopleSearch
from capabilities.signals import contacts, news
from capabilities.signals.context_sources import review_ref
from capabilities.signals.models import Prospect, ReviewState, SavedSearch
from capabilities.signals.schemas import Brief, PeopleSignals, ProspectsFound, SignalsSearch
from capabilities.signals.scoring import rescore
from capabilities.signals.storing import prospects_for, qualified, sight, subjects_of
from capabilities.vendors.coverage import SourceCoverage, is_partial, merged, notes

USUAL_LIMIT = 20


class ForCompanies(Arguments):
    search: SignalsSearch


class ForPeople(Arguments):
    search: PeopleSignals


class Plan(BaseModel):
    brief: Brief
    query: str
    limit: int


class Candidates(Arguments):
    brief: Brief
    subjects: list[Ref] = Field(max_length=MOST_PEOPLE, description="Companies or people in Intelligence.")


class Shortlist(BaseModel):
    subjects: list[Ref]


class Findings(Candidates):
    people: list[Ref] = Field([], max_length=MOST_PEOPLE, description="The people found at those companies.")
    people_coverage: list[SourceCoverage] = Field([], description="Of the search for those people.")
    coverage: list[list[SourceCoverage]] = Field([], max_length=20, description="Of each other step.")


@tool("prospects.plan", effect="read", local=True, title="Plan a search for companies")
def plan(call: ToolInvocation, given: ForCompanies) -> Plan:
    """Check a search for companies before anything is paid for, and fill in what it leaves open."""
    brief = given.search.brief
    wanted = CompanySearch(query=brief.icp, filters=brief.company_criteria, companies=given.search.companies)
    brief.company_criteria = wanted.filters
    return _planned(given.search, "decision makers", brief.icp)


@tool("prospects.plan_people", effect="read", local=True, title="Plan a search for people")
def plan_people(call: ToolInvocation, given: ForPeople) -> Plan:
    """Check a search for people before anything is paid for, and fill in what it leaves open."""
    brief = given.search.brief
    # Vendors name a person's employer and tell nothing more of it, so the criteria must be part of the question.
    employers = "" if given.search.companies else brief.company_criteria.in_words()
    return _planned(given.search, brief.icp, " at ".join(filter(None, [brief.icp, employers]))[:1000])


def _planned(search: SignalsSearch | PeopleSignals, whom: str, query: str) -> Plan:
    persona = PeopleSearch(query=whom, persona=search.brief.persona).wanted
    limit = search.limit or (MOST_COMPANIES if search.companies else USUAL_LIMIT)
    return Plan(brief=search.brief.model_copy(update={"persona": persona}), query=query, limit=limit)


@tool("prospects.shortlist", effect="read", local=True, title="Shortlist prospects")
def shortlist(call: ToolInvocation, given: Candidates) -> Shortlist:
    """Keep the companies or people that are worth more research: they have a wanted signal, and are not dismissed."""
    found = qualified(subjects_of(given.subjects), given.brief)
    wanted = [one for one in found if not prospects_for([one]).filter(review_state=ReviewState.DISMISSED).exists()]
    return Shortlist(subjects=Ref.to_each(wanted))


@tool(
    "prospects.save",
    effect="write",
    local=True,
    repeatable=True,
    title="Save prospects",
    summary=lambda given: f"Save prospects for “{given.brief.icp}”",
)
def save(call: ToolInvocation, given: Findings) -> ProspectsFound:
    """Score the companies or people that have a wanted signal, and save them for review. It never writes the CRM."""
    take_turn()  # No record is merged meanwhile, and two searches cannot both add one prospect.
    owner = Run.objects.filter(pk=call.root_run_id).values("owner_id")
    search = SavedSearch.objects.select_for_update(no_key=True).filter(id__in=owner).first()
    subjects, people, persona = subjects_of(given.subjects), rows_of(Person, given.people), given.brief.persona

    returned = {}
    for subject, signal_ids in qualified(subjects, given.brief).items():
        prospect, has_news = sight(subject, signal_ids, call.root_run_id)
        prospect.persona = persona.normalized()
        if isinstance(subject, Person):
            contacts.attach(prospect, subject, persona)
        elif prospect.review_state != ReviewState.DISMISSED:
            theirs = [person for person in people if person.company_id == subject.id]
            contacts.attach_found(prospect, theirs, persona, given.people_coverage)
        rescore(prospect, has_news=has_news)
        returned[prospect] = signal_ids
    for passed_over in prospects_for(subjects).exclude(id__in=[p.id for p in returned]).select_for_update(no_key=True):
        rescore(passed_over)  # Its signals have aged, or were deleted from the CRM.
    if search:
        news.publish(search, call.root_run_id, returned)

    prospects = sorted(returned, key=lambda prospect: -prospect.opportunity_score)
    call.refs.extend(prospect.ref for prospect in prospects)
    coverage = merged(*given.coverage, given.people_coverage)
    opening = "This result is partial. " if is_partial(coverage) else ""
    unsure = sum(not given.brief.company_criteria.confirms(prospect.business or Company()) for prospect in prospects)
    doubts = [f"Too little is known of {unsure} to check every company criterion."] if unsure else []
    return ProspectsFound(
        summary=" ".join([opening + _tally(prospects, len(subjects)), *doubts, *notes(coverage)]),
        prospect_count=len(prospects),
        prospects=Ref.to_each(prospects),
        review=Ref(**vars(review_ref(call.run_id))),
        partial=is_partial(coverage),
        coverage=coverage,
    )


def _tally(prospects: list[Prospect], candidates: int) -> str:
    looked_at = f"{candidates} candidate{pluralize(candidates)}"
    if not prospects:
        return (
            f"No prospects: no wanted signal was found among {looked_at}."
            if candidates
            else "No candidates were found."
        )
    new = sum(prospect.created_at == prospect.last_seen_at for prospect in prospects)
    decided = [(state, sum(p.review_state == state for p in prospects)) for state in ("promoted", "dismissed")]
    parts = [
        f"{new} new" if new else "all known from earlier searches",
        *(f"{count} already {state}" for state, count in decided if count),
    ]
    return f"Found {len(prospects)} prospect{pluralize(len(prospects))} among {looked_at}: {', '.join(parts)}."
