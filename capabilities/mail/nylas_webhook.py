"""Nylas's notifications. They are hints: the mailbox itself is then read, as a poll would read it."""

import gzip
import hmac
from datetime import UTC, datetime

from django.conf import settings
from django.db import transaction
from django.db.models import F
from pydantic import AliasPath, BaseModel, Field, ValidationError

from agentic.accounts.tenancy import tenant
from agentic.connections.lookup import connections_to
from agentic.contracts.refusals import Reason, Refusal
from capabilities.mail.jobs import poll
from capabilities.mail.models import Bookmark


class _Notification(BaseModel):
    grant_id: str = Field(validation_alias=AliasPath("data", "object", "grant_id"))
    date: int | None = Field(None, validation_alias=AliasPath("data", "object", "date"), ge=0, lt=2**33)


def receive(body: bytes, signature: str) -> None:
    expected = hmac.new(settings.NYLAS_WEBHOOK_SECRET.encode(), body, "sha256").hexdigest()
    if not (settings.NYLAS_WEBHOOK_SECRET and hmac.compare_digest(expected.encode(), signature.encode())):
        raise Refusal(Reason.UNAUTHENTICATED, "The signature was not accepted. Check NYLAS_WEBHOOK_SECRET.")
    try:
        # A webhook may be set to compress. Its signature is then of the compressed bytes.
        subject = _Notification.model_validate_json(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
    except ValidationError:
        return  # It is about no mailbox. Any answer but 200 would count against the webhook.
    for mailbox in connections_to("nylas", subject.grant_id):
        with tenant(mailbox.organization_id), transaction.atomic():
            if subject.date:
                # A provider that was behind announces mail from before the point that has been read.
                dated = max(datetime.fromtimestamp(subject.date, UTC), mailbox.created_at)
                passed = Bookmark.objects.filter(mailbox=mailbox, read_up_to__gt=dated)
                passed.update(read_up_to=dated, version=F("version") + 1)
            poll.enqueue(mailbox.id)
