"""What products and tools do to the CRM. Doing any of it twice adds nothing."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.db import IntegrityError, transaction

from agentic.accounts.editing import take_turns_at
from agentic.contracts.identities import company_domain
from agentic.contracts.refusals import Reason, Refusal
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.event_types import MEMBER_ADDED
from capabilities.crm.fields import given
from capabilities.crm.matching import Matcher, P, merged
from capabilities.crm.models import Activity, Company, Entry, ListMember, Party, Person, RecordList, Signal

E = TypeVar("E", bound=Entry)


def ensure_company(author: Author, **fields: Any) -> tuple[Company, bool]:
    """Find it by its website's domain, its profile or its name, and fill its empty fields; or else add it."""
    return _upsert(author, Company, fields, overwrite=False)


def upsert_person(author: Author, *, overwrite: bool = False, **fields: Any) -> tuple[Person, bool]:
    """Find them by email address, profile, or name and company; or else add them. Says whether they are new."""
    return _upsert(author, Person, fields, overwrite=overwrite)


@transaction.atomic
def _upsert(author: Author, model: type[P], fields: dict[str, Any], *, overwrite: bool) -> tuple[P, bool]:
    facts = given(records.checked(model, fields))
    clues = records.with_full_name(facts)
    if not (record := Matcher(model, [clues]).find(clues)):
        try:
            return records.create(author, model, **named(facts)), True
        except Refusal:
            # Another writer may have added the same one just now.
            if not (record := Matcher(model, [clues]).find(clues)):
                raise
    return records.save(author, record, **merged(record, facts, overwrite=overwrite)), False


def named(facts: dict[str, Any]) -> dict[str, Any]:
    """A new company that is known only by its website is called by its domain."""
    return {"name": company_domain(facts["website"])[:200], **facts} if "website" in facts else facts


@transaction.atomic
def ensure_list(author: Author, name: str) -> RecordList:
    """The oldest list of this name, or a new one. Runs side by side take turns, so that they make only one."""
    name = records.checked(RecordList, {"name": name})["name"]
    take_turns_at(f"list {name.lower()}")
    known = RecordList.objects.filter(name__iexact=name).order_by("created_at").first()
    return known or records.create(author, RecordList, name=name)


@transaction.atomic
def add_to_list(author: Author, record_list: RecordList, members: Iterable[Party]) -> int:
    """Gives how many were not on it yet."""
    require_static(record_list)
    added = 0
    for member in members:
        place: dict[str, Any] = {"organization_id": author.organization_id, "list": record_list, member.KIND: member}
        if ListMember.objects.get_or_create(**place)[1]:
            added += 1
            about = {"list_id": str(record_list.id), "list_name": record_list.name}
            author.announce(MEMBER_ADDED, {**about, "kind": member.KIND, "id": str(member.id)})
    return added


def remove_from_list(author: Author, record_list: RecordList, member: Party) -> None:
    require_static(record_list)
    ListMember.objects.filter(
        organization_id=author.organization_id, list=record_list, **{member.KIND: member}
    ).delete()


def require_static(record_list: RecordList) -> None:
    if record_list.type != "static":
        raise Refusal(Reason.WRONG_STATE, f"{record_list} is a dynamic list, so its filters choose its members.")


def log_activity(author: Author, *, key: str = "", **fields: Any) -> Activity:
    """A `key` that has been used gives the first activity."""
    return _once(author, Activity, key, fields)


def attach_signal(author: Author, subject: Party, *, key: str = "", **fields: Any) -> Signal:
    """A `key` that has been used for this company or person gives the first signal."""
    return _once(author, Signal, key and f"{subject.id}:{key}", {**fields, f"{subject.KIND}_id": subject.id})


def _once(author: Author, model: type[E], key: str, fields: dict[str, Any]) -> E:
    entry = records.blank(author, model)
    entry.key = key
    try:
        return records.save(author, entry, **given(fields))
    except IntegrityError:
        return model.objects.get(key=key)
