"""What Slack sends, once its signature has passed: people's messages, and presses of an approval's buttons."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction

from agentic.accounts.models import Member
from agentic.approvals.decisions import decide
from agentic.approvals.models import Answer, Status
from agentic.connections.models import Connection
from agentic.contracts.refusals import Refusal
from agentic.conversations import gateway
from agentic.conversations.markup import plain
from agentic.conversations.slack import identities
from agentic.conversations.slack.delivery import notify
from agentic.conversations.slack.rendering import BUTTONS
from agentic.conversations.slack.workspace import SLACK

# Any other subtype is an edit, a deletion or something that no person said.
SPOKEN = (None, "file_share", "thread_broadcast")
UNKNOWN = "I do not know you yet, so I have done nothing. [Link your account](/admin/slack/), and then ask again."
NO_FILES = "I cannot read files here. To ask about one, upload it under [Knowledge](/admin/knowledge/)."
BAD_CODE = "That code is used up or has expired. [Get a new one](/admin/slack/)."


@dataclass(frozen=True)
class Caller:
    """Who did something, and where. `key` is the same on each of Slack's retries."""

    workspace: Connection
    key: str
    user: str
    channel: str
    thread_ts: str | None

    @property
    def address(self) -> dict[str, Any]:
        return {"slack_user_id": self.user, "channel_id": self.channel, "thread_ts": self.thread_ts}

    def tell(self, text: str) -> None:
        notify(self.key, text, self.address)

    def as_member(self, act: Callable[[Member], object]) -> None:
        """An unknown identity starts nothing."""
        if not (actor := identities.member_for(self.workspace, self.user)):
            self.tell(UNKNOWN)
            return
        try:
            with transaction.atomic():
                act(actor)
        except Refusal as refusal:
            self.tell(plain(refusal.advice))


def hear(workspace: Connection, envelope: dict[str, Any]) -> None:
    event: Any = envelope.get("event")
    match event:
        case {"user": str(user), "channel": str(channel), "ts": str(ts), "text": str(text)} if _is_for_us(event):
            caller = Caller(workspace, f"{channel}:{ts}", user, channel, event.get("thread_ts"))
        case _:
            return
    text = _unwrapped(text.replace(f"<@{workspace.details['bot_user_id']}>", "")).strip()
    if command := identities.LINK_COMMAND.fullmatch(text):
        with transaction.atomic():
            linked = identities.link(workspace, user, command[1])
            caller.tell(f"This Slack account is now linked to {plain(linked)}." if linked else BAD_CODE)
        return

    key, title, address, shared = "slack:direct", "Direct messages in Slack", caller.address, False
    if event["type"] == "app_mention" and envelope.get("is_ext_shared_channel"):
        address |= {"channel_id": user, "thread_ts": None}  # Another company can read that channel.
    elif event["type"] == "app_mention":
        address |= {"thread_ts": caller.thread_ts or ts}
        key, title, shared = f"slack:{channel}:{address['thread_ts']}", "", True

    def send(actor: Member) -> None:
        conversation = gateway.open_conversation(actor, title, key=key, shared=shared)
        gateway.receive(gateway.NormalizedMessage(actor, conversation.id, text, caller.key, SLACK, address))

    if event.get("files"):
        notify(f"{caller.key}:files", NO_FILES, caller.address)  # Its own key, since another notice may follow.
    caller.as_member(send)


def press(workspace: Connection, payload: dict[str, Any]) -> None:
    match payload:
        case {
            "user": {"id": str(user)},
            "channel": {"id": str(channel)},
            "actions": [{"action_id": str(choice), "value": str(approval_id), "action_ts": str(ts)}],
        } if choice in BUTTONS:
            caller = Caller(workspace, f"{channel}:{ts}", user, channel, payload.get("message", {}).get("thread_ts"))
        case _:
            return

    def answer(actor: Member) -> None:
        approve = choice != "reject"
        after = decide(actor, UUID(approval_id), approve=approve, answer=choice if choice in Answer.values else "")
        if (after.status, after.resolved_by_id) != (Status.APPROVED if approve else Status.REJECTED, actor.user_id):
            caller.tell(f"Your answer changed nothing. This was already {plain(after.outcome)}.")

    caller.as_member(answer)


def _is_for_us(event: dict[str, Any]) -> bool:
    kind = event.get("type")
    addressed = kind == "app_mention" or (kind == "message" and event.get("channel_type") == "im")
    return addressed and event.get("subtype") in SPOKEN and not event.get("bot_id")


def _unwrapped(text: str) -> str:
    """Slack wraps links, addresses and mentions in angle brackets, and escapes three characters."""

    def unwrap(found: re.Match[str]) -> str:
        target, _, label = found[1].partition("|")
        if target[0] in "@#!":
            return target[0].replace("!", "@") + (label or target[1:]).removeprefix("@")
        return label if label and target.endswith(label) else f"{label} ({target})" if label else target

    return re.sub(r"<([^<>|][^<>]*)>", unwrap, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
