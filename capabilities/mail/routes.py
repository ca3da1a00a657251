from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import Query
from pydantic import Field

from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Items, Shape
from agentic.contracts.identities import normal_email
from capabilities.mail import nylas_webhook, suppression, unsubscribing
from capabilities.mail.addresses import digest
from capabilities.mail.models import Suppression

router = api_router("suppressions")
# Not strict: mail providers and Nylas choose what they send.
open_router = api_router("mail deliveries", strict=False, auth=None)


class SuppressedAddress(Shape):
    id: UUID
    address: str | None = Field(description="Null once its owner has been erased. It is still enforced.")
    reason: Suppression.Reason
    note: str
    created_at: datetime


class SuppressionQuery(PageQuery):
    address: str | None = None
    reason: Suppression.Reason | None = None


class NewSuppressions(Input):
    addresses: list[str]
    note: str = ""


@router.get("/suppressions", response=Page[SuppressedAddress])
def list_suppressions(request: ApiRequest, query: Query[SuppressionQuery]) -> Any:
    rows = matching(Suppression.objects.all(), query, "reason")
    if query.address is not None:
        rows = rows.filter(digest=digest(normal_email(query.address)))
    return page(request, query, rows, "-created_at")


@router.post("/suppressions", response=Items[SuppressedAddress])
def add_suppressions(request: ApiRequest, body: NewSuppressions) -> Any:
    """All of them or none. One that is on the list already keeps its reason."""
    return {"items": suppression.suppress_by_hand(request.actor, body.addresses, body.note)}


@router.delete("/suppressions/{suppression_id}", response={204: None})
def lift_suppression(request: ApiRequest, suppression_id: UUID) -> None:
    suppression.lift(request.actor, suppression_id)


@open_router.get("/unsubscribe/{token}")
def offer_to_unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """A page with a button. It changes nothing, since mail scanners follow links."""
    return render(
        request, "mail/unsubscribe.html", {"organization": unsubscribing.message_with_link(token).organization}
    )


@open_router.post("/unsubscribe/{token}")
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """One-click unsubscribe, as in RFC 8058."""
    message = unsubscribing.message_with_link(token)
    unsubscribing.unsubscribe(message)
    return render(request, "mail/unsubscribe.html", {"organization": message.organization, "done": True})


@open_router.get("/nylas/webhook")
def answer_challenge(request: HttpRequest, challenge: str) -> HttpResponse:
    """Nylas asks for this before it delivers."""
    return HttpResponse(challenge, content_type="text/plain")


@open_router.post("/nylas/webhook")
def hear_from_nylas(request: HttpRequest) -> HttpResponse:
    """Needs the header `X-Nylas-Signature`."""
    nylas_webhook.receive(request.body, request.headers.get("X-Nylas-Signature", ""))
    return HttpResponse()
