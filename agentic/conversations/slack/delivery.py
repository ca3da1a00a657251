"""An organization's posts go to Slack one at a time and in order, at the pace that Slack allows."""

import logging
from datetime import datetime, timedelta
from http.client import HTTPException
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agentic.accounts.tenancy import current_tenant
from agentic.connections.connecting import mark_needs_reauth
from agentic.connections.lookup import working_connection
from agentic.connections.models import Connection
from agentic.conversations.models import Message, SlackPost
from agentic.conversations.output import CHANNELS
from agentic.conversations.slack import rendering
from agentic.conversations.slack.identities import member_for
from agentic.conversations.slack.posting import HALF_DONE, CannotTell, post_or_update
from agentic.conversations.slack.workspace import SLACK, client, code_of, header
from agentic.db.connection import release_connection
from agentic.engine.port import Lane
from agentic.jobs.registry import job
from agentic.runs.backoff import retry_time

logger = logging.getLogger(__name__)

# With the backoff, about three hours.
MOST_ATTEMPTS = 11
# Slack retries a delivery for some minutes, and a notice's row is what shows that it was already answered.
NOTICES_KEPT = timedelta(days=1)
MOST_WAITING_NOTICES = 3
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "missing_scope")
_TOO_FAST = ("ratelimited", "rate_limited")
_PASSING = (*HALF_DONE, "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required")
MAY_BE_LOST = "My last message may not have reached you. [Read it here]({})."


def post(message: Message) -> None:
    assert message.turn
    assert message.turn.address
    address = dict(message.turn.address)
    if message.conversation.shared and message.tells_of_a_run:
        address |= {"channel_id": address["slack_user_id"], "thread_ts": None}
    identity = {"organization_id": message.organization_id, "key": str(message.id)}
    SlackPost.objects.update_or_create({"due_at": timezone.now()}, {"message": message, **address}, **identity)
    deliver.enqueue(message.organization_id)


CHANNELS[SLACK] = post


@transaction.atomic
def notify(key: str, text: str, address: dict[str, Any]) -> None:
    """Say something that only one person sees, once for each key. A stranger cannot fill the queue with these."""
    notices = SlackPost.objects.filter(message=None)
    notices.filter(created_at__lt=timezone.now() - NOTICES_KEPT).delete()
    if notices.filter(slack_user_id=address["slack_user_id"], due_at__isnull=False).count() < MOST_WAITING_NOTICES:
        notices.get_or_create({"notice": text, **address}, organization_id=current_tenant(), key=key)
        deliver.enqueue(current_tenant())


def drop_posts() -> None:
    SlackPost.objects.all().delete()


@job("conversations.slack", lane=Lane.INTERACTIVE)
def deliver(organization_id: UUID) -> datetime | None:
    """While the token is refused, posts wait for the workspace to be reconnected."""
    due = SlackPost.objects.filter(due_at__isnull=False).select_related("message__conversation")
    if not ((waiting := list(due.order_by("created_at")[:2])) and (workspace := working_connection(SLACK))):
        return None
    first = waiting[0]
    if first.held_until and first.held_until > timezone.now():
        return first.held_until
    if again := _attempt(workspace, first):
        SlackPost.objects.filter(pk=first.pk).update(held_until=again, attempts=first.attempts)
        return again
    # If the message has changed meanwhile, it stays due.
    SlackPost.objects.filter(pk=first.pk, due_at=first.due_at).update(due_at=None, attempts=0)
    return timezone.now() if waiting[1:] else None


def _attempt(workspace: Connection, row: SlackPost) -> datetime | None:
    """Gives when to try again, if that could help."""
    from slack_sdk.errors import SlackApiError

    try:
        _send(workspace, row)
    except SlackApiError as error:
        fault, reply = code_of(error), error.response
        if reply.status_code == 429 or fault in _TOO_FAST:
            wait = header(reply.headers, "retry-after")
            return retry_time(2, int(wait) if wait.isdecimal() else None)
        if fault in _BAD_TOKEN:
            mark_needs_reauth(workspace, f"Slack refused the bot token: {fault}.")
            return timezone.now()
        may_pass = reply.status_code >= 500 or fault in _PASSING
    except (OSError, HTTPException) as error:
        fault, may_pass = str(error), True
    else:
        return None
    row.attempts += 1
    if may_pass and row.attempts < MOST_ATTEMPTS:
        return retry_time(row.attempts)
    logger.warning("A post to Slack channel %s was dropped: %s", row.channel_id, fault)
    return None


def _send(workspace: Connection, row: SlackPost) -> None:
    reader = member_for(workspace, row.slack_user_id)
    if not row.message:
        content = rendering.notice(row.notice)
    elif reader and reader.user_id == row.message.conversation.created_by_id:
        content = rendering.message(row.message, reader)
    else:
        return  # They have left, or have unlinked this Slack account.
    slack = client(workspace.secrets()["bot_token"])
    if not row.message:
        release_connection()
        if row.channel_id == row.slack_user_id:  # A notice needs a channel's id, and only they see this one.
            slack.chat_postMessage(channel=row.channel_id, unfurl_links=False, **content)
        else:
            slack.chat_postEphemeral(channel=row.channel_id, thread_ts=row.thread_ts, user=row.slack_user_id, **content)
        return
    try:
        post_or_update(slack, row, content)
    except CannotTell:
        address = {"slack_user_id": row.slack_user_id, "channel_id": row.channel_id, "thread_ts": row.thread_ts}
        notify(f"{row.key}:doubt", MAY_BE_LOST.format(row.message.conversation.get_absolute_url()), address)
