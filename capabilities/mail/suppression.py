"""The addresses to which an organization sends nothing."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from agentic.accounts.audit import audit
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import current_tenant, find
from agentic.contracts.limits import NOTE_LENGTH
from agentic.contracts.refusals import Issue, Refusal, refuse_issues
from agentic.contracts.values import require_storable
from capabilities.mail.addresses import digest, normalize
from capabilities.mail.hooks import tell_news
from capabilities.mail.models import Suppression

MOST_AT_ONCE = 1000


def suppressions_of(addresses: Iterable[str]) -> dict[str, Suppression]:
    """For those of these normalized addresses that are on the list."""
    by_digest = {digest(address): address for address in addresses}
    return {by_digest[row.digest]: row for row in Suppression.objects.filter(digest__in=by_digest)}


def suppression_of(address: str) -> Suppression | None:
    return suppressions_of([address]).get(address)


@transaction.atomic
def suppress(address: str, reason: str, note: str = "", thread_id: str | None = None) -> Suppression:
    row, is_news = store(digest(address), address, reason, note)
    if is_news:
        tell_news(address, thread_id)
    return row


def store(address_digest: str, address: str | None, reason: str, note: str) -> tuple[Suppression, bool]:
    """The first reason stands, except that a person's own wish replaces any other."""
    why = {"reason": reason, "note": note[:NOTE_LENGTH]}
    row, is_new = Suppression.objects.get_or_create(
        organization_id=current_tenant(), digest=address_digest, defaults={"address": address, **why}
    )
    if not (reason == Suppression.Reason.OPTED_OUT != row.reason):
        return row, is_new
    Suppression.objects.filter(pk=row.pk).update(**why)
    row.refresh_from_db()
    return row, True


@transaction.atomic
def suppress_by_hand(actor: Member, addresses: list[str], note: str = "") -> list[Suppression]:
    actor.require(Role.MEMBER, "add to the suppression list")
    require_storable(note, "note")
    issues, plain = [], []
    if not 0 < len(addresses) <= MOST_AT_ONCE:
        raise Refusal.at("addresses", f"Give 1 to {MOST_AT_ONCE:,} addresses at a time.")
    if len(note) > NOTE_LENGTH:
        issues.append(Issue("invalid_value", "note", f"A note holds at most {NOTE_LENGTH:,} characters."))
    for text in addresses:
        try:
            plain.append(normalize(text))
        except ValueError:
            issues.append(Issue("invalid_value", "addresses", f"“{text[:100]}” is not an email address."))
    refuse_issues(issues)
    rows = [suppress(address, Suppression.Reason.MANUAL, note) for address in sorted(set(plain))]
    for row in rows:
        _audit(actor, "suppression.added", row)
    return rows


@transaction.atomic
def lift(actor: Member, suppression_id: UUID) -> None:
    actor.require(Role.ADMIN, "take an address off the suppression list")
    row = find(Suppression.objects, suppression_id)
    _audit(actor, "suppression.lifted", row)
    row.delete()


def _audit(actor: Member, action: str, row: Suppression) -> None:
    """Without the address, since nothing can be erased from the audit log."""
    audit(actor, action, Suppression(id=row.id, address=f"Address {row.digest[:8]}"), reason=row.reason)
