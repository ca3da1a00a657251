"""Reads what is new in a mailbox. The poll does, and so does every send."""

import time
from contextlib import closing

from django.db.models import F, Max, Min
from django.utils import timezone

from agentic.connections.connecting import mark_needs_reauth
from agentic.connections.models import Connection
from agentic.contracts.redaction import redact_fault
from agentic.db.connection import release_connection
from capabilities.mail.incoming.matching import MEMORY, sent_from
from capabilities.mail.incoming.receiving import receive
from capabilities.mail.mailboxes import transport
from capabilities.mail.models import Bookmark
from capabilities.mail.transports.port import LoginRefused, MailboxDown

SLICE_SECONDS = 15


def start_reading(mailbox: Connection) -> None:
    """An address that was connected before may have had replies in between."""
    now = timezone.now()
    earlier = Bookmark.objects.filter(mailbox__display_name=mailbox.display_name).aggregate(at=Max("read_up_to"))
    lately = sent_from(mailbox.display_name).filter(created_at__gt=now - MEMORY)
    since = earlier["at"] or lately.aggregate(at=Min("created_at"))["at"] or now
    Bookmark.objects.get_or_create(
        mailbox=mailbox, defaults={"organization_id": mailbox.organization_id, "read_up_to": since}
    )


def read_mailbox(mailbox: Connection) -> bool:
    """Whether all that had come by now has been dealt with. A long backlog takes several calls."""
    if not mailbox.works:
        raise MailboxDown(f"{mailbox} is not connected.")
    noted = Connection.objects.filter(pk=mailbox.id, status=mailbox.status)
    try:
        is_whole = _read_slice(mailbox)
    except LoginRefused as fault:
        mark_needs_reauth(mailbox, str(fault))
        raise
    except MailboxDown as fault:
        noted.update(fault=redact_fault(str(fault)))
        raise
    if mailbox.fault:
        noted.update(fault="")
    return is_whole


def _read_slice(mailbox: Connection) -> bool:
    began, deadline = timezone.now(), time.monotonic() + SLICE_SECONDS
    bookmark = Bookmark.objects.get(mailbox=mailbox)

    def save(**changes: object) -> None:
        unmoved = Bookmark.objects.filter(mailbox=mailbox, version=bookmark.version)
        # A reader that has been overtaken reads on for its own sake, and can never save again.
        bookmark.version = bookmark.version + 1 if unmoved.update(**changes, version=F("version") + 1) else -1
        release_connection()

    release_connection()
    with closing(transport(mailbox.provider).read(mailbox, bookmark.cursor, bookmark.read_up_to)) as batches:
        for batch in batches:
            for envelope in batch.envelopes:
                receive(mailbox.display_name, mailbox, envelope)
            save(cursor=batch.cursor)
            if time.monotonic() > deadline:
                return False
    save(read_up_to=began)
    return True
