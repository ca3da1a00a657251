from datetime import datetime, time
from typing import Annotated, Any, Literal
from uuid import UUID

from ninja import Query
from pydantic import Field, StrictInt, WithJsonSchema

from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Items, Shape
from agentic.connections import connecting, linking, tuning
from agentic.connections.budgets import budget_lines, half_rate_until
from agentic.connections.lookup import listed_for, visible_to
from agentic.connections.models import Status
from agentic.connections.providers import PROVIDERS

router = api_router("connections")

# JSON Schema's own format for a time would demand a zone.
LocalTime = Annotated[time, WithJsonSchema({"type": "string", "pattern": r"^\d\d:\d\d"})]


class ProviderConnection(Shape):
    id: UUID
    provider: str
    display_name: str
    status: Status
    fault: str = Field(description="What is wrong with it, if anything.")
    owner_user_id: UUID | None = Field(validation_alias="owner_id", description="Null for the organization's.")
    held_until: datetime | None
    hold_reason: str | None
    time_zone: str
    send_window_start: LocalTime | None = Field(description="Null for the default, 07:00 to 20:00.")
    send_window_end: LocalTime | None
    created_at: datetime
    updated_at: datetime
    revoked_at: datetime | None


class ConnectionQuery(Input):
    provider: str | None = None


class Offer(Shape):
    provider: str = Field(validation_alias="name")
    title: str
    available: bool


class NewLink(Input):
    provider: str


class Link(Shape):
    url: str = Field(description="Open it in a browser.")


class SendWindow(Input):
    send_window_start: LocalTime | None
    send_window_end: LocalTime | None


class BudgetLine(Shape):
    budget_class: str
    time_window: str
    platform_default: int
    override: int | None
    cap: int
    used: int


class ActionBudgets(Shape):
    connection_id: UUID
    provider: str
    status: str
    display_name: str
    half_rate_until: datetime | None
    budgets: list[BudgetLine]


class NewBudget(Input):
    connection_id: UUID
    budget_class: str
    time_window: Literal["day", "week"]
    max_count: StrictInt | None = Field(description="At most the platform's default. Null restores that.")


@router.get("/connections", response=Items[ProviderConnection])
def list_connections(request: ApiRequest, query: Query[ConnectionQuery]) -> Any:
    """Your own, or for an admin all."""
    return {"items": listed_for(request.actor, **query.model_dump(exclude_none=True))}


@router.get("/connections/providers", response=Items[Offer])
def list_providers(request: ApiRequest) -> Any:
    return {"items": [PROVIDERS[name] for name in sorted(PROVIDERS)]}


@router.post("/connections/link", response=Link)
def link(request: ApiRequest, body: NewLink) -> Any:
    return {"url": linking.link_url(request.actor, body.provider)}


@router.get("/connections/{connection_id}", response=ProviderConnection)
def get_connection(request: ApiRequest, connection_id: UUID) -> Any:
    return find(visible_to(request.actor), connection_id)


@router.patch("/connections/{connection_id}", response=ProviderConnection)
def set_window(request: ApiRequest, connection_id: UUID, body: SendWindow) -> Any:
    """Two nulls restore the default."""
    return tuning.set_window(request.actor, connection_id, body.send_window_start, body.send_window_end)


@router.post("/connections/{connection_id}/reconnect", response=Link)
def reconnect(request: ApiRequest, connection_id: UUID) -> Any:
    return {"url": linking.reconnect_url(request.actor, connection_id)}


@router.post("/connections/{connection_id}/revoke", response=ProviderConnection)
def revoke(request: ApiRequest, connection_id: UUID) -> Any:
    return connecting.revoke(request.actor, connection_id)


@router.get("/limits/action-budgets", response=Items[ActionBudgets])
def list_action_budgets(request: ApiRequest) -> Any:
    """Of each connection that you can see, that sends, and that is not revoked."""
    rows = listed_for(request.actor, revoked_at=None)
    lines = budget_lines(rows)
    return {
        "items": [
            {**vars(row), "connection_id": row.id, "half_rate_until": half_rate_until(row), "budgets": lines[row.id]}
            for row in rows
            if lines[row.id]
        ]
    }


@router.put("/limits/action-budgets", response=BudgetLine)
def put_action_budget(request: ApiRequest, body: NewBudget) -> Any:
    return tuning.set_budget(request.actor, body.connection_id, body.budget_class, body.time_window, body.max_count)
