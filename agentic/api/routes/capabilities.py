from typing import Any, Literal, Self
from uuid import UUID

from ninja import Header, Query

from agentic.api.edge import ApiRequest
from agentic.api.routers import api_router
from agentic.api.run_reading import StartedRun, started_run
from agentic.api.shapes import Input, Items, Shape
from agentic.definitions.capabilities import Binding, Unavailable, binding, bindings
from agentic.lifecycle import run_manager

router = api_router("capabilities")


class CapabilityQuery(Input):
    available_only: bool = False


class CapabilityStart(Input):
    input: dict[str, Any] = {}


class CapabilityRow(Shape):
    capability_id: str
    name: str
    description: str
    availability: Literal["available", "unavailable"]
    reason: Unavailable | None
    executor_type: Literal["workflow"] = "workflow"
    definition_id: UUID
    contract_version: int
    required_scopes: list[str]
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]

    @classmethod
    def of(cls, bound: Binding) -> Self:
        capability = bound.capability
        return cls(
            capability_id=capability.id,
            name=capability.template.name,
            description=capability.template.summary,
            availability="unavailable" if bound.reason else "available",
            reason=bound.reason,
            definition_id=bound.definition_id,
            contract_version=capability.contract_version,
            required_scopes=bound.required_scopes,
            **capability.schemas,
        )


@router.get("/capabilities", response=Items[CapabilityRow])
def list_capabilities(request: ApiRequest, query: Query[CapabilityQuery]) -> Any:
    """Each with whether the caller may start it."""
    found = [bound for bound in bindings(request.actor) if not (query.available_only and bound.reason)]
    return {"items": [CapabilityRow.of(bound) for bound in found]}


@router.get("/capabilities/{capability_id}", response=CapabilityRow)
def get_capability(request: ApiRequest, capability_id: str) -> CapabilityRow:
    return CapabilityRow.of(binding(request.actor, capability_id))


@router.post("/capabilities/{capability_id}/runs", response=StartedRun)
def start_capability(
    request: ApiRequest, capability_id: str, body: CapabilityStart, key: str = Header("", alias="Idempotency-Key")
) -> StartedRun:
    """The key is required. The same key with the same request gives the first run again."""
    return started_run(request.actor, run_manager.start_capability(request.actor, capability_id, body.input, key))
