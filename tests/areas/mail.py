from agentic.connections.models import Connection
from capabilities.mail.suppression import suppress
from tests.support import factories

FOR_VIEWERS = {"suppressions"}
FOR_MEMBERS = {"connections", "connection_add", "suppression_add"}

BUDGET = {"connection_id": "{mailbox}", "budget_class": "email.messages", "time_window": "day", "max_count": 5}

ROUTES = {
    "GET /connections": ("viewer", None),
    "GET /connections/providers": ("viewer", None),
    "POST /connections/link": ("member", {"provider": "imap"}),
    "PATCH /connections/{mailbox}": ("admin", {"send_window_start": "08:00", "send_window_end": "18:00"}),
    "GET /limits/action-budgets": ("viewer", None),
    "PUT /limits/action-budgets": ("admin", BUDGET),
    "GET /suppressions": ("viewer", None),
    "POST /suppressions": ("member", {"addresses": ["bob@acme.example"]}),
    "DELETE /suppressions/{suppression}": ("admin", None),
    "GET /connections/{mailbox}": ("owner", None),
    "POST /connections/{mailbox}/reconnect": ("owner", None),
    "POST /connections/{mailbox}/revoke": ("owner", None),
}
OPEN_ROUTES = {
    "GET /unsubscribe/{guess}": 404,
    "POST /unsubscribe/{guess}": 404,
    "GET /nylas/webhook?challenge=1": 200,
    "POST /nylas/webhook": 401,
}


def _mailbox(owner, name):
    """A row alone, which nothing polls."""
    identity = {"organization": owner.organization, "owner": owner.user, "provider": "imap", "kind": "mailbox"}
    return Connection.objects.create(**identity, display_name=name)


def owned(admin):
    return {"mailbox": str(_mailbox(admin, "a@b.example").id), "suppression": str(suppress("a@b.example", "manual").id)}


def furnish(owner, mark):
    return {
        "provider_name": "imap",
        "connection_id": _mailbox(factories.member(owner), mark).id,
        "suppression_id": suppress(f"{factories.unique('gone')}@acme.example", "manual", mark).id,
    }
