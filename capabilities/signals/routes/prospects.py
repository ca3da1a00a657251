from typing import Any, Literal
from uuid import UUID

from ninja import Query
from pydantic import Field

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.run_reading import StartedRun, started_run
from agentic.api.shapes import Input, Items, Shape
from capabilities.people.schemas import Persona
from capabilities.signals import contacts, promotion, review, selecting, suggestions
from capabilities.signals.models import PeopleState, Prospect, ProspectPerson, ReviewState
from capabilities.signals.routes.shapes import PersonLink, ProspectRow, SignalLink

router = api_router("prospects")
ONE = "/prospects/{prospect_id}"


class ProspectQuery(PageQuery):
    review_state: ReviewState | None = None
    people_state: PeopleState | None = None
    last_seen_run_id: UUID | None = None
    saved_search_id: UUID | None = None
    ids: list[UUID] = Field([], max_length=100)
    signal_type: str | None = None
    search: str | None = Field(None, max_length=200, description="In the name or domain of the subject or employer.")
    min_score: int | None = Field(None, ge=0, le=100)
    max_score: int | None = Field(None, ge=0, le=100)
    sort: Literal["discovered", "score", "signal_strength"] = "discovered"


class StateQuery(Input):
    review_state: ReviewState = ReviewState.NEW


class ProspectCounts(Shape):
    new: int
    watching: int
    dismissed: int
    promoted: int


class SignalTypeCount(Shape):
    signal_type: str
    count: int


class SearchPersona(Shape):
    persona: Persona


class PeopleWanted(Input):
    """With neither field, the persona is that of the search which found the prospect."""

    persona: Persona | None = None
    persona_description: str | None = Field(None, min_length=1)


class NewPromotion(Input):
    person_ids: list[UUID] = Field([], max_length=100)
    list_id: UUID | None = None
    named_signal_ids: list[UUID] = Field([], max_length=100, description="Signals whose named person joins too.")


class PromotedPerson(Shape):
    prospect_person_id: UUID = Field(validation_alias="id")
    intel_person_id: UUID = Field(validation_alias="person_id")
    crm_person_id: UUID


class NamedPerson(Shape):
    signal_id: UUID
    crm_person_id: UUID


class Promoted(Shape):
    prospect_id: UUID
    review_state: ReviewState
    crm_company_id: UUID | None
    list_id: UUID | None
    people: list[PromotedPerson]
    named_people: list[NamedPerson]


class ActionResult(Shape):
    kind: str
    task_id: UUID | None


class Acted(Shape):
    result: ActionResult
    prospect: ProspectRow


# For a request with no body.
_AS_BEFORE, _ALONE = PeopleWanted(), NewPromotion()


def _read(prospect_id: UUID) -> Prospect:
    return find(selecting.in_brief(Prospect.objects.all()), prospect_id)


@router.get("/prospects", response=Page[ProspectRow])
def list_prospects(request: ApiRequest, query: Query[ProspectQuery]) -> Any:
    """In every state, unless one is named."""
    rows = selecting.matching(**query.model_dump(exclude={"sort"}) | {"ids": query.ids or None})
    return page(request, query, selecting.in_brief(rows), selecting.SORTS[query.sort])


@router.get("/prospects/counts", response=ProspectCounts)
def count_prospects(request: ApiRequest) -> Any:
    return selecting.counts(Prospect.objects.all())


@router.get("/prospects/signal-types", response=Items[SignalTypeCount])
def count_signal_types(request: ApiRequest, query: Query[StateQuery]) -> Any:
    """How many prospects in one state have a signal of each type."""
    types = selecting.signal_types(selecting.matching(review_state=query.review_state))
    return {"items": [{"signal_type": name, "count": count} for name, count in types]}


@router.get(ONE, response=ProspectRow)
def get_prospect(request: ApiRequest, prospect_id: UUID) -> Prospect:
    return _read(prospect_id)


@router.delete(ONE, response={204: None})
def delete_prospect(request: ApiRequest, prospect_id: UUID) -> None:
    """A search may find it again. To keep it away, dismiss it."""
    review.delete(request.actor, prospect_id)


@router.get(f"{ONE}/signals", response=Page[SignalLink])
def list_prospect_signals(request: ApiRequest, prospect_id: UUID, query: Query[PageQuery]) -> Any:
    """Strongest first."""
    rows = selecting.citations().filter(prospect=find(Prospect.objects, prospect_id))
    return page(request, query, rows, "-signal_score")


@router.get(f"{ONE}/people", response=Page[PersonLink])
def list_prospect_people(request: ApiRequest, prospect_id: UUID, query: Query[PageQuery]) -> Any:
    """Best fit first."""
    rows = selecting.contacts().filter(prospect=find(Prospect.objects, prospect_id))
    return page(request, query, rows, "-persona_fit_score")


@router.post(f"{ONE}/people", response=PersonLink)
def add_prospect_person(request: ApiRequest, prospect_id: UUID, body: contacts.NamedContact) -> ProspectPerson:
    return contacts.add_person(request.actor, prospect_id, body)


@router.get(f"{ONE}/people/search/persona", response=SearchPersona)
def get_search_persona(request: ApiRequest, prospect_id: UUID) -> Prospect:
    return find(Prospect.objects, prospect_id)


@router.post(f"{ONE}/people/search", response=StartedRun)
def find_prospect_people(request: ApiRequest, prospect_id: UUID, body: PeopleWanted = _AS_BEFORE) -> StartedRun:
    """Its people join the prospect when the run ends. While one is under way, asking again gives that run."""
    return started_run(
        request.actor, contacts.find_people(request.actor, prospect_id, body.persona, body.persona_description)
    )


def _route_move(verb: str, state: ReviewState) -> None:
    @router.post(f"{ONE}/{verb}", response=ProspectRow, operation_id=f"{verb}_prospect", summary=f"Move it to {state}")
    def move(request: ApiRequest, prospect_id: UUID) -> Prospect:
        """A promoted prospect stays promoted."""
        return _read(review.move(request.actor, prospect_id, state).id)


for _verb, _state in review.VERBS.items():
    _route_move(_verb, _state)


@router.post(f"{ONE}/suggested-action/dismiss", response=ProspectRow)
def dismiss_suggested_action(request: ApiRequest, prospect_id: UUID) -> Prospect:
    return _read(review.close_suggestion(request.actor, prospect_id).id)


@router.post(f"{ONE}/act", response=Acted)
def take_suggested_action(request: ApiRequest, prospect_id: UUID) -> Any:
    prospect: Any = _read(suggestions.act(request.actor, prospect_id).id)
    return {"result": {"kind": prospect.suggested_action["kind"], "task_id": prospect.task_id}, "prospect": prospect}


@router.post(f"{ONE}/promote", response=Promoted)
def promote_prospect(request: ApiRequest, prospect_id: UUID, body: NewPromotion = _ALONE) -> Any:
    """Put it in the CRM with its signals and the chosen people. Asking again adds only what is missing."""
    done = promotion.promote(request.actor, prospect_id, **body.model_dump())
    return {
        "prospect_id": prospect_id,
        "review_state": done.prospect.review_state,
        "crm_company_id": done.prospect.crm_company_id,
        "list_id": body.list_id,
        "people": done.people,
        "named_people": [{"signal_id": key, "crm_person_id": person.id} for key, person in done.named.items()],
    }
