"""Who a Slack user is. A member is shown a code after logging in, and proves the Slack account by sending it."""

import re
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agentic.accounts.audit import audit
from agentic.accounts.models import Member, Role
from agentic.accounts.tokens import digest
from agentic.connections.models import Connection
from agentic.conversations.models import SlackIdentity

CODE_MINUTES = 10
LINK_COMMAND = re.compile(r"\W*link\s+([0-9a-f]{24})\W*", re.IGNORECASE)


def new_link_command(actor: Member) -> str:
    """What to send to the app. It works once, and replaces any earlier one."""
    actor.require(Role.MEMBER, "link a Slack account")
    code = secrets.token_hex(12)
    fields = {"code_digest": digest(code), "code_expires_at": timezone.now() + timedelta(minutes=CODE_MINUTES)}
    SlackIdentity.objects.update_or_create(fields, organization_id=actor.organization_id, member=actor)
    return f"link {code}"


@transaction.atomic
def link(workspace: Connection, slack_user_id: str, code: str) -> Member | None:
    offered = SlackIdentity.objects.filter(code_digest=digest(code.lower()), code_expires_at__gt=timezone.now())
    if not (identity := offered.select_for_update().first()):
        return None
    same_user = {"team_id": workspace.external_id, "slack_user_id": slack_user_id}
    SlackIdentity.objects.filter(**same_user).exclude(pk=identity.pk).delete()
    offered.update(**same_user, code_digest=None, code_expires_at=None)
    identity.refresh_from_db()
    audit(identity.member, "slack.linked", identity)
    return identity.member


@transaction.atomic
def unlink(actor: Member) -> None:
    for identity in SlackIdentity.objects.filter(member=actor):
        audit(actor, "slack.unlinked", identity)
        identity.delete()


def identity_of(workspace: Connection, actor: Member) -> SlackIdentity | None:
    return SlackIdentity.objects.filter(member=actor, team_id=workspace.external_id).first()


def member_for(workspace: Connection, slack_user_id: str) -> Member | None:
    known = SlackIdentity.objects.filter(team_id=workspace.external_id, slack_user_id=slack_user_id)
    identity = known.filter(member__user__is_active=True).select_related("member__user").first()
    return identity.member if identity else None
