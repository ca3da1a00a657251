"""The one table from a refusal to its HTTP status, and the one body of an error."""

from collections.abc import Sequence
from typing import Literal

from django.http import HttpResponse

from agentic.api.shapes import MOST_ISSUES, Shape
from agentic.api.wire import render
from agentic.contracts.refusals import Issue, Reason, Refusal

REASONS_BY_STATUS = {
    400: (Reason.MALFORMED, Reason.INVALID_KEY, Reason.INVALID_CURSOR, Reason.UNKNOWN_ACTION),
    401: (Reason.UNAUTHENTICATED,),
    403: (Reason.FORBIDDEN, Reason.CAPABILITY_UNAUTHORIZED),
    404: (Reason.NOT_FOUND, Reason.CAPABILITY_NOT_FOUND),
    409: (
        Reason.STALE,
        Reason.WRONG_STATE,
        Reason.DUPLICATE_NAME,
        Reason.IN_USE,
        Reason.ALREADY_ENROLLED,
        Reason.VERSION_CHANGED,
        Reason.DRAFT_LOCKED,
        Reason.NOT_RUNNABLE,
        Reason.IDEMPOTENCY_CONFLICT,
        Reason.START_IN_PROGRESS,
        Reason.CAPABILITY_UNAVAILABLE,
    ),
    413: (Reason.INPUT_TOO_LARGE,),
    422: (Reason.INVALID_INPUT, Reason.INVALID_DEFINITION, Reason.SNAPSHOT_TOO_LARGE),
    429: (Reason.BUDGET_DENIED, Reason.THROTTLED),
    503: (Reason.UNAVAILABLE,),
}
STATUS = {reason: status for status, reasons in REASONS_BY_STATUS.items() for reason in reasons}


class ErrorContext(Shape):
    code: str
    issues: Sequence[Issue] = ()


class InvalidDefinition(Shape):
    outcome: Literal["invalid"] = "invalid"
    reason: str
    issues: Sequence[Issue]


class Error(Shape):
    """`detail` is for people and `context` for programs. The CLI passes on no other key."""

    detail: str | InvalidDefinition
    context: ErrorContext


def error_of(refusal: Refusal) -> Error:
    issues = refusal.issues[:MOST_ISSUES]
    error = Error(detail=refusal.message, context=ErrorContext(code=refusal.reason, issues=issues))
    if refusal.reason == Reason.INVALID_DEFINITION:  # Scripts written for the CLI look for the issues here.
        error.detail = InvalidDefinition(reason=refusal.message, issues=issues)
    return error


def refused(refusal: Refusal) -> HttpResponse:
    response = _response(STATUS[refusal.reason], error_of(refusal))
    if refusal.reason == Reason.UNAUTHENTICATED:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.reason == Reason.THROTTLED:
        response["Retry-After"] = "60"
    return response


def failed(status: int, code: str, message: str) -> HttpResponse:
    """An error of HTTP itself, which no domain function raises."""
    return _response(status, Error(detail=message, context=ErrorContext(code=code)))


def _response(status: int, error: Error) -> HttpResponse:
    return HttpResponse(render(error), status=status, content_type="application/json")
