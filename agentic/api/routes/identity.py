from typing import Any
from uuid import UUID

from pydantic import Field

from agentic.accounts.members import seats_of
from agentic.accounts.models import Member, Role, Token
from agentic.api.edge import ApiRequest
from agentic.api.routers import api_router
from agentic.api.shapes import Shape

router = api_router("auth", prefix="")


class Seat(Shape):
    organization_id: UUID
    organization_name: str
    role: Role


class Identity(Seat):
    user_id: UUID
    email: str
    can_decide: bool
    other_organizations: list[Seat] = Field(description="Where else this person can log in. Empty for an API token.")


def _seat(member: Member) -> dict[str, Any]:
    return {**vars(member), "organization_name": member.organization.name}


@router.get("/whoami", response=Identity)
def whoami(request: ApiRequest) -> dict[str, Any]:
    actor = request.actor
    seats = [] if request.token.kind == Token.Kind.API else seats_of(actor.user)
    return _seat(actor) | {
        "email": actor.user.email,
        "can_decide": request.token.can_decide,
        "other_organizations": [_seat(seat) for seat in seats if seat != actor],
    }
