"""Adding, replacing and deleting an organization's documents. The worker does the reading."""

from urllib.parse import urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from agentic.accounts.audit import audit
from agentic.accounts.editing import lock_organization
from agentic.accounts.models import Member, Role
from agentic.accounts.tenancy import find
from agentic.contracts.limits import NAME_LENGTH
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import require_storable
from agentic.knowledge.extraction.formats import ADVICE, kind_of
from agentic.knowledge.jobs import read_documents
from agentic.knowledge.models import Document, Unread, with_progress

URL_LENGTH = 2000


@transaction.atomic
def add_file(actor: Member, name: str, content: bytes) -> Document:
    _take_turn(actor)
    _check_file(name, content)
    document = Document.objects.create(organization_id=actor.organization_id, name=name)
    return _queue(actor, "document.added", document, name, content)


@transaction.atomic
def add_url(actor: Member, url: str) -> Document:
    _take_turn(actor)
    url = url.strip()
    if fault := _fault_of(url):
        raise Refusal.at("url", fault)
    if Document.objects.filter(url=url).exists():
        raise Refusal(Reason.IN_USE, "This address has been added already. Open it, and choose Fetch again.")
    document = Document.objects.create(organization_id=actor.organization_id, name=url[:NAME_LENGTH], url=url)
    return _queue(actor, "document.added", document, document.name, None)


@transaction.atomic
def replace_file(actor: Member, document_id: UUID, name: str, content: bytes) -> Document:
    """The old version stays in use until the new one has been read."""
    document = _editable(actor, document_id)
    if document.url:
        raise Refusal(Reason.WRONG_STATE, "This document comes from an address. Fetch it again instead.")
    _check_file(name, content, document_id)
    return _queue(actor, "document.replaced", document, name, content)


@transaction.atomic
def fetch_again(actor: Member, document_id: UUID) -> Document:
    document = _editable(actor, document_id)
    if not document.url:
        raise Refusal(Reason.WRONG_STATE, "This document was uploaded. Replace it with a new file instead.")
    return _queue(actor, "document.fetched", document, document.name, None)


@transaction.atomic
def delete_document(actor: Member, document_id: UUID) -> None:
    document = _editable(actor, document_id)
    audit(actor, "document.deleted", document)
    document.delete()


def _take_turn(actor: Member) -> None:
    actor.require(Role.ADMIN, "change the knowledge")
    lock_organization()


def _editable(actor: Member, document_id: UUID) -> Document:
    _take_turn(actor)
    return find(Document.objects.select_for_update(), document_id)


def _check_file(name: str, content: bytes, replacing: UUID | None = None) -> None:
    require_storable(name, "The file's name")
    if len(name) > NAME_LENGTH:
        raise Refusal(Reason.INVALID_INPUT, f"A file's name has at most {NAME_LENGTH} characters.")
    if not kind_of(name):
        raise Refusal(Reason.INVALID_INPUT, f"“{name}” is not of a kind that can be read. {ADVICE}")
    if not content:
        raise Refusal(Reason.INVALID_INPUT, f"“{name}” is empty.")
    # Two versions side by side would have agents quote the one that is out of date.
    if Document.objects.filter(name=name, url=None).exclude(Q(pk=replacing)).exists():
        raise Refusal(Reason.DUPLICATE_NAME, f"There is already a document called “{name}”. Open it to replace it.")


def _fault_of(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "This is not a valid address."
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return "Give a whole address that starts with https:// or http://."
    if "@" in parts.netloc:
        return "Leave out the login, which everyone in the organization would see. Upload the file instead."
    return f"An address has at most {URL_LENGTH:,} characters." if len(url) > URL_LENGTH else None


def _queue(actor: Member, action: str, document: Document, name: str, content: bytes | None) -> Document:
    Unread.objects.filter(document=document).delete()
    Unread.objects.create(organization_id=actor.organization_id, document=document, name=name, content=content)
    Document.objects.filter(pk=document.pk).update(error=None)
    audit(actor, action, document)
    read_documents.enqueue(actor.organization_id)
    return with_progress().get(pk=document.pk)
