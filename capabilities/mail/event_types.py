from agentic.connections.models import Connection
from agentic.events.types import event_type
from capabilities.mail.forwarded import take_reply
from capabilities.mail.mailboxes import MAILBOX
from capabilities.mail.outbox import mail_is_kept

_FIELDS = ["thread_id", "message_id", "mailbox", "from", "subject", "body", "truncated"]


def _can_get_replies() -> bool:
    return mail_is_kept() or Connection.objects.filter(kind=MAILBOX, revoked_at=None).exists()


EMAIL_RECEIVED = event_type(
    "email.received", _FIELDS, by_signed_webhook=True, on_delivery=take_reply, has_other_source=_can_get_replies
)
EMAIL_AUTO_REPLIED = event_type("email.auto_replied", _FIELDS)
EMAIL_BOUNCED = event_type("email.bounced", [*_FIELDS, "recipients", "status"])
EMAIL_OPTED_OUT = event_type("email.opted_out", _FIELDS)
