from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone
from ninja import Query
from pydantic import Field, StrictBool

from agentic.accounts.models import Token
from agentic.accounts.tenancy import find
from agentic.accounts.tokens import create_api_token, revoke_token
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Moment, Shape
from agentic.contracts.refusals import Reason, Refusal

router = api_router("tokens")


class NewToken(Input):
    name: str
    can_decide: StrictBool = Field(False, description="Whether it may approve and reject.")
    expires_at: Moment | None = None


class ApiToken(Shape):
    id: UUID
    name: str
    can_decide: bool
    created_at: datetime
    expires_at: datetime | None


class IssuedToken(ApiToken):
    token: str = Field(description="The secret. It cannot be read again.")


@router.get("/tokens", response=Page[ApiToken])
def list_tokens(request: ApiRequest, query: Query[PageQuery]) -> Any:
    """Your own API tokens, but for those that are revoked."""
    own = Token.objects.filter(member=request.actor, kind=Token.Kind.API, revoked_at=None)
    return page(request, query, own, "-created_at")


@router.post("/tokens", response={201: IssuedToken})
def create_token(request: ApiRequest, body: NewToken) -> Any:
    """A token that acts as you. An API token cannot make one that may do more, or lives longer, than itself."""
    if body.expires_at and body.expires_at <= timezone.now():
        raise Refusal(Reason.INVALID_INPUT, "expires_at must be in the future.")
    maker = request.token if request.token.kind == Token.Kind.API else None
    token, secret = create_api_token(request.actor, **body.model_dump(), made_by=maker)
    return {**vars(token), "token": secret}


@router.delete("/tokens/{token_id}", response={204: None})
def delete_token(request: ApiRequest, token_id: UUID) -> None:
    """Revoke one of your own, or as an admin anyone's, with all that it made."""
    revoke_token(request.actor, find(Token.objects.filter(kind=Token.Kind.API), token_id).id)
