"""A draft conversation inside a product's form: the person describes what they want, and the form is filled in."""

from functools import cached_property
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRefresh

from agentic.accounts.tenancy import find
from agentic.console.chat.bubbles import Bubble
from agentic.console.forms import idempotency_key
from agentic.console.middleware import MemberRequest
from agentic.contracts.refusals import Refusal
from agentic.conversations import gateway
from agentic.conversations.models import Conversation, Message

SHOWN_MESSAGES = 6
FIELD = "describe"


class FormHelper:
    """Include `console/chat/form_helper.html` in the form, with this as `helper`. It sends with the whole form."""

    def __init__(self, request: MemberRequest, capability_id: str) -> None:
        self._request, self._capability_id = request, capability_id
        self.key, self.typed = uuid4(), request.POST.get(FIELD, "")
        self._conversation: Conversation | None = None
        if asked := request.GET.get("conversation"):
            self._conversation = find(gateway.listed(request.member, capability_id), asked)

    @cached_property
    def bubbles(self) -> list[Bubble]:
        newest = Message.objects.filter(conversation=self._conversation).order_by("-created_at")
        return [Bubble(message) for message in reversed(newest[:SHOWN_MESSAGES])] if self._conversation else []

    @property
    def is_waiting(self) -> bool:
        return any(bubble.message.unanswered for bubble in self.bubbles)

    @property
    def input(self) -> dict[str, Any]:
        """The latest draft. It may lack required fields, and after a failed turn it is what the person sent."""
        return next((b.message.draft["input"] for b in reversed(self.bubbles) if b.message.draft), {})

    def respond(self, current: dict[str, Any] | None) -> HttpResponse | None:
        """The answer to a request that is the helper's own. `current` is the input as the form now has it."""
        if "X-Awaits-Draft" in self._request.headers:
            return HttpResponse(status=204) if self.is_waiting else HttpResponseClientRefresh()
        if f"{FIELD}_button" not in self._request.POST:
            return None
        try:
            conversation = self._send(current or self.input)
        except Refusal as refusal:
            # Not None, which the view would take for its own button.
            messages.error(self._request, refusal.advice)
            return redirect(self._request.get_full_path())
        query = self._request.GET.copy()
        query["conversation"] = str(conversation.id)
        return redirect(f"{self._request.path}?{query.urlencode()}")

    @transaction.atomic
    def _send(self, current: dict[str, Any]) -> Conversation:
        member, key = self._request.member, idempotency_key(self._request.POST.get(f"{FIELD}_key", ""), self.typed)
        conversation = self._conversation or gateway.open_conversation(
            member, key=key, draft_capability_ids=[self._capability_id]
        )
        draft = {"capability_id": self._capability_id, "input": current}
        gateway.receive(gateway.NormalizedMessage(member, conversation.id, self.typed, key, draft=draft))
        return conversation
