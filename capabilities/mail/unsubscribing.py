"""The one-click link in an email to one person."""

from django.db import transaction

from agentic.accounts.tenancy import all_tenants, tenant
from agentic.contracts.refusals import Reason, Refusal
from agentic.triggers.router import publish
from capabilities.mail.event_types import EMAIL_OPTED_OUT
from capabilities.mail.hooks import tell_news
from capabilities.mail.models import Message, Suppression
from capabilities.mail.suppression import store


def message_with_link(token: str) -> Message:
    with all_tenants():
        if message := Message.objects.select_related("organization").filter(unsubscribe_token=token).first():
            return message
    raise Refusal(Reason.NOT_FOUND, "This link is not known. Reply to the email and ask to be taken off the list.")


def unsubscribe(message: Message) -> None:
    """The message's recipient has used its link."""
    address = message.recipients[0] if message.recipients else None
    with tenant(message.organization_id), transaction.atomic():
        _, is_news = store(message.recipient_digest, address, Suppression.Reason.OPTED_OUT, "Used the link.")
        if is_news and address:
            data = {"thread_id": message.thread_id, "from": address, "mailbox": message.sender}
            publish(message.organization_id, EMAIL_OPTED_OUT, data, producer="mail")
            tell_news(address, message.thread_id)
