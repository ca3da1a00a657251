"""A mailbox behind Nylas. The connection's external id is its grant."""

import base64
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

import requests
from django.conf import settings
from nylas import Client
from nylas.models.errors import AbstractNylasApiError, AbstractNylasSdkError
from nylas.models.grants import Grant

from agentic.connections.models import Connection
from agentic.connections.providers import Account
from agentic.tools import ToolError
from agentic.tools.spec import ToolInterrupted
from capabilities.mail.addresses import normalize
from capabilities.mail.mime import as_bytes
from capabilities.mail.models import Message
from capabilities.mail.transports.port import (
    MOST_BYTES,
    TIMEOUT_SECONDS,
    Batch,
    Envelope,
    LoginRefused,
    MailboxDown,
    OverQuota,
    Send,
)

# Mail can be listed some time after its date, so each reading goes back this far.
OVERLAP_SECONDS = 3600
SEND_TIMEOUT_SECONDS = 90
# Nylas advises no longer pages, or the provider may answer 429.
BATCH = 20
_EXPIRED = "The mail provider no longer accepts this mailbox's sign-in."


def _client() -> Client:
    return Client(settings.NYLAS_API_KEY, settings.NYLAS_API_URI, TIMEOUT_SECONDS)


def _fault(error: AbstractNylasApiError) -> MailboxDown:
    """A 401 may also be about the deployment's key, which no member can mend by signing in again."""
    if str(getattr(error, "type", "")).startswith("grant."):
        return LoginRefused(_EXPIRED)
    return MailboxDown(f"Nylas answered {error.status_code}: {str(error)[:200]}")


@contextmanager
def _calling() -> Iterator[Client]:
    if not settings.NYLAS_API_KEY:
        raise MailboxDown("NYLAS_API_KEY is no longer set.")
    try:
        yield _client()
    except AbstractNylasApiError as error:
        raise _fault(error) from None
    except (AbstractNylasSdkError, requests.RequestException) as error:
        raise MailboxDown(f"Nylas did not answer as it should ({type(error).__name__}).") from None


def sign_in_url(state: str, return_url: str) -> str:
    # Without `smtp_required`, an IMAP account could be linked with no means to send.
    config = {"client_id": settings.NYLAS_CLIENT_ID, "redirect_uri": return_url, "state": state, "smtp_required": True}
    return _client().auth.url_for_oauth2(config)


def verify(values: dict[str, Any]) -> Account:
    with _calling() as nylas:
        exchange = {"client_id": settings.NYLAS_CLIENT_ID, "redirect_uri": values["return_url"], "code": values["code"]}
        grant = nylas.auth.exchange_code_for_token(exchange)
        folders = nylas.folders.list(grant.grant_id).data
    drafts = [folder.id for folder in folders if "\\Drafts" in (folder.attributes or ())]
    return Account(normalize(grant.email), grant.grant_id, {"draft_folders": drafts})


def delete_grant(grant_id: str) -> None:
    with suppress(LoginRefused), _calling() as nylas, _unless_gone():
        nylas.grants.destroy(grant_id)


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except AbstractNylasApiError as error:
        if error.status_code != 404 or isinstance(_fault(error), LoginRefused):
            raise


def _valid_grant(nylas: Client, grant_id: str) -> Grant:
    with _unless_gone():
        if (grant := nylas.grants.find(grant_id).data).grant_status == "valid":
            return grant
    raise LoginRefused(_EXPIRED)


@contextmanager
def sending(mailbox: Connection) -> Iterator[Send]:
    def send(message: Message) -> None:
        # Nylas remembers a key's errors too. A message that was refused comes back as a new row.
        overrides = {"timeout": SEND_TIMEOUT_SECONDS, "headers": {"Idempotency-Key": str(message.id)}}
        try:
            nylas.messages.send_raw_mime(mailbox.external_id, {"mime": as_bytes(message)}, overrides)
        except AbstractNylasApiError as error:
            # A 402 may have reached some of its recipients, and a 422 is an error in the middle of sending.
            is_partial = error.status_code == 402 and len(message.recipients) > 1
            if is_partial or error.status_code in (408, 409, 422) or error.status_code >= 500:
                raise ToolInterrupted(str(_fault(error))) from None
            if error.status_code == 429:
                asked = error.headers.get("Retry-After", "")
                pause = timedelta(seconds=min(int(asked), 86_400) if asked.isdecimal() else 1200)
                raise OverQuota("Its provider asked for a pause.", pause) from None
            fault = LoginRefused(_EXPIRED) if error.status_code == 403 else _fault(error)
            is_passing = isinstance(fault, LoginRefused) or error.status_code == 401
            raise (fault if is_passing else ToolError(str(fault), "mail_refused")) from None

    with _calling() as nylas:
        _valid_grant(nylas, mailbox.external_id)
    yield send


def read(mailbox: Connection, cursor: dict[str, Any], since: datetime) -> Generator[Batch]:
    """The cursor holds the messages of the overlap that have been dealt with, and their dates."""
    after = int(since.timestamp()) - OVERLAP_SECONDS
    seen = {message_id: date for message_id, date in cursor.items() if date >= after}
    drafts = set(mailbox.details["draft_folders"])
    with _calling() as nylas:
        grant = _valid_grant(nylas, mailbox.external_id)
        listed = {item.id: item for item in _list(nylas, grant, after)}.values()
        new = [item for item in listed if item.id not in seen and not drafts.intersection(item.folders or ())]
        # Nylas lists the newest first, and a reply must come after what it refers to.
        new.reverse()
        new.sort(key=lambda item: item.date)
        for start in range(0, len(new), BATCH):
            chunk = new[start : start + BATCH]
            seen = seen | {item.id: item.date for item in chunk}
            yield Batch([_envelope(nylas, grant, item) for item in chunk], seen)


def _list(nylas: Client, grant: Grant, after: int) -> Iterator[Any]:
    """Gmail leaves spam and trash out of a list that does not ask for them."""
    folders: list[dict[str, str]] = [{"in": "SPAM"}, {"in": "TRASH"}] if grant.provider == "google" else []
    for folder in [*folders, {}]:
        query = {"received_after": after, "limit": BATCH, "select": "id,grant_id,date,folders", **folder}
        while True:
            page = nylas.messages.list(grant.id, query)
            yield from page.data
            if not page.next_cursor:
                break
            query["page_token"] = page.next_cursor


def _envelope(nylas: Client, grant: Grant, item: Any) -> Envelope:
    fetch = cache(partial(_fetch, nylas, grant.id, item.id))
    return Envelope(_headers(nylas, grant, item.id) or fetch(), datetime.fromtimestamp(item.date, UTC), fetch)


def _headers(nylas: Client, grant: Grant, message_id: str) -> bytes:
    """Nothing unless they are the message's own. For IMAP and EWS, Nylas gives only those that it generates."""
    if grant.provider in ("google", "microsoft"):
        with _unless_gone():
            query = {"fields": "include_headers", "select": "id,grant_id,headers"}
            headers = nylas.messages.find(grant.id, message_id, query).data.headers or ()
            if any(header.name.lower() == "from" for header in headers):
                lines = (f"{header.name}: {' '.join(header.value.split())}\r\n" for header in headers)
                return "".join(lines).encode(errors="replace")
    return b""


def _fetch(nylas: Client, grant: str, message_id: str) -> bytes:
    with _calling(), _unless_gone():
        raw = nylas.messages.find(grant, message_id, {"fields": "raw_mime"}).data.raw_mime or ""
        return base64.urlsafe_b64decode(raw + "==")[:MOST_BYTES]
    return b""
