"""Every write to one record. Each announces itself with an event, in the same transaction."""

from typing import Any, TypeVar

from django.db import IntegrityError, transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.models import Member
from agentic.accounts.tenancy import find
from agentic.contracts.identities import company_domain
from agentic.contracts.refusals import Issue, Reason, Refusal
from agentic.contracts.values import require_storable
from capabilities.crm.authors import Author
from capabilities.crm.kinds import KINDS, data_of
from capabilities.crm.models import Activity, Company, Party, Person, Record, RecordList

R = TypeVar("R", bound=Record)

_TAKEN = {
    "crm_companies_domain": ("website", "Another company has this website."),
    "crm_people_email": ("email", "Another person has this email address."),
    "crm_people_linkedin_url": ("linkedin_url", "Another person has this profile."),
}


def blank(author: Author, model: type[R]) -> R:
    user_id = author.member.user_id if author.member else None
    record = model(organization_id=author.organization_id, created_by_user_id=user_id, created_by_run_id=author.run_id)
    if isinstance(record, Party):
        record.source = author.source
    return record


def create(author: Author, model: type[R], /, **fields: Any) -> R:
    return save(author, blank(author, model), **fields)


@transaction.atomic
def update(author: Author, model: type[R], record_id: Any, /, **fields: Any) -> R:
    """Set the given fields. None clears one."""
    return save(author, find(model.objects.select_for_update(no_key=True), record_id), **fields)


def save(author: Author, record: R, /, **fields: Any) -> R:
    """The record is new, or its caller has locked it."""
    is_new = record._state.adding
    values = checked(type(record), fields)
    _require_related({name: value for name, value in values.items() if value != getattr(record, name)})
    changed = apply(author, record, values)
    try:
        with transaction.atomic():
            record.save()
            _audit(author, "saved", record)
            if is_new or changed:
                announce(author, record, None if is_new else changed)
    except IntegrityError as error:
        if taken := next((words for name, words in _TAKEN.items() if f'"{name}"' in str(error)), None):
            raise Refusal(Reason.DUPLICATE_NAME, taken[1], [Issue("duplicate", *taken)]) from None
        raise
    return record


def checked(model: type[Record], fields: dict[str, Any]) -> dict[str, Any]:
    require_storable(fields, model.KIND)
    return KINDS[model.KIND].checked(fields)


def apply(author: Author, record: Record, values: dict[str, Any]) -> list[str]:
    """Set checked values and what follows from them, in memory. Gives the names of those that changed."""
    values = _completed(author, record, values)
    require_complete(type(record), {**vars(record), **values})
    changed = [name for name, value in values.items() if getattr(record, name) != value]
    for name in changed:
        setattr(record, name, values[name])
    if isinstance(record, Party) and author.member and not record.approved_at:
        record.approved_by, record.approved_at = author.member.user_id, timezone.now()
    if isinstance(record, Company):
        record.domain = company_domain(record.website)
        if author.member and "lead_score" in changed:
            record.lead_score_is_manual = record.lead_score is not None
    if isinstance(record, Activity):
        record.completed_at = (record.completed_at or timezone.now()) if record.status == "completed" else None
    return changed


def require_complete(model: type[Record], values: dict[str, Any]) -> None:
    for group in KINDS[model.KIND].required:
        if not any(map(values.get, group)):
            words = " or ".join(str(getattr(model._meta.get_field(name), "verbose_name", name)) for name in group)
            raise Refusal.at(group[0], f"This {model._meta.verbose_name} has no {words}.", "missing_field")


def with_full_name(facts: dict[str, Any]) -> dict[str, Any]:
    """For matching. It is not stored from here, or a first name alone would replace a known full name."""
    return {"full_name": name, **facts} if (name := _joined(facts)) else facts


def _joined(facts: dict[str, Any]) -> str:
    return f"{facts.get('first_name', '')} {facts.get('last_name', '')}".strip()[:200]


def _completed(author: Author, record: Record, values: dict[str, Any]) -> dict[str, Any]:
    if isinstance(record, Company) and record.lead_score_is_manual and not author.member:
        return {name: value for name, value in values.items() if name not in ("lead_score", "lead_reason")}
    if isinstance(record, Person) and values.get("full_name", "") in ("", record.full_name):
        # A full name that is only its parts follows them.
        new = _joined({**vars(record), **values})
        if new and values.get("full_name", record.full_name) in ("", _joined(vars(record))):
            return {**values, "full_name": new}
    if isinstance(record, Activity) and record._state.adding and "status" not in values:
        is_ahead = values.get("type") == "task" or values.get("due_date")
        return {**values, "status": "pending" if is_ahead else "completed"}
    return values


def _require_related(values: dict[str, Any]) -> None:
    for name, rows, column, what in (
        ("company_id", Company.objects, "id", "company"),
        ("person_id", Person.objects, "id", "person"),
        ("assigned_to", Member.objects, "user_id", "member"),
    ):
        if values.get(name) and not rows.filter(**{column: values[name]}).exists():
            issue = Issue("invalid_value", name, f"There is no such {what}.")
            raise Refusal(Reason.NOT_FOUND, issue.message, [issue])


def announce(author: Author, record: Record, changed: list[str] | None) -> None:
    data = data_of(record).model_dump(mode="json")
    if changed is None:
        author.announce(f"crm.{record.KIND}.created", data)
    else:
        author.announce(f"crm.{record.KIND}.updated", {**data, "changed": changed})


@transaction.atomic
def delete(author: Author, model: type[Record], record_id: Any, *, with_people: bool = False) -> None:
    """A company's people stay unless asked for, and then have no company."""
    record = find(model.objects.select_for_update(no_key=True), record_id)
    _audit(author, "deleted", record)
    author.announce(f"crm.{record.KIND}.deleted", {"id": str(record.id)})
    if not isinstance(record, Party):
        record.delete()
        return
    record.deleted_at = timezone.now()
    record.save(update_fields=["deleted_at", "updated_at"])
    if isinstance(record, Company):
        people = Person.objects.filter(company=record)
        people.update(**{"deleted_at": record.deleted_at} if with_people else {"company": None})


def _audit(author: Author, verb: str, record: Record) -> None:
    """The audit log cannot be erased, so it names no person, and no text that may be about one."""
    if author.member:
        target = record if isinstance(record, Company | RecordList) else type(record)(id=record.id)
        audit(author.member, f"{record.KIND}.{verb}", target)
