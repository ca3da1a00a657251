from decimal import Decimal

from django.db import transaction

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization, save_valid
from agentic.accounts.models import Member, Role
from agentic.policy.models import Limit

DEFAULT_DAILY_CENTS = Decimal(2000)


def daily_cap_cents() -> Decimal | None:
    return Limit.objects.filter(kind=Limit.Kind.DAILY_COST).values_list("value_cents", flat=True).first()


@transaction.atomic
def set_daily_cap(actor: Member, value_cents: Decimal | None) -> Limit | None:
    """Spending stops once the UTC day's cost reaches the cap, so 0 stops all of it. None lifts the cap."""
    actor.require(Role.ADMIN, "change limits")
    lock_organization()
    kind = Limit.Kind.DAILY_COST
    limit = Limit.objects.filter(kind=kind).first() or Limit(organization_id=actor.organization_id, kind=kind)
    audit(actor, "limit.set", limit, value_cents=value_cents)
    if value_cents is None:
        Limit.objects.filter(kind=kind).delete()
        return None
    limit.value_cents = value_cents
    save_valid(limit)
    return limit
