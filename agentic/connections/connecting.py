"""A connection's life: connected, in need of reconnecting, revoked, and at last removed."""

from dataclasses import replace
from typing import Any
from uuid import UUID
from zoneinfo import available_timezones

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization
from agentic.accounts.encryption import encrypt
from agentic.accounts.models import Member, Role
from agentic.accounts.notices import admin_addresses, notify
from agentic.accounts.tenancy import find
from agentic.connections.lookup import visible_to
from agentic.connections.models import Connection, Reservation, Status
from agentic.connections.pacing import wake_deferred
from agentic.connections.providers import PROVIDERS, Provider, SecretField, offered
from agentic.contracts.redaction import note_secrets, redact_fault
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import clean, encode, require_storable


def may_connect(actor: Member, provider_name: str) -> Provider:
    provider = offered(provider_name)
    actor.require(Role.MEMBER if provider.personal else Role.ADMIN, f"connect {provider.title}")
    return provider


def locked(actor: Member, connection_id: UUID) -> Connection:
    return find(visible_to(actor).select_for_update(no_key=True), connection_id)


def check_time_zone(name: str) -> str:
    if name not in available_timezones():
        raise Refusal.at("time_zone", "Give a time zone such as Europe/London.")
    return name


def connect(actor: Member, provider_name: str, values: dict[str, Any], time_zone: str = "") -> Connection:
    """Connect an account, or give a live connection to it new credentials. Call it outside any transaction."""
    provider = may_connect(actor, provider_name)
    require_storable(values, "values")
    time_zone = time_zone and check_time_zone(time_zone)
    secrets = {name: values.get(name) for name, field in provider.fields.items() if isinstance(field, SecretField)}
    note_secrets(*secrets.values())
    try:
        account = provider.verify(values)
    except Refusal as refusal:
        issues = [replace(issue, message=redact_fault(issue.message)) for issue in refusal.issues]
        raise Refusal(refusal.reason, redact_fault(refusal.message), issues) from None
    details = {name: values.get(name) for name in provider.fields if name not in secrets}
    name = clean(account.display_name) or provider.title
    kind = f"{provider.kind}:{account.slot}" if account.slot else provider.kind
    identity = {"kind": kind, "owner_id": actor.user_id if provider.personal else None}

    with transaction.atomic():
        lock_organization()
        live = Connection.objects.select_for_update(no_key=True).filter(**identity, revoked_at=None).first()
        # What runs have begun belongs to a person's account, so another account cannot take its place unnoticed.
        if live and provider.personal and (live.provider, live.display_name) != (provider.name, name):
            raise Refusal(Reason.WRONG_STATE, f"You have connected {live} already. Revoke that connection first.")
        connection = live or Connection(organization_id=actor.organization_id, **identity)
        connection.provider, connection.display_name, connection.external_id = provider.name, name, account.external_id
        connection.status, connection.fault = Status.CONNECTED, ""
        connection.details = clean({**details, **account.details})
        connection.encrypted_secrets = encrypt(encode(secrets).decode())
        connection.time_zone = time_zone or connection.time_zone
        connection.save()
        if not live:
            _keep_pace(connection)
        audit(actor, "connection.reconnected" if live else "connection.connected", connection, provider=provider.name)
        wake_deferred(connection)
        provider.on_connect(connection)
    return connection


def _keep_pace(connection: Connection) -> None:
    """Revoking an account and connecting it again sheds neither an admin's limits nor what it has used of them."""
    same = Connection.objects.filter(kind=connection.kind, display_name=connection.display_name)
    if earlier := same.filter(revoked_at__isnull=False).order_by("revoked_at").last():
        for name in ("send_window_start", "send_window_end", "budget_overrides", "held_until", "hold_reason"):
            setattr(connection, name, getattr(earlier, name))
        connection.save()
        Reservation.objects.filter(connection=earlier).update(connection=connection)


def mark_needs_reauth(connection: Connection, fault: str) -> None:
    """The provider has refused the credentials that `connection` was read with. Its owner is told, once."""
    as_read = Connection.objects.filter(pk=connection.id, encrypted_secrets=connection.encrypted_secrets)
    fault = redact_fault(fault)
    change = {"status": Status.NEEDS_REAUTH, "fault": fault, "updated_at": timezone.now()}
    if as_read.filter(status=Status.CONNECTED).update(**change):
        addresses = [connection.owner.email] if connection.owner else admin_addresses()
        page = f"{settings.PUBLIC_URL}/admin/connections/{connection.id}/"
        body = f"{fault}\n\nNothing goes through this connection until you reconnect it:\n{page}"
        transaction.on_commit(lambda: notify(addresses, f"Reconnect {connection}", body))


@transaction.atomic
def revoke(actor: Member, connection_id: UUID) -> Connection:
    connection = locked(actor, connection_id)
    if not connection.revoked_at:
        end(connection)
        audit(actor, "connection.revoked", connection)
    return connection


@transaction.atomic
def end(connection: Connection) -> None:
    """Revoke it in nobody's name. Its secrets are destroyed."""
    connection.status, connection.revoked_at, connection.encrypted_secrets = Status.REVOKED, timezone.now(), ""
    connection.save(update_fields=["status", "revoked_at", "encrypted_secrets", "updated_at"])
    wake_deferred(connection)
    if provider := PROVIDERS.get(connection.provider):
        provider.on_revoke(connection)


@transaction.atomic
def remove(actor: Member, connection_id: UUID) -> None:
    connection = locked(actor, connection_id)
    if not connection.revoked_at:
        raise Refusal(Reason.WRONG_STATE, "Revoke the connection first.")
    connection.removed = True
    connection.save()
    audit(actor, "connection.removed", connection)
