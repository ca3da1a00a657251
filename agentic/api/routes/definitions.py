from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field
from rest_framework.decorators import action

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, matching, page
from agentic.api.rest_api import ViewSet, replies
from agentic.api.shapes import Edit, Editable, Input, Shape
from agentic.contracts.refusals import Issue
from agentic.definitions import authoring, installing, templates
from agentic.definitions.models import Definition, Kind, State
from agentic.definitions.validation import validate_draft

Origin = Literal["platform", "custom"]


class DefinitionQuery(PageQuery):
    kind: Kind | None = None
    origin: Origin | None = None
    state: State | None = None
    include_archived: bool = False


class NewDefinition(Input):
    kind: str
    name: str
    config: dict[str, Any] = {}


class DefinitionEdit(Edit):
    patch: dict[str, Any] = Field({}, description="Each key replaces that of the draft whole. Null removes it.")
    name: str | None = None


class Validation(Shape):
    ok: bool
    issues: Sequence[Issue]
    warnings: Sequence[Issue]


class CapabilityBinding(Shape):
    capability_id: str
    contract_version: int
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]


class DefinitionRow(Editable):
    id: UUID
    organization_id: UUID | None
    kind: str
    name: str
    origin: Origin
    state: State
    has_unpublished_changes: bool
    source_definition_id: UUID | None
    referenced_ids: list[UUID]
    platform_managed: bool = Field(description="An installed template that follows releases, until it is edited.")
    capability_binding: CapabilityBinding | None
    created_at: datetime
    published_at: datetime | None
    archived_at: datetime | None


class DefinitionDetail(DefinitionRow):
    draft_config: dict[str, Any]
    published_config: dict[str, Any] | None
    validation: Validation | None = Field(None, description="Of the draft, on get, patch, validate and publish.")


def _validated(definition: Definition) -> DefinitionDetail:
    detail = DefinitionDetail.model_validate(definition)
    detail.validation = Validation.model_validate(validate_draft(definition))
    return detail


class Definitions(ViewSet):
    lookup_url_kwarg = "definition_id"

    @replies(Page[DefinitionRow])
    def list(self, request: ApiRequest, query: DefinitionQuery) -> Any:
        """Newest first, with the platform's templates. One that is installed shows only under `origin=platform`."""
        rows = matching(Definition.objects.all() | templates.templates(), query, "kind", "state")
        if query.origin:
            rows = rows.filter(organization__isnull=query.origin == "platform")
        else:
            rows = rows.exclude(pk__in=installing.installed_copies().values("source_definition_id"))
        if not query.include_archived:
            rows = rows.filter(archived_at=None)
        return page(request, query, rows, "-created_at")

    @replies(DefinitionDetail, 201)
    def create(self, request: ApiRequest, body: NewDefinition) -> Definition:
        """A draft, which may be incomplete."""
        return authoring.create(request.actor, body.kind, body.name, body.config)

    @replies(DefinitionDetail)
    def retrieve(self, request: ApiRequest, definition_id: UUID) -> DefinitionDetail:
        return _validated(find(Definition.objects, definition_id))

    @replies(None, 204)
    def destroy(self, request: ApiRequest, definition_id: UUID) -> None:
        """Only a draft can be deleted."""
        authoring.delete_draft(request.actor, definition_id)

    @action(detail=True, methods=["patch"])
    @replies(DefinitionDetail)
    def draft(self, request: ApiRequest, definition_id: UUID, body: DefinitionEdit) -> DefinitionDetail:
        """Save the draft, valid or not."""
        return _validated(authoring.save_draft(request.actor, definition_id, **dict(body)))

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def validate(self, request: ApiRequest, definition_id: UUID) -> DefinitionDetail:
        """An invalid draft is also a 200. Read `validation.ok`."""
        request.actor.require(Role.ADMIN, "author definitions")
        return _validated(find(Definition.objects, definition_id))

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def publish(self, request: ApiRequest, definition_id: UUID, body: Edit) -> DefinitionDetail:
        return _validated(authoring.publish(request.actor, definition_id, body.expected_updated_at))

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def disable(self, request: ApiRequest, definition_id: UUID) -> Definition:
        return authoring.disable(request.actor, definition_id)

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def enable(self, request: ApiRequest, definition_id: UUID) -> Definition:
        return authoring.enable(request.actor, definition_id)

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def archive(self, request: ApiRequest, definition_id: UUID) -> Definition:
        return authoring.archive(request.actor, definition_id)

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def unarchive(self, request: ApiRequest, definition_id: UUID) -> Definition:
        return authoring.unarchive(request.actor, definition_id)

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail, 201)
    def fork(self, request: ApiRequest, definition_id: UUID) -> Definition:
        """Copy a platform template, and those that it refers to, as drafts."""
        return templates.fork(request.actor, definition_id)

    @action(detail=True, methods=["post"])
    @replies(DefinitionDetail)
    def restore(self, request: ApiRequest, definition_id: UUID) -> Definition:
        """Drop the edits to an installed template, such as a capability's workflow, and publish the platform's form."""
        return installing.restore(request.actor, definition_id)
