"""Identity resolution: which of an organization's records a finding is about."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q

from agentic.accounts.editing import take_turns_at
from capabilities.intelligence.models import Company, Person, Signal, Subject
from capabilities.intelligence.names import words
from capabilities.intelligence.reading import Row

_IDENTIFYING = ("domain", "linkedin_url", "email", "crm_company_id", "crm_person_id")
# A company raises one round at a time, and reports of it trickle in.
_SAME_ROUND = timedelta(days=30)

MergeListener = Callable[[Subject, Subject, Mapping[UUID, UUID]], None]
_LISTENERS: list[MergeListener] = []


def keys_of(values: dict[str, Any], company: Company | None) -> list[str]:
    keys = [f"{name}:{values[name]}" for name in _IDENTIFYING if values.get(name)]
    # A name alone is nobody's identity. At one employer it is, unless something stronger disagrees.
    if company and len(name := words(values.get("full_name"))) > 1:
        keys.append(f"name:{' '.join(name)}@{company.id}")
    return keys


def take_turn() -> None:
    """An organization's findings are written one transaction at a time, since any two may turn out to be one record.

    Those transactions are a few statements long, and follow requests that take seconds.
    """
    take_turns_at("intelligence")


def matches(model: type[Row], values: dict[str, Any], keys: list[str], known: Row | None) -> list[Row]:
    """The records that are this company or person, with the one to keep first."""
    same = [known] if known else []
    anchor = (known and getattr(known, model.ANCHOR)) or values.get(model.ANCHOR)
    strong = {key for key in keys if not key.startswith("name:")}
    for row in sorted(model.objects.filter(keys__overlap=keys), key=lambda row: (strong.isdisjoint(row.keys), row.id)):
        own_anchor = getattr(row, model.ANCHOR)
        if row in same or (anchor and own_anchor and anchor != own_anchor):
            continue
        if strong.isdisjoint(row.keys) and values.get("email") and getattr(row, "email", None):
            continue
        same.append(row)
        anchor = anchor or own_anchor
    return sorted(same, key=lambda row: row.id)


def same_event(signal: Signal) -> Q:
    """Among the signals of one company or person, those that report what this one does."""
    same = Q(description__iexact=signal.description)
    if signal.signal_type == "funding":
        same |= Q(observed_at__range=(signal.observed_at - _SAME_ROUND, signal.observed_at + _SAME_ROUND))
    elif signal.source_url:
        same |= Q(source_url=signal.source_url)
    return same & Q(signal_type=signal.signal_type)


def on_merge(listener: MergeListener) -> MergeListener:
    """Declare `listener(row, heir, twins)`. `twins` maps each signal that is about to go to the heir's equal of it."""
    _LISTENERS.append(listener)
    return listener


def hand_over(row: Subject, heir: Subject) -> None:
    """The row stays, so that refs to it still lead somewhere."""
    field = "company" if isinstance(row, Company) else "person"
    given, held = (Signal.objects.filter(**{field: one}) for one in (row, heir))
    # A company's signal that only names a person is that company's, and stays.
    own = given if isinstance(row, Company) else given.filter(company=None)
    twins = {signal.id: twin.id for signal in own if (twin := held.filter(same_event(signal)).first())}
    for listener in _LISTENERS:
        listener(row, heir, twins)
    given.filter(pk__in=twins).delete()
    given.update(**{field: heir})
    for person in Person.objects.filter(company=row.id):
        keys = [key.replace(f"@{row.id}", f"@{heir.id}") for key in person.keys]
        Person.objects.filter(pk=person.pk).update(company=heir, keys=keys)
    rows = type(row).objects
    (rows.filter(pk=row.pk) | rows.filter(merged_into=row)).update(merged_into=heir, keys=[])
