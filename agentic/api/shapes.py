"""What the shapes of all requests and replies are built from. Both frameworks read and write these."""

from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

from django.http import HttpRequest
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    field_serializer,
)

from agentic.accounts.editing import write_token
from agentic.api.wire import read_json, require_storable_fields
from agentic.contracts.redaction import redact
from agentic.contracts.refusals import Issue, Refusal, issues_of, refuse_issues

Item = TypeVar("Item")

Money = Annotated[Decimal, WithJsonSchema({"type": "number"})]
Redacted = Annotated[Any, AfterValidator(redact)]
# PostgreSQL stores times that Python cannot read back.
Moment = Annotated[AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]

MOST_ISSUES = 50


class Input(BaseModel):
    """A body or a query. A view takes these as its arguments `body` and `query`."""

    model_config = ConfigDict(extra="forbid")


class Edit(Input):
    expected_updated_at: str = Field(description="The `updated_at` that you last read, unchanged.")


class Shape(BaseModel):
    """A reply, read from the attributes of a row."""

    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


class Editable(Shape):
    updated_at: datetime = Field(description="Send it back as `expected_updated_at`.")

    @field_serializer("updated_at")
    def _as_write_token(self, _: datetime) -> str:
        return write_token(self)


class Items(Shape, Generic[Item]):
    """A list that is short by nature, and so comes whole."""

    items: list[Item]


class Fault(Shape):
    code: str
    message: str


def invalid(*errors: ValidationError) -> Refusal:
    """Paths name a field as the caller wrote it, without the view's argument in front."""
    issues = [
        replace(issue, path=issue.path.removeprefix("body.").removeprefix("query."))
        for error in errors
        for issue in issues_of(error)
    ]
    return Refusal.of(issues)


def refuse_unread(request: HttpRequest, arguments: dict[str, Any]) -> None:
    """Refuse what a view with these arguments would ignore. A misspelt filter must not read as no filter."""
    require_storable_fields(dict(request.GET.lists()))
    known = type(arguments["query"]).model_fields if "query" in arguments else {}
    unread = [name for name in request.GET if name not in known]
    if "body" not in arguments:
        unread += read_json(request)
    refuse_issues([Issue("unknown_field", name, "This route does not take it.") for name in unread[:MOST_ISSUES]])
