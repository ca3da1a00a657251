"""Admins' changes to what their organization pays for a model."""

from decimal import Decimal
from uuid import UUID

from django.db import transaction

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization, save_valid
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.observability.models import ModelPrice


@transaction.atomic
def set_price(
    actor: Member,
    model: str,
    input_price: Decimal,
    output_price: Decimal,
    cached_price: Decimal | None = None,
) -> ModelPrice:
    actor.require(Role.ADMIN, "set prices")
    lock_organization()
    price = ModelPrice.objects.filter(model=model).first() or ModelPrice(organization_id=actor.organization_id)
    price.model = model
    price.input_price, price.output_price, price.cached_price = input_price, output_price, cached_price
    save_valid(price)
    audit(actor, "price.set", price, input=input_price, output=output_price, cached=cached_price)
    return price


@transaction.atomic
def delete_price(actor: Member, price_id: UUID) -> None:
    actor.require(Role.ADMIN, "set prices")
    price = find(ModelPrice.objects, price_id)
    audit(actor, "price.deleted", price)
    price.delete()
