"""A mailbox that is read over IMAP and sends over SMTP. Reading marks nothing as seen."""

import smtplib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from imapclient import IMAPClient

from agentic.connections.models import Connection
from agentic.connections.providers import Account
from capabilities.mail.mime import as_bytes
from capabilities.mail.models import Message
from capabilities.mail.smtp import refusals, said
from capabilities.mail.transports.port import MOST_BYTES, Batch, Envelope, OverQuota, Send
from capabilities.mail.transports.servers import Login, imap_session, is_passing, reaching, smtp_session

BATCH = 100
_QUOTA_STATUS = "5.4.5"  # What Gmail answers past its daily limit.


def _login(mailbox: Connection) -> Login:
    return {**mailbox.details, **mailbox.secrets()}


def verify(values: dict[str, Any]) -> Account:
    with imap_session(values) as client, smtp_session(values):
        client.select_folder("INBOX", readonly=True)
    return Account(values["address"])


@contextmanager
def sending(mailbox: Connection) -> Iterator[Send]:
    def send(message: Message) -> None:
        content = as_bytes(message)
        with refusals():
            try:
                client.sendmail(message.sender, message.recipients, content)
            except smtplib.SMTPResponseException as refusal:
                if said(refusal).startswith(_QUOTA_STATUS):
                    raise OverQuota("Its provider's daily limit was reached.", timedelta(days=1)) from None
                raise

    with smtp_session(_login(mailbox)) as client:
        yield send


def read(mailbox: Connection, cursor: dict[str, Any], since: datetime) -> Generator[Batch]:
    """The cursor holds each folder's UIDVALIDITY and next UID. A new UIDVALIDITY means that its UIDs have changed."""
    with imap_session(_login(mailbox)) as client:
        for folder in _folders(client):
            try:
                status = client.folder_status(folder, ["UIDVALIDITY", "UIDNEXT"])
            except client.Error as error:
                if folder.upper() == "INBOX" or is_passing(error):
                    raise
                continue  # Servers list folders that have gone, or that are someone else's.
            if cursor.get(folder) == [status[b"UIDVALIDITY"], status[b"UIDNEXT"]]:
                continue
            validity = client.select_folder(folder, readonly=True)[b"UIDVALIDITY"]
            known_validity, first = cursor.get(folder, (None, None))
            if known_validity == validity:
                # `n:*` also matches the last message, even if that is below n.
                uids = sorted(uid for uid in client.search(["UID", f"{first}:*"]) if uid >= first)
            else:
                uids = sorted(client.search(["SINCE", since.date() - timedelta(days=1)]))  # In the server's time zone.
            for start in range(0, len(uids) or 1, BATCH):
                chunk = uids[start : start + BATCH]
                at_the_end = [status[b"UIDNEXT"]] if start + BATCH >= len(uids) else []
                cursor = {**cursor, folder: [validity, max([uid + 1 for uid in chunk] + at_the_end)]}
                yield Batch(_envelopes(client, chunk), cursor)


def _folders(client: IMAPClient) -> list[str]:
    """Every one, since a rule or its reader may have moved a reply. Sent mail comes first, as replies refer to it."""
    listed = {name: {flag.lower() for flag in flags} for flags, _, name in client.list_folders()}
    if client.has_capability("X-GM-EXT-1") and any(b"\\all" in flags for flags in listed.values()):
        return [name for name, flags in listed.items() if flags & {b"\\all", b"\\junk", b"\\trash"}]
    unread = {b"\\noselect", b"\\nonexistent", b"\\drafts", b"\\all", b"\\flagged"}
    names = [name for name, flags in listed.items() if not flags & unread and name.lower() not in ("drafts", "outbox")]
    return sorted(names, key=lambda name: b"\\sent" not in listed[name])


def _envelopes(client: IMAPClient, uids: list[int]) -> list[Envelope]:
    found = client.fetch(uids, ["INTERNALDATE", "BODY.PEEK[HEADER]"]) if uids else {}
    return [
        Envelope(parts[b"BODY[HEADER]"] or b"", parts[b"INTERNALDATE"], partial(_fetch, client, uid))
        for uid, parts in sorted(found.items())
        if b"BODY[HEADER]" in parts
    ]


def _fetch(client: IMAPClient, uid: int) -> bytes:
    with reaching("The IMAP server"):
        return client.fetch([uid], [f"BODY.PEEK[]<0.{MOST_BYTES}>"]).get(uid, {}).get(b"BODY[]<0>") or b""


def file_as_sent(mailbox: Connection, messages: Sequence[Message]) -> None:
    """Most SMTP servers keep no copy, and people expect to find their mail in Sent."""
    with imap_session(_login(mailbox)) as client:
        if folder := client.find_special_folder(b"\\Sent"):
            for message in messages:
                client.append(folder, as_bytes(message), [b"\\Seen"], message.created_at)
