"""The closed set of reasons for which the platform turns a request down."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class Reason(StrEnum):
    MALFORMED = auto()
    INVALID_KEY = auto()
    INVALID_CURSOR = auto()
    UNKNOWN_ACTION = auto()
    UNAUTHENTICATED = auto()
    FORBIDDEN = auto()
    NOT_FOUND = auto()
    STALE = auto()
    WRONG_STATE = auto()
    DUPLICATE_NAME = auto()
    IN_USE = auto()
    ALREADY_ENROLLED = auto()
    VERSION_CHANGED = auto()
    DRAFT_LOCKED = auto()
    NOT_RUNNABLE = auto()
    IDEMPOTENCY_CONFLICT = auto()
    START_IN_PROGRESS = auto()
    INPUT_TOO_LARGE = auto()
    SNAPSHOT_TOO_LARGE = auto()
    INVALID_INPUT = auto()
    INVALID_DEFINITION = auto()
    BUDGET_DENIED = auto()
    THROTTLED = auto()
    UNAVAILABLE = auto()
    CAPABILITY_NOT_FOUND = auto()
    CAPABILITY_UNAUTHORIZED = auto()
    CAPABILITY_UNAVAILABLE = auto()


@dataclass(frozen=True)
class Issue:
    """One thing that is wrong with a document, where it is, and how to mend it."""

    code: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class Refusal(Exception):
    """An expected "no". Whatever raises it has changed nothing."""

    def __init__(self, reason: Reason, message: str, issues: Sequence[Issue] = ()) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.issues = issues

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, self.message, self.issues)

    @classmethod
    def of(cls, issues: Sequence[Issue], reason: Reason = Reason.INVALID_INPUT) -> Self:
        return cls(reason, describe(issues), issues)

    @classmethod
    def at(cls, path: str, message: str, code: str = "invalid_value") -> Self:
        """For one field of a caller's input."""
        return cls.of([Issue(code, path, message)])

    @property
    def advice(self) -> str:
        """For someone who never saw the fields that its paths name."""
        return self.issues[0].message if self.issues else self.message


def refuse_issues(issues: Sequence[Issue], reason: Reason = Reason.INVALID_INPUT) -> None:
    if issues:
        raise Refusal.of(issues, reason)


def describe(issues: Sequence[Issue], most: int = 5) -> str:
    rest = f" (and {len(issues) - most} more)" if len(issues) > most else ""
    *others, last = [str(issue) for issue in issues[:most]] or [""]
    return "; ".join([*(text.removesuffix(".") for text in others), last]) + rest


def dotted(*parts: Any) -> str:
    return ".".join(str(part) for part in parts if part != "")


def issues_of(error: ValidationError, under: str = "") -> Iterable[Issue]:
    """Pydantic's errors as issues. They never quote the value, which may be a secret."""
    for item in error.errors(include_url=False, include_input=False):
        # A union's member is named in angle brackets, and is no part of the document.
        path = dotted(under, *(part for part in item["loc"] if not str(part).startswith("<")))
        match item["type"]:
            case "extra_forbidden":
                yield Issue("unknown_field", path, "Unknown field. Check its spelling, or remove it.")
            case "missing":
                yield Issue("missing_field", path, "This field is required. Give it a value.")
            case _:
                yield Issue("invalid_value", path, item["msg"].removeprefix("Value error, "))


def parsed(model: type[Model], value: Any, under: str = "") -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Refusal.of(list(issues_of(error, under))) from None
