"""Carries a stored decision out, as the person who asked, and gives the fields of the reply."""

from typing import Any

from agentic.accounts.models import Member
from agentic.contracts.refusals import Reason, Refusal
from agentic.conversations.following import follow
from agentic.conversations.front_door.decisions import (
    Answer,
    ControlRun,
    Delegate,
    FillForm,
    FrontDoorOutcome,
    Remember,
)
from agentic.conversations.markup import link, plain
from agentic.conversations.models import Message
from agentic.lifecycle import run_manager
from agentic.memory.memories import NewMemory, remember
from agentic.policy.models import Decision
from agentic.policy.what_if import what_would_happen
from agentic.runs.models import Run, Source, Status


def act(actor: Member, message: Message, decision: FrontDoorOutcome) -> dict[str, Any]:
    match decision:
        case Answer():
            kind = Message.Kind.ERROR if decision.kind == "error" else Message.Kind.REPLY
            return {"kind": kind, "text": decision.text, "sources": decision.sources}
        case FillForm():
            return {"text": decision.text, "draft": decision.model_dump(include={"capability_id", "input"})}
        case Remember():
            return {"text": _remember(actor, decision.words)}
        case Delegate():
            return _started(message, _start(actor, message, decision))
        case ControlRun(action="retry"):
            return _started(message, run_manager.retry(actor, decision.run_id).run)
        case ControlRun():
            run = run_manager.cancel(actor, decision.run_id)
            words = "I have stopped {}." if run.status == Status.CANCELLED else "{} had already ended."
            return {"text": words.format(link(run, run.get_absolute_url()))}


def _remember(actor: Member, words: str) -> str:
    """Policy judges it as the tool's call. It is no run, and asks no approval, since every member could read those."""
    verdict, arguments = what_would_happen(actor, "memory.remember", {"text": words})
    if verdict.decision == Decision.DENY:
        raise Refusal(Reason.FORBIDDEN, verdict.reason)
    if verdict.decision == Decision.REQUIRE_APPROVAL:
        page = link("add it yourself", "/admin/memory/add/")
        return f"I have not kept that, since it needs approval. {plain(verdict.reason)} You can {page}."
    memory = remember(actor, NewMemory(**arguments))
    return f"I have added “{plain(words)}” to {link('your own memory', f'/admin/memory/{memory.id}/')}."


def _start(actor: Member, message: Message, decision: Delegate) -> Run:
    key = str(message.id)
    options: dict[str, Any] = {"source": Source.FRONT_DOOR, "owner": (follow, message.conversation_id)}
    if decision.capability_id:
        return run_manager.start_capability(actor, decision.capability_id, decision.input, key, **options).run
    command = run_manager.StartRunCommand(actor, decision.definition_id, decision.input, key, **options)
    return run_manager.start(command).run


def _started(message: Message, run: Run) -> dict[str, Any]:
    words = "I have started {}." if run.admitted and not run.ended else "I have asked to start {}."
    if message.conversation.shared:
        words += " I will tell you privately what it asks and finds."
    return {"text": words.format(link(run, run.get_absolute_url())), "run_id": run.id}
