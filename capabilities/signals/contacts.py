"""The people of a prospect: those that a search found, and those that a member names."""

from collections.abc import Iterable
from uuid import UUID, uuid4

from django.db import transaction

from agentic.accounts.models import Member
from agentic.contracts.refusals import Reason, Refusal, parsed
from agentic.jobs.registry import job
from agentic.lifecycle import run_manager
from agentic.runs.models import Run
from agentic.tools import Arguments
from capabilities.crm.fields import Email, Line, Name, Profile
from capabilities.intelligence.findings import Finding
from capabilities.intelligence.identity import take_turn
from capabilities.intelligence.models import Company, Person
from capabilities.intelligence.reading import rows_of
from capabilities.intelligence.recording import record
from capabilities.intelligence.sources import SUPPLIED
from capabilities.people.schemas import PeopleSearch, Persona
from capabilities.signals import review
from capabilities.signals.models import PeopleState, Prospect, ProspectPerson
from capabilities.signals.scoring import rescore
from capabilities.vendors.coverage import SourceCoverage, is_partial, notes

MORE_PEOPLE = 10


class NamedContact(Arguments):
    full_name: Name
    current_title: Line | None = None
    email: Email | None = None
    linkedin_url: Profile | None = None


def attach(prospect: Prospect, person: Person, persona: Persona) -> ProspectPerson:
    """The prospect is locked, and its caller scores it."""
    link = ProspectPerson.objects.filter(prospect=prospect, person=person).first()
    link = link or ProspectPerson(organization_id=prospect.organization_id, prospect=prospect)
    link.person, link.persona_fit_score = person, persona.fit(person)
    link.save()
    prospect.people_state, prospect.people_state_reason = PeopleState.FOUND, ""
    return link


def attach_found(
    prospect: Prospect, people: Iterable[Person], persona: Persona, coverage: list[SourceCoverage]
) -> None:
    """Finding nobody means that nobody fits only if the sources were asked and answered."""
    for person in people:
        attach(prospect, person, persona)
    if is_partial(coverage) or any(entry.status == "no_key" for entry in coverage):
        _settle(prospect, PeopleState.PENDING, " ".join(["Not every source was heard.", *notes(coverage)]))
    else:
        _settle(prospect, PeopleState.NO_MATCHING_PEOPLE, "The sources know nobody there who fits the persona.")


def _settle(prospect: Prospect, state: PeopleState, reason: str) -> None:
    if not ProspectPerson.objects.filter(prospect=prospect).exists():
        prospect.people_state, prospect.people_state_reason = state, reason


def _of_a_company(actor: Member, prospect_id: UUID) -> tuple[Prospect, Company]:
    take_turn()  # So that nobody is merged meanwhile. Before the prospect's lock, as a search takes them.
    prospect = review.locked(actor, prospect_id)
    if not prospect.company:
        raise Refusal(Reason.WRONG_STATE, "This prospect is a person. Only a company has people.")
    return prospect, prospect.company


@transaction.atomic
def add_person(actor: Member, prospect_id: UUID, contact: NamedContact) -> ProspectPerson:
    prospect, company = _of_a_company(actor, prospect_id)
    person = record(Person, Finding(source=SUPPLIED, values=contact.model_dump(exclude_none=True)), company=company)
    link = attach(prospect, person, Persona(**prospect.persona))
    rescore(prospect)
    review.note(actor, "person_added", prospect)
    return link


def last_search(prospect_id: UUID) -> Run | None:
    runs = Run.objects.filter(owner_id=prospect_id, parent_run_id=None).defer("snapshot")
    return runs.order_by("-created_at").first()


@transaction.atomic
def find_people(
    actor: Member, prospect_id: UUID, persona: Persona | None = None, description: str | None = None
) -> run_manager.StartRunResult:
    if persona and description:
        raise Refusal(Reason.INVALID_INPUT, "Give persona or persona_description, not both.")
    prospect, company = _of_a_company(actor, prospect_id)
    if (last := last_search(prospect.id)) and not last.ended:
        return run_manager.StartRunResult("duplicate", last)
    _collect(prospect, last)  # The job may not have come to it yet, and will look only at the new run.
    whom = {"query": description} if description else {"persona": persona.normalized() if persona else prospect.persona}
    wanted = {"companies": [{"kind": company.KIND, "id": str(company.id)}], "per_company": MORE_PEOPLE, **whom}
    parsed(PeopleSearch, wanted)
    started = run_manager.start_capability(
        actor, "people.search", wanted, str(uuid4()), owner=(collect_people, prospect.id)
    )
    prospect.people_search_run_id = started.run.id
    _settle(prospect, PeopleState.PENDING, "A search is under way.")
    prospect.save()
    return started


@job("signals.collect_people")
@transaction.atomic
def collect_people(prospect_id: UUID) -> None:
    take_turn()
    if prospect := Prospect.objects.select_for_update(no_key=True).filter(pk=prospect_id).first():
        _collect(prospect, last_search(prospect_id))


def _collect(prospect: Prospect, run: Run | None) -> None:
    if not run or not run.ended or prospect.people_collected_run_id == run.id:
        return
    prospect.people_search_run_id = prospect.people_collected_run_id = run.id
    if run.result:
        output = run.result["output"]
        people = rows_of(Person, [ref["id"] for ref in output["people"]])
        coverage = [SourceCoverage(**entry) for entry in output["coverage"]]
        attach_found(prospect, people, PeopleSearch(**run.input).wanted, coverage)
    else:
        _settle(prospect, PeopleState.PENDING, run.error["message"] if run.error else "The search was cancelled.")
    rescore(prospect)
