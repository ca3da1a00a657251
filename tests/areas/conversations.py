from agentic.conversations import gateway
from agentic.conversations.models import Message
from agentic.conversations.output import say
from tests.support import factories

# A conversation's own page opens to nobody but its person, whatever their role.
FOR_MEMBERS = {"chat", "conversation_send", "conversation_delete", "slack", "slack_unlink"}

ROUTES = {
    "GET /conversations": ("member", None),
    "POST /conversations": ("member", {"title": "New"}),
    "DELETE /conversations/{conversation}": ("owner", None),
    "GET /conversations/{conversation}/messages": ("owner", None),
    "POST /conversations/{conversation}/messages": ("owner", {"text": "Hello"}),
    "GET /conversations/{conversation}/stream": ("owner", None),
}
OPEN_ROUTES = {"POST /slack/{organization}/events": 401, "POST /slack/{organization}/actions": 401}


def owned(admin):
    return {"conversation": str(gateway.open_conversation(admin).id)}


def furnish(owner, mark):
    conversation = gateway.open_conversation(owner)
    asked, _ = gateway.receive(gateway.NormalizedMessage(owner, conversation.id, mark, factories.unique("key")))
    Message.objects.filter(pk=asked.pk).update(unanswered=False, decision={"kind": "answer", "text": mark})
    source = {"number": 1, "kind": "page", "id": "1", "label": mark, "url": "/admin/chat/"}
    say(asked, Message.Kind.REPLY, "reply", f"{mark} [1]", sources=[source])
    return {"conversation_id": conversation.id}
