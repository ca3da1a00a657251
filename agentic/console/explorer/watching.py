"""Live events for a logged-in browser."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import auth
from django.http import HttpRequest, StreamingHttpResponse

from agentic.accounts.models import Member
from agentic.accounts.tenancy import tenant
from agentic.console.middleware import MemberRequest
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import encode
from agentic.memory.privacy import run_for
from agentic.observability.run_stream import RunStream
from agentic.runs.models import Run, Status


@dataclass
class _State:
    """Enough to tell the page that it should be fetched again."""

    id: UUID
    root_run_id: UUID
    parent_run_id: UUID | None
    status: Status
    waiting_on: str | None
    segment: int
    withheld: bool


def watch(request: MemberRequest, run_id: UUID) -> StreamingHttpResponse:
    return RunStream(run_id, read=partial(_state_of, request.member), **for_session(request)).response()


def for_session(request: MemberRequest) -> dict[str, Any]:
    """The options of an `EventStream` that lasts as long as the person's login."""
    return {
        "authenticate": lambda: _still_seated(request),
        "render": encode,
        "error_of": lambda refusal: {"message": refusal.message},
    }


def _state_of(viewer: Member, run_id: UUID) -> _State:
    run = run_for(viewer.user_id, Run.objects.only(*_State.__dataclass_fields__.keys() - {"withheld"}), run_id)
    return _State(**{name: getattr(run, name) for name in _State.__dataclass_fields__})


def _still_seated(request: MemberRequest) -> UUID:
    """The request remembers its session and user as they were, so both are loaded anew."""
    later, member = HttpRequest(), request.member
    later.session = type(request.session)(request.session.session_key)
    with tenant(member.organization_id):
        if auth.get_user(later).pk != member.user_id or not Member.objects.filter(pk=member.pk).exists():
            raise Refusal(Reason.FORBIDDEN, "You were logged out, so this page has stopped updating.")
    return member.organization_id
