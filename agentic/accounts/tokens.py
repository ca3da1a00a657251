"""Bearer tokens: long-lived ones for programs, and the access and refresh pair of a CLI login."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.editing import save_valid
from agentic.accounts.models import Member, Role, Token, User
from agentic.accounts.tenancy import all_tenants, find
from agentic.contracts.refusals import Reason, Refusal
from agentic.db.connection import query
from agentic.db.rows import joined_columns, loaded_part

ACCESS_LIFETIME = timedelta(hours=1)
REFRESH_LIFETIME = timedelta(days=30)
# Two CLI commands may refresh at the same moment, with the same token.
REFRESH_OVERLAP = timedelta(seconds=10)


@dataclass(frozen=True)
class Login:
    member: Member
    access_token: str
    refresh_token: str


def digest(secret: str) -> str:
    """Secrets are random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _issue(member: Member, kind: str, name: str, **fields: Any) -> tuple[Token, str]:
    secret = f"ac_{secrets.token_urlsafe(32)}"
    token = Token(
        organization_id=member.organization_id, member=member, kind=kind, name=name, digest=digest(secret), **fields
    )
    save_valid(token)
    return token, secret


@transaction.atomic
def create_api_token(
    actor: Member,
    name: str,
    *,
    can_decide: bool = False,
    expires_at: datetime | None = None,
    made_by: Token | None = None,
) -> tuple[Token, str]:
    """A token that acts as `actor`, and its secret, which cannot be read again. An API token may be what asks."""
    if made_by:
        _require_within(made_by, can_decide, expires_at)
    token, secret = _issue(actor, Token.Kind.API, name, can_decide=can_decide, expires_at=expires_at, made_by=made_by)
    audit(actor, "token.created", token, can_decide=can_decide)
    return token, secret


def _require_within(maker: Token, can_decide: bool, expires_at: datetime | None) -> None:
    # The lock makes a revocation wait for the new token, and so find it.
    if not Token.objects.select_for_update().filter(pk=maker.pk, revoked_at=None):
        raise Refusal(Reason.UNAUTHENTICATED, "The token has been revoked.")
    if can_decide and not maker.can_decide:
        raise Refusal(Reason.FORBIDDEN, "This token may not decide approvals, so it cannot make one that may.")
    if maker.expires_at and not (expires_at and expires_at <= maker.expires_at):
        latest = maker.expires_at.isoformat()
        raise Refusal(Reason.FORBIDDEN, f"This token cannot make one that outlives it. Set expires_at to {latest}.")


@transaction.atomic
def revoke_token(actor: Member, token_id: UUID) -> None:
    """The tokens that it made go with it, and theirs, or whoever had stolen it would stay in."""
    token = find(Token.objects, token_id)
    if token.member_id != actor.id:
        actor.require(Role.ADMIN, "revoke another person's token")
    doomed = [token]
    for each in doomed:
        if Token.objects.filter(pk=each.pk, revoked_at=None).update(revoked_at=timezone.now()):
            audit(actor, "token.revoked", each)
            doomed += Token.objects.filter(made_by=each)


def authenticate(secret: str, kinds: tuple[str, ...] = (Token.Kind.API, Token.Kind.ACCESS)) -> Token:
    """By hand, since every request begins with it."""
    rows = query(
        f"""
        SELECT {joined_columns(Token)}, {joined_columns(Member)}, {joined_columns(User)}
        FROM tokens JOIN members ON members.id = member_id JOIN users ON users.id = user_id
        WHERE digest = %(digest)s AND revoked_at IS NULL AND users.is_active
        """,
        {"digest": digest(secret)},
    )
    token = loaded_part(Token, rows[0]) if rows else None
    if token is None or token.kind not in kinds or (token.expires_at and token.expires_at <= timezone.now()):
        raise Refusal(Reason.UNAUTHENTICATED, "The token is unknown, expired or revoked. Log in again.")
    token.member = loaded_part(Member, rows[0])
    token.member.user = loaded_part(User, rows[0])
    return token


@transaction.atomic
def log_in(member: Member) -> Login:
    now = timezone.now()
    with all_tenants():
        Token.objects.filter(member=member, expires_at__lt=now).exclude(kind=Token.Kind.API).delete()
    _, access = _issue(member, Token.Kind.ACCESS, "CLI access", expires_at=now + ACCESS_LIFETIME, can_decide=True)
    _, refresh = _issue(member, Token.Kind.REFRESH, "CLI login", expires_at=now + REFRESH_LIFETIME, can_decide=True)
    return Login(member, access, refresh)


@transaction.atomic
def refresh_login(refresh_token: str) -> Login:
    token = authenticate(refresh_token, kinds=(Token.Kind.REFRESH,))
    retired_at = timezone.now() + REFRESH_OVERLAP
    with all_tenants():
        Token.objects.filter(pk=token.pk, expires_at__gt=retired_at).update(expires_at=retired_at)
    return log_in(token.member)
