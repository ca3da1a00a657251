"""Joining an organization. It takes the invitation's link, and either a new login or the address's own."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization, save_valid
from agentic.accounts.members import create_user, find_user, replace_password, seat, withdraw_invitations
from agentic.accounts.models import Invitation, Member, Role, User
from agentic.accounts.notices import mail_is_private, notify
from agentic.accounts.tenancy import all_tenants, find, tenant
from agentic.accounts.tokens import digest
from agentic.contracts.refusals import Reason, Refusal

LIFETIME = timedelta(days=7)
JOIN_PATH = "/join/"


def invite(actor: Member, email: str, role: str) -> tuple[Invitation, str | None]:
    """Replaces any earlier invitation of this address. Gives the link only if it could not be mailed."""
    actor.require(Role.ADMIN, "invite people")
    secret = secrets.token_urlsafe(32)
    invitation = Invitation(
        organization_id=actor.organization_id,
        inviter=actor,
        email=email.strip().lower(),
        role=role,
        digest=digest(secret),
        expires_at=timezone.now() + LIFETIME,
    )
    _store(actor, invitation)
    link = f"{settings.PUBLIC_URL}{JOIN_PATH}{secret}/"
    body = (
        f"{actor} invites you to “{actor.organization}” on AgencyCore, with the {role} role.\n\n{link}\n\n"
        f"The link works once, for {LIFETIME.days} days. If you did not expect it, ignore this mail.\n"
    )
    if not (mail_is_private() and notify([invitation.email], f"Join “{actor.organization}” on AgencyCore", body)):
        return invitation, link
    Invitation.objects.filter(pk=invitation.pk).update(mailed=True)
    return invitation, None


@transaction.atomic
def _store(actor: Member, invitation: Invitation) -> None:
    lock_organization()
    save_valid(invitation)
    if Member.objects.filter(user__email=invitation.email).exists():
        raise Refusal.at("email", "This person is already a member.")
    withdraw_invitations(actor, Invitation.objects.filter(email=invitation.email).exclude(pk=invitation.pk), "replaced")
    audit(actor, "invitation.created", invitation, role=invitation.role)


@transaction.atomic
def revoke_invitation(actor: Member, invitation_id: UUID) -> None:
    actor.require(Role.ADMIN, "revoke invitations")
    invitation = find(Invitation.objects, invitation_id)
    withdraw_invitations(actor, Invitation.objects.filter(pk=invitation.pk), "revoked by an admin")


def open_invitation(secret: str) -> Invitation:
    with all_tenants():
        live = Invitation.objects.filter(
            expires_at__gt=timezone.now(), inviter__role=Role.ADMIN, inviter__user__is_active=True
        )
        if invitation := live.select_related("organization", "inviter__user").filter(digest=digest(secret)).first():
            return invitation
    raise Refusal(Reason.NOT_FOUND, "This invitation is used, revoked or expired.")


@transaction.atomic
def accept(secret: str, logged_in: User | None, password: str = "") -> Member:
    """`password` is a newcomer's first, or the one that replaces the password of an unconfirmed login."""
    invitation = open_invitation(secret)
    with tenant(invitation.organization_id):
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            raise Refusal(Reason.NOT_FOUND, "This invitation has just been used.")
        member = seat(invitation.organization, _invitee(invitation, logged_in, password), invitation.role)
        audit(member, "invitation.accepted", invitation, role=invitation.role, invited_by=str(invitation.inviter))
    return member


def _invitee(invitation: Invitation, logged_in: User | None, password: str) -> User:
    user = find_user(invitation.email)
    if user is None:
        user = create_user(invitation.email, password)
    elif user != logged_in:
        raise Refusal(Reason.UNAUTHENTICATED, f"Log in as {invitation.email} to accept this invitation.")
    elif user.confirmed:
        return user
    else:
        # Another organization's admin may have made this login. What they know of it must not open this one.
        if user.check_password(password):
            raise Refusal.at("password", "Choose one that differs from your present password.")
        replace_password(user, password)
    user.confirmed = invitation.mailed
    user.save(update_fields=["confirmed"])
    return user
