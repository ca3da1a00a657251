"""Who belongs to an organization, and in which role."""

from collections.abc import Callable
from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet

from agentic.accounts.audit import audit
from agentic.accounts.editing import save_valid
from agentic.accounts.models import Invitation, Member, Organization, Role, Token, User
from agentic.accounts.tenancy import all_tenants, find
from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.values import clean


def active_members() -> QuerySet[Member]:
    """The current tenant's, without those whose login has been switched off."""
    return Member.objects.filter(user__is_active=True).select_related("user")


def acting_member(user_id: UUID) -> Member | None:
    """For work that goes on in a person's name: their seat, if it still lets them start runs."""
    return active_members().exclude(role=Role.VIEWER).filter(user=user_id).first()


def seats_of(user: User) -> list[Member]:
    """Oldest first."""
    with all_tenants():
        return list(Member.objects.filter(user=user).select_related("user", "organization").order_by("created_at"))


def choose_seat(seats: list[Member], organization_id: UUID | str | None) -> Member | None:
    """The seat in that organization, or else the first."""
    chosen = [seat for seat in seats if str(seat.organization_id) == str(organization_id)]
    return next(iter(chosen or seats), None)


def membership(user: User, organization_id: UUID | str | None = None) -> Member | None:
    return choose_seat(seats_of(user), organization_id)


def seat(organization: Organization, user: User, role: str) -> Member:
    member = Member(organization=organization, user=user, role=role)
    save_valid(member)
    return member


def find_user(email: str) -> User | None:
    return User.objects.filter(email=clean(email).strip().lower()).first()


def create_user(email: str, password: str) -> User:
    user = User(email=email.strip().lower())
    _check("email", validate_email, user.email)
    _set_password(user, password)
    return user


def _check(field: str, validate: Callable[[str], None], value: str) -> None:
    try:
        validate(value)
    except ValidationError as error:
        refuse_issues([Issue("invalid_value", field, message) for message in error.messages])


def _set_password(user: User, password: str) -> None:
    _check("password", validate_password, password)
    user.set_password(password)
    user.save()


def replace_password(user: User, password: str) -> None:
    """It ends the person's browser sessions and CLI logins, in every organization. Their API tokens stay."""
    _set_password(user, password)
    end_cli_logins(user)


def end_cli_logins(user: User) -> None:
    with all_tenants():
        Token.objects.filter(member__user=user).exclude(kind=Token.Kind.API).delete()


@transaction.atomic
def change_password(actor: Member, password: str) -> None:
    replace_password(actor.user, password)
    audit(actor, "member.password_changed", actor)


def withdraw_invitations(actor: Member, invitations: QuerySet[Invitation], why: str) -> None:
    for invitation in invitations.select_for_update():
        audit(actor, "invitation.revoked", invitation, why=why)
        invitation.delete()


@transaction.atomic
def change_role(actor: Member, member_id: UUID, role: str) -> Member:
    member = _editable(actor, member_id, stays_admin=role == Role.ADMIN)
    member.role = role
    save_valid(member)
    audit(actor, "member.role_changed", member, role=role)
    return member


@transaction.atomic
def remove_member(actor: Member, member_id: UUID) -> None:
    member = _editable(actor, member_id, stays_admin=False)
    audit(actor, "member.removed", member)
    member.delete()


def _editable(actor: Member, member_id: UUID, *, stays_admin: bool) -> Member:
    actor.require(Role.ADMIN, "change members")
    admins = list(Member.objects.select_for_update().filter(role=Role.ADMIN).order_by("id"))
    member = find(Member.objects, member_id)
    if admins == [member] and not stays_admin:
        raise Refusal(Reason.WRONG_STATE, "An organization needs an admin. Make someone else an admin first.")
    if not stays_admin:
        withdraw_invitations(actor, Invitation.objects.filter(inviter=member), "its inviter is no longer an admin")
    return member
