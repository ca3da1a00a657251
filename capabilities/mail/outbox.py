from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from agentic.accounts.tenancy import current_tenant
from capabilities.mail.models import OutboxMessage


class OutboxBackend(BaseEmailBackend):
    """Keeps mail where the organization's admins can read it."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            OutboxMessage.objects.create(
                organization_id=current_tenant(),
                message_id=message.extra_headers.get("Message-ID", ""),
                to=", ".join(message.to),
                subject=str(message.subject),
                body=str(message.body),
            )
        return len(email_messages)


def mail_is_kept() -> bool:
    return bool(settings.EMAIL_BACKEND == settings.OUTBOX_BACKEND)
