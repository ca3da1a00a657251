"""All that one turn knows: the past, the shortlist, the conversation's runs and a little context."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import F
from django.utils import timezone

from agentic.accounts.models import Member
from agentic.context.builder import ContextBrief, build_context
from agentic.context.refs import refs_in
from agentic.context.sources import SOURCES, ContextRequest, Tier
from agentic.contracts.context_policy import ContextPolicy
from agentic.contracts.payloads import fit
from agentic.contracts.values import encode
from agentic.conversations.following import runs_of
from agentic.conversations.front_door import prompts
from agentic.conversations.front_door.history import PastTurn, as_messages, past_turns
from agentic.conversations.index import Candidate, shortlist, startable
from agentic.conversations.models import Message
from agentic.runs.models import Run

CONTEXT_TOKENS = 2000
MOST_RUNS = 8
RUN_FIELDS = ("definition_id", "definition_name", "status", "waiting_on", "error", "result")
RESULT_BYTES = 2000
# A message this short may lean on the one before it: "and in Germany?"
FOLLOW_UP_WORDS = 8


@dataclass(frozen=True)
class Briefing:
    actor: Member
    message: Message

    @cached_property
    def turns(self) -> list[PastTurn]:
        return past_turns(self.message.conversation)

    @cached_property
    def runs(self) -> list[Run]:
        """Those under way come first, and then the newest."""
        if not (self.message.conversation.summary or any(turn.reply.run_id for turn in self.turns)):
            return []
        runs = runs_of(self.message.conversation_id, self.message.conversation.created_by_id).only(*RUN_FIELDS)
        return list(runs.order_by(F("ended_at").desc(nulls_first=True), "-created_at")[:MOST_RUNS])

    @cached_property
    def candidates(self) -> list[Candidate]:
        conversation = self.message.conversation
        if drafts_for := conversation.draft_capability_ids:
            return [found for found in startable(self.actor) if found.capability_id in drafts_for]
        if pinned := conversation.pinned_definition_id:
            return [found for found in startable(self.actor) if found.definition_id == pinned]
        lately = [run.definition_id for run in self.runs[:2]]
        # After a clarification, the words that name the work are in an earlier message.
        clarified = [turn.asked.text for turn in self.turns[-3:] if turn.clarifies]
        return shortlist(self.actor, " ".join([*clarified, self._earlier, self.message.text]), lately)

    @property
    def is_stranded(self) -> bool:
        conversation = self.message.conversation
        return bool(conversation.pinned_definition_id or conversation.draft_capability_ids) and not self.candidates

    @cached_property
    def context(self) -> ContextBrief:
        shared = self.message.conversation.shared
        sources = [name for name, source in SOURCES.items() if not (shared and source.tier == Tier.MEMORY)]
        # A record stays in scope for the turns that follow the one that named it.
        named = [self.message.entity_refs, *(turn.asked.entity_refs for turn in reversed(self.turns))]
        refs = list(refs_in(named))
        request = ContextRequest(self.actor.user_id, self.message.id, self.message.text, refs, self._earlier)
        return build_context(ContextPolicy.model_construct(sources=sources, max_tokens=CONTEXT_TOKENS), request)

    @cached_property
    def _earlier(self) -> str:
        return self.turns[-1].asked.text if self.turns and len(self.message.text.split()) < FOLLOW_UP_WORDS else ""

    def prompt(self) -> dict[str, Any]:
        """What changes least comes first, where a vendor's cache can find it."""
        conversation = self.message.conversation
        drafts = bool(conversation.draft_capability_ids)
        sections = {
            "Targets": "\n".join(found.line for found in self.candidates),
            "Pinned": conversation.pinned_definition_id and prompts.PINNED,
            "Today": f"{timezone.now():%A, %Y-%m-%d} (UTC). You speak with {self.actor.user.email}.",
            "Summary of earlier turns": conversation.summary and _line(conversation.summary),
            "The form now": drafts and _line(self._form),
            "Runs of this conversation": "\n".join(_line(self._shown(run)) for run in self.runs),
        }
        parts = [f"# {title}\n\n{text}" for title, text in sections.items() if text]
        targets, run_ids = [found.target for found in self.candidates], [str(run.id) for run in self.runs]
        return {
            "system_prompt": "\n\n".join([prompts.DRAFT if drafts else prompts.CHAT, *parts, self.context.text]),
            "tools": prompts.calls_for(targets, run_ids, drafts=drafts),
            **as_messages(self.turns, self.message.text),
        }

    @property
    def _form(self) -> dict[str, Any] | None:
        earlier = (said.draft for turn in reversed(self.turns) for said in (turn.reply, turn.asked))
        return next(filter(None, [self.message.draft, *earlier]), None)

    def _shown(self, run: Run) -> dict[str, Any]:
        shown = {"run_id": run.id, "name": run.definition_name, "status": run.status, "waiting_on": run.waiting_on}
        if self.message.conversation.shared or not run.ended:
            return shown
        outcome = {"error": run.error, **(run.result or {})}
        return shown | {
            name: fit(outcome[name], RESULT_BYTES)[0] for name in ("error", "output", "refs") if outcome.get(name)
        }


def _line(value: Any) -> str:
    return encode(value).decode()
