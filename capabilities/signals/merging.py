"""When Intelligence finds two records to be one, their prospects and contacts become one too."""

from collections.abc import Callable, Mapping
from uuid import UUID

from django.db.models import Q

from capabilities.intelligence.identity import on_merge
from capabilities.intelligence.models import Person, Subject
from capabilities.signals.models import PeopleState, Prospect, ProspectPerson, ProspectSignal, ReviewState, Sighting
from capabilities.signals.scoring import rescore

# Of two prospects, the one that is further along stays.
_PROGRESS = [ReviewState.NEW, ReviewState.WATCHING, ReviewState.DISMISSED, ReviewState.PROMOTED]

ContactListener = Callable[[UUID, UUID], None]
_LISTENERS: list[ContactListener] = []


def on_contact_merge(listener: ContactListener) -> ContactListener:
    """Declare `listener(gone_id, kept_id)`, called in the transaction that makes two contacts one."""
    _LISTENERS.append(listener)
    return listener


@on_merge
def follow_merge(row: Subject, heir: Subject, twins: Mapping[UUID, UUID]) -> None:
    both = [row.id, heir.id]
    contacts = ProspectPerson.objects.filter(person__in=both)
    touched = Prospect.objects.filter(Q(company__in=both) | Q(person__in=both) | Q(id__in=contacts.values("prospect")))
    prospects = list(touched.select_for_update(no_key=True).order_by("id"))
    own = [prospect for prospect in prospects if (prospect.company_id or prospect.person_id) in both]
    if own:
        kept = max(own, key=lambda prospect: _PROGRESS.index(ReviewState(prospect.review_state)))
        for double in set(own) - {kept}:
            prospects.remove(double)
            _absorb(kept, double)
        setattr(kept, kept.subject_type, heir)
    for prospect in prospects:
        if isinstance(heir, Person):
            for link in contacts.filter(prospect=prospect, person=row.id):
                _move(link, prospect.id, heir.id)
        _cite(prospect, twins)
        rescore(prospect)


def _absorb(kept: Prospect, double: Prospect) -> None:
    for link in ProspectPerson.objects.filter(prospect=double):
        _move(link, kept.id, link.person_id)
        kept.people_state, kept.people_state_reason = PeopleState.FOUND, ""
    cited = ProspectSignal.objects.filter(prospect=kept).values("signal")
    ProspectSignal.objects.filter(prospect=double).exclude(signal__in=cited).update(prospect=kept)
    for seen in Sighting.objects.filter(prospect=double):
        if other := Sighting.objects.filter(prospect=kept, saved_search=seen.saved_search_id).first():
            other.signal_ids += seen.signal_ids
        seen.prospect = kept
        (other or seen).save()
    kept.crm_company_id = kept.crm_company_id or double.crm_company_id
    double.delete()


def _move(link: ProspectPerson, prospect_id: UUID, person_id: UUID) -> None:
    """If that contact exists, the older link stays."""
    if other := ProspectPerson.objects.filter(prospect=prospect_id, person=person_id).first():
        link, younger = sorted([link, other], key=lambda one: one.created_at)
        link.crm_person_id = link.crm_person_id or younger.crm_person_id
        for listener in _LISTENERS:
            listener(younger.id, link.id)
        younger.delete()
    link.prospect_id, link.person_id = prospect_id, person_id
    link.save()


def _cite(prospect: Prospect, twins: Mapping[UUID, UUID]) -> None:
    """Each signal that stays, in place of its twin. To a saved search that has seen the twin it is no news."""
    citations = ProspectSignal.objects.filter(prospect=prospect)
    for citation in citations.filter(signal__in=twins):
        if citations.filter(signal=twins[citation.signal_id]).exists():
            citation.delete()
        else:
            citations.filter(pk=citation.pk).update(signal=twins[citation.signal_id])
    for seen in Sighting.objects.filter(prospect=prospect):
        seen.signal_ids = list({twins.get(signal_id, signal_id) for signal_id in seen.signal_ids})
        seen.save(update_fields=["signal_ids"])
