from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query
from pydantic import Field, model_validator

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.routers import api_router
from agentic.api.shapes import Edit, Editable, Input, Shape
from agentic.triggers import authoring
from agentic.triggers.models import Firing, InputBuilder, Kind, Outcome, Trigger

router = api_router("triggers")


class TriggerQuery(PageQuery):
    enabled: bool | None = None


class NewTrigger(Input):
    name: str
    kind: Kind
    event_type: str | None = Field(None, description="Null for a schedule.")
    conditions: dict[str, Any] | None = None
    cron: str | None = Field(None, description="Five fields. Null for an event trigger.")
    timezone: str = "UTC"
    target_definition_id: UUID
    input_builder: InputBuilder = InputBuilder.STATIC
    input_config: dict[str, Any] = {}
    scopes: list[str] | None = Field(None, description="Null stands for the tools that the target has today.")


class TriggerEdit(Edit, NewTrigger):
    """A field that is left out keeps its value. `kind` cannot change."""

    name: str = ""
    kind: Kind = Kind.EVENT
    target_definition_id: UUID = UUID(int=0)


class TriggerRow(Editable, NewTrigger):
    id: UUID
    scopes: list[str]
    authored_by: UUID = Field(validation_alias="authored_by_id")
    enabled: bool
    next_fire_at: datetime | None
    last_outcome: Outcome | None
    last_outcome_at: datetime | None
    last_run_id: UUID | None
    created_at: datetime

    @model_validator(mode="after")
    def _only_what_its_kind_has(self) -> "TriggerRow":
        if self.kind == Kind.SCHEDULE:
            self.event_type = None
        else:
            self.cron = None
        return self


class FiringRow(Shape):
    id: UUID
    event_id: UUID
    outcome: Outcome
    message: str
    run_id: UUID | None
    created_at: datetime


def _readable(request: ApiRequest) -> QuerySet[Trigger]:
    request.actor.require(Role.ADMIN, "read triggers")
    return Trigger.objects.all()


@router.get("/triggers", response=Page[TriggerRow])
def list_triggers(request: ApiRequest, query: Query[TriggerQuery]) -> Any:
    """Newest first, with those that are disabled."""
    return page(request, query, matching(_readable(request), query, "enabled"), "-created_at")


@router.post("/triggers", response={201: TriggerRow})
def create_trigger(request: ApiRequest, body: NewTrigger) -> Trigger:
    """It is saved disabled."""
    return authoring.create_trigger(request.actor, **body.model_dump(exclude_unset=True))


@router.get("/triggers/{trigger_id}", response=TriggerRow)
def get_trigger(request: ApiRequest, trigger_id: UUID) -> Trigger:
    return find(_readable(request), trigger_id)


@router.patch("/triggers/{trigger_id}", response=TriggerRow)
def patch_trigger(request: ApiRequest, trigger_id: UUID, body: TriggerEdit) -> Trigger:
    """Changing its target, input or scopes makes you its author."""
    return authoring.update_trigger(request.actor, trigger_id, **body.model_dump(exclude_unset=True))


@router.delete("/triggers/{trigger_id}", response={204: None})
def delete_trigger(request: ApiRequest, trigger_id: UUID) -> None:
    authoring.delete_trigger(request.actor, trigger_id)


@router.post("/triggers/{trigger_id}/enable", response=TriggerRow)
def enable_trigger(request: ApiRequest, trigger_id: UUID) -> Trigger:
    return authoring.enable_trigger(request.actor, trigger_id)


@router.post("/triggers/{trigger_id}/disable", response=TriggerRow)
def disable_trigger(request: ApiRequest, trigger_id: UUID) -> Trigger:
    return authoring.disable_trigger(request.actor, trigger_id)


@router.post("/triggers/{trigger_id}/reassign", response=TriggerRow)
def reassign_trigger(request: ApiRequest, trigger_id: UUID) -> Trigger:
    """Become its author, so that its runs act for you."""
    return authoring.reassign_trigger(request.actor, trigger_id)


@router.get("/triggers/{trigger_id}/firings", response=Page[FiringRow])
def list_firings(request: ApiRequest, trigger_id: UUID, query: Query[PageQuery]) -> Any:
    """Newest first, with those that started no run."""
    return page(request, query, Firing.objects.filter(trigger=find(_readable(request), trigger_id)), "-created_at")
