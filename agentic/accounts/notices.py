"""The platform's own mail to members, as distinct from what runs send."""

import logging
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage

from agentic.accounts.members import active_members
from agentic.accounts.models import Role

logger = logging.getLogger(__name__)


def admin_addresses() -> list[str]:
    return list(active_members().filter(role=Role.ADMIN).values_list("user__email", flat=True))


def mail_is_private() -> bool:
    """Whether mail goes to its recipient alone. Admins read the Outbox, so no credential may be sent there."""
    return settings.EMAIL_BACKEND not in ("", settings.OUTBOX_BACKEND)


def notify(addresses: Sequence[str], subject: str, body: str) -> bool:
    """Whether it reached anyone. Each gets a mail of their own, so that one bad address stops no other."""
    reached = False
    for address in addresses if settings.EMAIL_BACKEND else ():
        # The header keeps out-of-office replies from coming back.
        mail = EmailMessage(" ".join(subject.split()), body, to=[address], headers={"Auto-Submitted": "auto-generated"})
        try:
            reached |= bool(mail.send())
        except OSError as error:
            logger.warning("A notice was not sent: %s", error)
    return reached
