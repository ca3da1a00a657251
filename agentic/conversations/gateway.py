"""The Channel Gateway's way in. Each channel verifies its caller, and hands over a NormalizedMessage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.text import Truncator

from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.keys import require_key
from agentic.contracts.limits import INPUT_BYTES, NAME_LENGTH
from agentic.contracts.refs import ResourceRef
from agentic.contracts.refusals import Issue, Reason, Refusal, refuse_issues
from agentic.contracts.values import require_storable
from agentic.conversations.index import Candidate, startable
from agentic.conversations.models import WEB, Conversation, Message
from agentic.conversations.output import touch
from agentic.conversations.turns import answer
from agentic.definitions.capabilities import binding
from agentic.definitions.models import agents_and_workflows

TEXT_LENGTH = 8000
MOST_REFS = 20
MOST_UNANSWERED = 10
TITLE_LENGTH = 80


@dataclass(frozen=True)
class NormalizedMessage:
    """`key` names the delivery. `address` is whatever the channel needs in order to reply in the right place."""

    actor: Member
    conversation_id: UUID
    text: str
    key: str
    channel: str = WEB
    address: dict[str, Any] | None = None
    entity_refs: Sequence[ResourceRef] = ()
    draft: dict[str, Any] | None = None


def conversations_of(actor: Member) -> QuerySet[Conversation]:
    actor.require(Role.MEMBER, "chat")
    return Conversation.objects.filter(created_by=actor.user_id)


def listed(actor: Member, draft_capability_id: str | None = None) -> QuerySet[Conversation]:
    """Ordinary chats, or else those that draft for one capability."""
    if draft_capability_id is None:
        return conversations_of(actor).filter(draft_capability_ids=[])
    return conversations_of(actor).filter(draft_capability_ids__contains=[draft_capability_id])


def pinnable(actor: Member, definition_id: UUID | str) -> Candidate:
    definition = find(agents_and_workflows().only("name"), definition_id)
    if found := next((found for found in startable(actor) if found.definition_id == definition.id), None):
        return found
    message = f"You cannot start “{definition}” from chat. It must be published, and your role must allow its tools."
    raise Refusal(Reason.FORBIDDEN, message)


def open_conversation(
    actor: Member,
    title: str = "",
    *,
    key: str | None = None,
    shared: bool = False,
    draft_capability_ids: Sequence[str] = (),
    pinned_definition_id: UUID | None = None,
) -> Conversation:
    """The same key gives the person's first conversation again."""
    own = conversations_of(actor)
    require_key(key := key or str(uuid4()))
    _require_text(title, "title", NAME_LENGTH)
    for capability_id in (draft_capability_ids := list(dict.fromkeys(draft_capability_ids))):
        binding(actor, capability_id).require_available()
    fields = {
        "title": title.strip(),
        "shared": shared,
        "draft_capability_ids": draft_capability_ids,
        "pinned_definition_id": pinned_definition_id and pinnable(actor, pinned_definition_id).definition_id,
    }
    return own.get_or_create(fields, organization_id=actor.organization_id, created_by_id=actor.user_id, key=key)[0]


@transaction.atomic
def receive(incoming: NormalizedMessage) -> tuple[Message, bool]:
    """Store a message and have its turn taken. Also gives whether it is new: a repeated key gives the first one."""
    conversation = find(conversations_of(incoming.actor).select_for_update(no_key=True), incoming.conversation_id)
    require_key(incoming.key)
    said = Message.objects.filter(conversation=conversation, role=Message.Role.USER)
    waiting = list(said.filter(Q(key=incoming.key) | Q(unanswered=True)))
    if earlier := next((message for message in waiting if message.key == incoming.key), None):
        return earlier, False
    _check(incoming, conversation)
    if len(waiting) >= MOST_UNANSWERED:
        raise Refusal(Reason.THROTTLED, f"{MOST_UNANSWERED} messages here still wait for an answer. Let me catch up.")

    message = Message.objects.create(
        organization_id=conversation.organization_id,
        conversation=conversation,
        role=Message.Role.USER,
        unanswered=True,
        entity_refs=[{"kind": ref.kind, "id": ref.id} for ref in incoming.entity_refs],
        **{name: getattr(incoming, name) for name in ("key", "text", "channel", "address", "draft")},
    )
    touch(conversation, Truncator(" ".join(incoming.text.split())).chars(TITLE_LENGTH))
    answer.enqueue(conversation.id)
    return message, True


@transaction.atomic
def delete_conversation(actor: Member, conversation_id: UUID) -> None:
    """Its runs go on, and keep their record."""
    conversation = find(conversations_of(actor), conversation_id)
    # In the order of a turn's locks, and so that no reply can be added meanwhile.
    Message.objects.filter(conversation=conversation).update(unanswered=False)
    touch(conversation)
    conversation.delete()


def _check(incoming: NormalizedMessage, conversation: Conversation) -> None:
    if conversation.shared and incoming.channel == WEB:  # What is said here could come out in a reply there.
        raise Refusal(Reason.WRONG_STATE, "Others can read this conversation in its channel. Reply there.")
    _require_text(incoming.text, "text", TEXT_LENGTH)
    require_storable([vars(ref) for ref in incoming.entity_refs], "entity_refs", INPUT_BYTES)
    require_storable(incoming.draft, "draft", INPUT_BYTES)
    drafts_for = ", ".join(conversation.draft_capability_ids) or "no capability"
    faults = {
        ("text", "Write a message."): not incoming.text.strip(),
        ("entity_refs", f"A message names at most {MOST_REFS} records."): len(incoming.entity_refs) > MOST_REFS,
        ("draft.capability_id", f"This conversation drafts for {drafts_for}."): (
            incoming.draft and incoming.draft["capability_id"] not in conversation.draft_capability_ids
        ),
    }
    refuse_issues([Issue("invalid_value", *fault) for fault, found in faults.items() if found])


def _require_text(text: str, name: str, most: int) -> None:
    require_storable(text, name)
    if len(text) > most:
        message = f"This has {len(text):,} characters, and the limit is {most:,}."
        raise Refusal.at(name, message)
