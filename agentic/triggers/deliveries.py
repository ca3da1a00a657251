"""What arrives at a webhook's address. It is checked before its body is read."""

import hmac
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from standardwebhooks.webhooks import Webhook as Verifier
from standardwebhooks.webhooks import WebhookVerificationError

from agentic.accounts.encryption import decrypt
from agentic.accounts.tenancy import all_tenants, find, tenant
from agentic.accounts.tokens import digest
from agentic.contracts.keys import require_key
from agentic.contracts.limits import DELIVERIES_PER_MINUTE
from agentic.contracts.redaction import note_secrets, redact
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import clean
from agentic.events.models import PlatformEvent, Webhook
from agentic.events.types import PLATFORM_TYPES
from agentic.triggers.router import publish
from agentic.triggers.webhooks import deliveries_to

ReadBody = Callable[[], Any]


def receive_signed(
    webhook_id: UUID, headers: Mapping[str, str], body: bytes, read: ReadBody
) -> tuple[PlatformEvent, bool]:
    """The signature covers the delivery id and a timestamp, which may be five minutes off at most."""
    webhook = _open_webhook(webhook_id, Webhook.Kind.SIGNED)
    fault = None
    for stored in _live_secrets(webhook):
        try:
            Verifier(secret := decrypt(stored)).verify(body, dict(headers), json_parse=False)
        except WebhookVerificationError as error:
            fault = error
        else:
            return _store(webhook, secret, read(), headers["webhook-id"], "webhook-id")
    raise Refusal(Reason.UNAUTHENTICATED, f"The delivery's signature was not accepted: {fault}.")


def receive_form(
    webhook_id: UUID, token: str, idempotency_key: str | None, read: ReadBody
) -> tuple[PlatformEvent, bool]:
    """With no key from the sender, each delivery is a new event: two people may well send the same answers."""
    webhook = _open_webhook(webhook_id, Webhook.Kind.FORM)
    if not any(hmac.compare_digest(stored, digest(token)) for stored in _live_secrets(webhook)):
        raise Refusal(Reason.NOT_FOUND, "There is no such webhook.")
    return _store(webhook, token, read(), idempotency_key, "Idempotency-Key")


def _open_webhook(webhook_id: UUID, kind: str) -> Webhook:
    with all_tenants():
        return find(Webhook.objects.filter(kind=kind, enabled=True), webhook_id)


def _live_secrets(webhook: Webhook) -> list[str]:
    overlaps = webhook.previous_secret_expires_at and webhook.previous_secret_expires_at > timezone.now()
    return [webhook.secret, webhook.previous_secret] if overlaps else [webhook.secret]


def _store(
    webhook: Webhook, secret: str, payload: Any, delivery_id: str | None, header: str
) -> tuple[PlatformEvent, bool]:
    if delivery_id is not None:
        require_key(delivery_id, header)
    # A sender cannot mend its payload as an API caller can, so it is cleaned and not refused.
    data = clean(payload if isinstance(payload, dict) else {"items": payload})
    with tenant(webhook.organization_id):
        _keep_pace(webhook)
        note_secrets(secret)  # Some senders repeat their own settings in each delivery.
        data = redact(data, by_name=False)
        if declared := PLATFORM_TYPES.get(webhook.event_type):
            data = declared.on_delivery(data)
        return publish(
            webhook.organization_id, webhook.event_type, data, producer=webhook.producer, delivery_id=delivery_id or ""
        )


def _keep_pace(webhook: Webhook) -> None:
    """Only stored deliveries count, so someone without the secret cannot shut the sender out."""
    recent = deliveries_to(webhook).filter(created_at__gt=timezone.now() - timedelta(minutes=1))
    if recent[DELIVERIES_PER_MINUTE - 1 :].exists():
        message = f"A webhook takes at most {DELIVERIES_PER_MINUTE:,} deliveries a minute. Send this again later."
        raise Refusal(Reason.THROTTLED, message)
