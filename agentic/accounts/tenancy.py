"""Tenant scope. It is entered once, at a request or a job; outside it a query on a tenant's table fails."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import models
from django_scopes import ScopedManager, get_scope, scope, scopes_disabled

from agentic.contracts.redaction import tracking_secrets
from agentic.contracts.refusals import Reason, Refusal

Row = TypeVar("Row", bound=models.Model)


@contextmanager
def tenant(organization_id: UUID) -> Iterator[None]:
    with scope(organization=organization_id, memo={}), tracking_secrets(organization_id):
        yield


def current_tenant() -> UUID:
    return get_scope()["organization"]


def tenant_memo() -> dict[str, Any] | None:
    """A place for what is read once in a tenant's scope, which ends with it. None outside any."""
    return get_scope().get("memo")


def all_tenants() -> AbstractContextManager[None]:
    return scopes_disabled()


class TenantModel(models.Model):
    organization = models.ForeignKey("accounts.Organization", models.PROTECT, related_name="+", editable=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(organization="organization_id")

    class Meta:
        abstract = True


def unchecked_key(to: str, **options: Any) -> Any:
    """A reference from a table that is written on every step.

    A checked key would have all of those writes take a share lock on one parent row.
    """
    return models.ForeignKey(to, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+", **options)


class BusyTenantModel(TenantModel):
    organization = unchecked_key("accounts.Organization", editable=False)

    class Meta:
        abstract = True


def find(rows: models.QuerySet[Row] | models.Manager[Row], row_id: UUID | str) -> Row:
    """One row of the current tenant. Another tenant's id reads exactly like an unknown one."""
    try:
        return rows.get(pk=row_id)
    except (ObjectDoesNotExist, ValidationError):
        raise Refusal(Reason.NOT_FOUND, f"There is no such {rows.model._meta.verbose_name}.") from None
