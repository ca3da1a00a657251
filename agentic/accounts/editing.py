"""What every edit of a tenant's row goes through: locks, the write token, and field validation."""

from datetime import UTC
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, models, transaction

from agentic.accounts.models import Organization
from agentic.accounts.tenancy import current_tenant
from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.values import require_storable
from agentic.db.connection import query


def lock_organization() -> None:
    """Have the current tenant's admins take turns, until the transaction ends. Runs never wait on this."""
    Organization.objects.select_for_update(no_key=True).get(pk=current_tenant())


def take_turns_at(work: str) -> None:
    """Have the current tenant's transactions that do this work wait for each other, where no row can be locked."""
    query("SELECT pg_advisory_xact_lock(hashtextextended(%(key)s, 0))", {"key": f"{work} {current_tenant()}"})


def write_token(row: Any) -> str:
    """`updated_at` as clients receive it. It is compared as text, so no client has to parse it."""
    return row.updated_at.astimezone(UTC).isoformat(timespec="microseconds")


def require_fresh(row: Any, expected_updated_at: str) -> None:
    if expected_updated_at != write_token(row):
        raise Refusal(
            Reason.STALE,
            f"This {row._meta.verbose_name} has changed since you read it. Reload it and try again.",
        )


def save_valid(row: models.Model) -> None:
    """Save a row whose fields a caller set, or refuse with what is wrong with them."""
    editable = [field for field in row._meta.concrete_fields if field.editable]
    for field in editable:
        require_storable(getattr(row, field.attname), field.name)
    try:
        row.clean_fields(exclude={f.name for f in row._meta.concrete_fields if f not in editable or f.is_relation})
    except ValidationError as error:
        refuse_issues(
            [
                Issue("invalid_value", "" if name == NON_FIELD_ERRORS else name, message)
                for name, messages in error.message_dict.items()
                for message in messages
            ]
        )
    try:
        with transaction.atomic():
            row.save()
    except IntegrityError as error:
        if "_unique_name" not in str(error):
            raise
        raise Refusal(Reason.DUPLICATE_NAME, f"Another {row._meta.verbose_name} has this name.") from None
