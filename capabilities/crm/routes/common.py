"""What the routes of all five kinds share. Their shapes are those that the `ac` CLI sends and reads."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from ninja import Router
from pydantic import BaseModel, BeforeValidator, Field

from agentic.api.edge import ApiRequest
from agentic.api.offset_paging import OffsetQuery, offset_page
from agentic.api.routers import api_router
from agentic.api.shapes import Input
from agentic.contracts.refusals import Refusal
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.fields import given
from capabilities.crm.kinds import PARTIES
from capabilities.crm.models import Record
from capabilities.crm.models.tallies import tally_of
from capabilities.crm.selecting import select

router: Router = api_router("crm", "api/v1/crm")

# Given in a query as one text with commas.
CommaIds = Annotated[
    list[UUID],
    BeforeValidator(lambda texts: ",".join(map(str, texts)).split(",") if texts else []),
    Field(max_length=200),
]


class Paging(OffsetQuery):
    limit: int = Field(100, ge=1, le=500)


class ByWhom(Input):
    added_by_type: Literal["user", "agent"] | None = None
    added_by_user_id: UUID | None = None


class InOrganization(Input):
    organization_id: UUID | None = Field(None, description="If given, it must be the token's.")


class Stamps(BaseModel):
    created_at: datetime
    updated_at: datetime
    created_by_user_id: UUID | None
    created_by_run_id: UUID | None


def filters_of(query: Input, *others: str) -> dict[str, Any]:
    return query.model_dump(exclude={"limit", "offset", *others})


def newest(kind: str, query: OffsetQuery, **filters: Any) -> dict[str, Any]:
    total = tally_of(PARTIES[kind]) if kind in PARTIES and not given(filters) else None
    return offset_page(query, select(kind, **filters).order_by("-created_at", "-id"), total)


def fields_of(request: ApiRequest, body: BaseModel) -> dict[str, Any]:
    """Only those that the caller gave."""
    fields = body.model_dump(exclude_unset=True)
    if fields.pop("organization_id", None) not in (None, request.actor.organization_id):
        raise Refusal.at("organization_id", "This is not the token's organization.")
    return fields


def create(request: ApiRequest, model: type[Record], fields: dict[str, Any]) -> Any:
    return records.create(Author.of(request.actor, "api"), model, **fields)


def update(request: ApiRequest, model: type[Record], record_id: UUID, fields: dict[str, Any]) -> Any:
    return records.update(Author.of(request.actor), model, record_id, **fields)
