from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query
from pydantic import Field, StrictBool

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.event_reading import EventDetail
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Shape
from agentic.events.models import Webhook
from agentic.triggers import webhooks

router = api_router("webhooks")


class ChosenSecret(Input):
    secret: str | None = Field(None, description="For a sender that chooses the signing secret itself: `whsec_…`.")


class NewWebhook(ChosenSecret):
    name: str
    kind: Webhook.Kind
    event_type: str


class Rotation(ChosenSecret):
    keep_previous: StrictBool = Field(False, description="Whether the old secret works for another day.")


_AT_ONCE = Rotation()


class WebhookRow(Shape):
    id: UUID
    name: str
    kind: Webhook.Kind
    event_type: str
    enabled: bool
    previous_secret_expires_at: datetime | None
    created_at: datetime
    updated_at: datetime


class WebhookDetail(WebhookRow):
    url: str | None = Field(description="Null for a form, whose URL is its secret.")
    last_delivery: EventDetail | None


class IssuedWebhook(WebhookRow):
    url: str = Field(description="A form's URL holds its secret, and cannot be read again.")
    secret: str | None = Field(description="The signing secret, which cannot be read again. Null for a form.")


def _readable(request: ApiRequest) -> QuerySet[Webhook]:
    request.actor.require(Role.ADMIN, "read webhooks")
    return Webhook.objects.all()


def _issued(credentials: webhooks.Credentials) -> dict[str, Any]:
    return {**vars(credentials.webhook), "url": credentials.url, "secret": credentials.secret}


@router.get("/webhooks", response=Page[WebhookRow])
def list_webhooks(request: ApiRequest, query: Query[PageQuery]) -> Any:
    """Newest first."""
    return page(request, query, _readable(request), "-created_at")


@router.post("/webhooks", response={201: IssuedWebhook})
def create_webhook(request: ApiRequest, body: NewWebhook) -> Any:
    return _issued(webhooks.create_webhook(request.actor, **dict(body)))


@router.get("/webhooks/{webhook_id}", response=WebhookDetail)
def get_webhook(request: ApiRequest, webhook_id: UUID) -> Any:
    """The last delivery shows the fields that a trigger can map."""
    webhook = find(_readable(request), webhook_id)
    url = webhooks.public_url(webhook) if webhook.kind == Webhook.Kind.SIGNED else None
    return {**vars(webhook), "url": url, "last_delivery": webhooks.last_delivery(webhook)}


@router.delete("/webhooks/{webhook_id}", response={204: None})
def delete_webhook(request: ApiRequest, webhook_id: UUID) -> None:
    webhooks.delete_webhook(request.actor, webhook_id)


@router.post("/webhooks/{webhook_id}/rotate", response=IssuedWebhook)
def rotate_webhook(request: ApiRequest, webhook_id: UUID, body: Rotation = _AT_ONCE) -> Any:
    return _issued(webhooks.rotate_webhook(request.actor, webhook_id, **dict(body)))


@router.post("/webhooks/{webhook_id}/enable", response=WebhookRow)
def enable_webhook(request: ApiRequest, webhook_id: UUID) -> Webhook:
    return webhooks.switch_webhook(request.actor, webhook_id, enabled=True)


@router.post("/webhooks/{webhook_id}/disable", response=WebhookRow)
def disable_webhook(request: ApiRequest, webhook_id: UUID) -> Webhook:
    return webhooks.switch_webhook(request.actor, webhook_id, enabled=False)
