"""Admins' changes to webhooks. A secret is shown once, when it is made."""

import base64
import secrets
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import save_valid
from agentic.accounts.encryption import encrypt
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.accounts.tokens import digest
from agentic.contracts.refusals import Refusal
from agentic.events.models import PlatformEvent, Webhook
from agentic.events.types import PLATFORM_TYPES, WEBHOOK_PREFIX, check_event_type

# Time for the sender to be given the new secret, without losing deliveries meanwhile.
ROTATION_OVERLAP = timedelta(hours=24)


@dataclass(frozen=True)
class Credentials:
    """A signed webhook has a plain `url` and a `secret`. A form's secret is in its `url`."""

    webhook: Webhook
    url: str
    secret: str | None


def public_url(webhook: Webhook) -> str:
    return f"{settings.PUBLIC_URL}/api/v1/agentic/hooks/{webhook.id}"


def deliveries_to(webhook: Webhook) -> QuerySet[PlatformEvent]:
    return PlatformEvent.objects.filter(type=webhook.event_type, producer=webhook.producer)


def last_delivery(webhook: Webhook) -> PlatformEvent | None:
    return deliveries_to(webhook).order_by("-created_at", "-id").first()


@transaction.atomic
def create_webhook(actor: Member, name: str, kind: str, event_type: str, secret: str | None = None) -> Credentials:
    """`secret` is for a sender that chooses the signing secret itself."""
    actor.require(Role.ADMIN, "change webhooks")
    allowed = [key for key, known in PLATFORM_TYPES.items() if known.by_signed_webhook and kind == Webhook.Kind.SIGNED]
    try:
        if not (check_event_type(event_type).startswith(WEBHOOK_PREFIX) or event_type in allowed):
            raise ValueError(f"Choose {' or '.join([f'a type that starts with `{WEBHOOK_PREFIX}`', *allowed])}.")
    except ValueError as error:
        raise Refusal.at("event_type", str(error)) from None
    webhook = Webhook(organization_id=actor.organization_id, name=name.strip(), kind=kind, event_type=event_type)
    return _with_new_secret(actor, webhook, secret, "webhook.created")


@transaction.atomic
def rotate_webhook(
    actor: Member, webhook_id: UUID, *, keep_previous: bool = False, secret: str | None = None
) -> Credentials:
    """The old secret stops working at once, or after a day with `keep_previous`."""
    webhook = _locked(actor, webhook_id)
    webhook.previous_secret = webhook.secret if keep_previous else ""
    webhook.previous_secret_expires_at = timezone.now() + ROTATION_OVERLAP if keep_previous else None
    return _with_new_secret(actor, webhook, secret, "webhook.rotated")


@transaction.atomic
def switch_webhook(actor: Member, webhook_id: UUID, *, enabled: bool) -> Webhook:
    webhook = _locked(actor, webhook_id)
    webhook.enabled = enabled
    webhook.save()
    audit(actor, "webhook.enabled" if enabled else "webhook.disabled", webhook)
    return webhook


@transaction.atomic
def delete_webhook(actor: Member, webhook_id: UUID) -> None:
    webhook = _locked(actor, webhook_id)
    audit(actor, "webhook.deleted", webhook)
    webhook.delete()


def _locked(actor: Member, webhook_id: UUID) -> Webhook:
    actor.require(Role.ADMIN, "change webhooks")
    return find(Webhook.objects.select_for_update(), webhook_id)


def _with_new_secret(actor: Member, webhook: Webhook, chosen: str | None, audited_as: str) -> Credentials:
    if chosen and not (webhook.kind == Webhook.Kind.SIGNED and _is_signing_secret(chosen)):
        message = "Only a signed webhook takes a secret: whsec_, and then 24 to 64 bytes in base64."
        raise Refusal.at("secret", message)
    if webhook.kind == Webhook.Kind.FORM:
        token = secrets.token_urlsafe(32)
        webhook.secret, credentials = digest(token), Credentials(webhook, f"{public_url(webhook)}/{token}", None)
    else:
        secret = chosen or f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        webhook.secret, credentials = encrypt(secret), Credentials(webhook, public_url(webhook), secret)
    save_valid(webhook)
    audit(actor, audited_as, webhook)
    return credentials


def _is_signing_secret(text: str) -> bool:
    try:
        return text.startswith("whsec_") and 24 <= len(base64.b64decode(text.removeprefix("whsec_") + "==")) <= 64
    except ValueError:
        return False
