"""Takes a conversation's turns, one at a time and in order: decide, store the decision, act, reply."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentic.accounts.members import acting_member
from agentic.accounts.models import Member
from agentic.contracts.refusals import Refusal
from agentic.conversations.front_door.acting import act
from agentic.conversations.front_door.asking import ask_model
from agentic.conversations.front_door.briefing import Briefing
from agentic.conversations.front_door.checks import checked
from agentic.conversations.front_door.decisions import OUTCOME, FrontDoorOutcome, trouble
from agentic.conversations.front_door.summaries import is_long, summarize
from agentic.conversations.markup import plain
from agentic.conversations.models import Message
from agentic.conversations.output import say
from agentic.db.connection import query
from agentic.engine.port import Lane
from agentic.jobs.registry import job
from agentic.observability import live
from agentic.runs.backoff import retry_time

# A person is waiting, so a turn gives up much sooner than a run does.
MOST_ATTEMPTS = 3
LONGEST_PAUSE = timedelta(seconds=30)
BROKEN = "Something went wrong on the server, so I could not answer. Its log says why."


def _unanswered(conversation_id: UUID) -> QuerySet[Message]:
    waiting = Message.objects.filter(conversation_id=conversation_id, unanswered=True)
    return waiting.select_related("conversation").order_by("created_at")


def _give_up(conversation_id: UUID) -> None:
    for message in _unanswered(conversation_id):
        _refuse(message, BROKEN)


@job("conversations.answer", lane=Lane.INTERACTIVE, on_give_up=_give_up)
def answer(conversation_id: UUID) -> datetime | None:
    if not (waiting := list(_unanswered(conversation_id)[:2])):
        return None
    return _take_turn(waiting[0]) or (timezone.now() if waiting[1:] else None)


def _take_turn(message: Message) -> datetime | None:
    """Gives when to try again, if the model was away."""
    if not (actor := acting_member(message.conversation.created_by_id)):
        _refuse(message, "You no longer have the right to chat in this organization.")
    elif not message.decision and (again := _decide(actor, message)):
        return again
    else:
        try:
            _carry_out(actor, message)
        except Refusal as refusal:
            _refuse(message, f"I could not do that. {plain(refusal.message)}")
    return None


@transaction.atomic
def _carry_out(actor: Member, message: Message) -> None:
    """A run and the reply that names it commit together. The decision is read back: the one stored first counts."""
    if closed := _close(message):
        _reply(message, **act(actor, message, OUTCOME.validate_json(closed["decision"])))


def _decide(actor: Member, message: Message) -> datetime | None:
    if message.retry_at and message.retry_at > timezone.now():
        return message.retry_at
    undecided = Message.objects.filter(pk=message.pk, decision__isnull=True)

    def store(decision: FrontDoorOutcome) -> None:
        undecided.update(decision=decision.model_dump())

    # Counted first, so that a turn that keeps crashing ends too.
    undecided.update(attempts=(attempt := message.attempts + 1))
    if attempt > MOST_ATTEMPTS:
        store(trouble(BROKEN))
        return None
    briefing = Briefing(actor, message)
    if briefing.is_stranded:
        store(trouble("What this chat is for has been disabled, or you may no longer start it. Open a new chat."))
        return None
    on_text = partial(live.announce_text, message.conversation_id, turn_id=message.id, attempt=attempt)
    fault = ask_model(
        actor,
        message.id,
        lambda: {**briefing.prompt(), "on_text": on_text},
        lambda turn: store(checked(turn, briefing)),
    )
    if fault:
        again = retry_time(attempt, fault.retry_after)
        if fault.retryable and attempt < MOST_ATTEMPTS and again < timezone.now() + LONGEST_PAUSE:
            undecided.update(retry_at=again)
            return again
        store(trouble(f"I could not answer, and nothing was started. {plain(fault.failure.message)}"))
    elif is_long(briefing.turns):
        summarize.enqueue(message.conversation_id)
    return None


@transaction.atomic
def _refuse(message: Message, text: str) -> None:
    if _close(message):
        _reply(message, kind=Message.Kind.ERROR, text=text)


def _close(message: Message) -> dict[str, Any] | None:
    """Gives the stored decision to one caller only, even if a worker that has lost its lease is still at it."""
    rows = query(
        "UPDATE messages SET unanswered = false WHERE id = %(id)s AND unanswered RETURNING decision::text",
        {"id": message.id},
    )
    return rows[0] if rows else None


def _reply(message: Message, kind: str = Message.Kind.REPLY, **fields: Any) -> None:
    say(message, kind, f"reply:{message.id}", **fields)
