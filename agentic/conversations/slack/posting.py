"""Posts a message at most once. Slack takes no idempotency key, so a post that may have arrived is looked for."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.error import URLError

from django.utils import timezone

from agentic.conversations.models import SlackPost
from agentic.conversations.slack.workspace import code_of
from agentic.db.connection import release_connection

if TYPE_CHECKING:
    from slack_sdk import WebClient

# Slack says of these that a part of the work may have been done.
HALF_DONE = ("internal_error", "fatal_error")
CLOCK_SKEW = timedelta(minutes=5)


class CannotTell(Exception):
    """It may have arrived, in a place that the app cannot read."""


def post_or_update(slack: "WebClient", row: SlackPost, content: dict[str, Any]) -> None:
    if row.in_doubt_since:
        _look_for(slack, row, row.in_doubt_since - CLOCK_SKEW)
    if row.ts:
        release_connection()
        slack.chat_update(channel=row.channel_id, ts=row.ts, **content)
    else:
        _post(slack, row, content)


def _post(slack: "WebClient", row: SlackPost, content: dict[str, Any]) -> None:
    from slack_sdk.errors import SlackApiError

    for block in content["blocks"][:1]:
        block["block_id"] = str(row.id)
    # A preview would have Slack fetch whatever address a model wrote.
    content |= {"unfurl_links": False, "unfurl_media": False}
    _note(row, in_doubt_since=timezone.now())
    try:
        posted = slack.chat_postMessage(channel=row.channel_id, thread_ts=row.thread_ts, **content)
    except SlackApiError as error:
        if error.response.status_code == 503 or (error.response.status_code < 500 and code_of(error) not in HALF_DONE):
            _note(row, in_doubt_since=None)
        raise
    except URLError:  # The request was not sent. A fault in reading the answer is not wrapped in this.
        _note(row, in_doubt_since=None)
        raise
    _note(row, ts=posted["ts"], channel_id=posted["channel"], in_doubt_since=None)


def _look_for(slack: "WebClient", row: SlackPost, since: datetime) -> None:
    where: dict[str, Any] = {"channel": _direct_channel(row), "oldest": f"{since.timestamp():.6f}"}
    release_connection()
    pages = (
        slack.conversations_replies(ts=row.thread_ts, **where)
        if row.thread_ts
        else slack.conversations_history(**where)
    )
    for message in (message for page in pages for message in page["messages"]):
        if any(block.get("block_id") == str(row.id) for block in message.get("blocks", ())):
            _note(row, ts=message["ts"], channel_id=where["channel"], in_doubt_since=None)
            return


def _direct_channel(row: SlackPost) -> str:
    """A post to a user goes to their direct messages, whose id any other post there tells."""
    if row.channel_id.startswith("D"):
        return row.channel_id
    direct = SlackPost.objects.filter(slack_user_id=row.slack_user_id, channel_id__startswith="D")
    if row.channel_id == row.slack_user_id and (other := direct.order_by("created_at").last()):
        return other.channel_id
    raise CannotTell


def _note(row: SlackPost, **fields: Any) -> None:
    vars(row).update(fields)
    SlackPost.objects.filter(pk=row.pk).update(**fields)
    release_connection()
