from collections.abc import Iterable

from django.urls import reverse

from agentic.context.sources import ContextItem, ContextRequest, Tier, context_source
from agentic.contracts.refs import ResourceRef
from agentic.memory.memories import recall, within_reach
from agentic.memory.models import Memory
from agentic.memory.privacy import keep_private

MATCHING, NEWEST = 8, 5


@context_source("memory", "Memory: this person's and the organization's", Tier.MEMORY)
def memories(request: ContextRequest) -> Iterable[ContextItem]:
    """The newest follow those that match, since a preference shares no word with the requests that it governs."""
    newest = list(within_reach(request.user_id)[: MATCHING + 1])
    if len(newest) > MATCHING:  # Otherwise these are all that there are.
        newest = [*recall(request.user_id, request.query, MATCHING), *newest[:NEWEST]]
    if any(memory.owner_id for memory in newest):
        keep_private(request.subject_id)
    return map(_item, dict.fromkeys(newest))


def _item(memory: Memory) -> ContextItem:
    whose = "Your memory" if memory.owner_id else "The organization's memory"
    ref = ResourceRef("memory", str(memory.id), f"{whose} of {memory.created_at:%Y-%m-%d}")
    return ContextItem(
        ref, memory.text, reverse("admin:memory", args=[memory.id]), memory.refs, private=bool(memory.owner_id)
    )
