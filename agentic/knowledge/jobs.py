"""Each job has the organization as its subject, so that one organization takes at most two of the worker's slots."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agentic.jobs.registry import job
from agentic.knowledge import reading
from agentic.knowledge.indexing import embed_some
from agentic.knowledge.models import Document, Passage
from agentic.knowledge.vector_indexes import tend_index
from agentic.knowledge.vectors import CannotEmbed

RETRY_AFTER = timedelta(minutes=1)


def _skip_the_culprit(organization_id: UUID) -> None:
    if unread := reading.next_unread():
        reading.fail(unread, "The worker failed on it several times. Its log has the cause.")
        read_documents.enqueue(organization_id)


@job("knowledge.read", on_give_up=_skip_the_culprit)
def read_documents(organization_id: UUID) -> datetime | None:
    if unread := reading.next_unread():
        reading.read(unread)
    embed_passages.enqueue(organization_id)
    return timezone.now() if unread else None


def _wait_and_say(organization_id: UUID, why: str = "The worker keeps failing. Its log has the cause.") -> None:
    Document.objects.filter(pk__in=Passage.objects.filter(model="").values("document")).update(delay=why)
    embed_passages.enqueue(organization_id, timezone.now() + RETRY_AFTER)


@job("knowledge.embed", on_give_up=_wait_and_say)
def embed_passages(organization_id: UUID) -> datetime | None:
    try:
        embedded = embed_some(made_by="")
    except CannotEmbed as fault:
        _wait_and_say(organization_id, str(fault))
        return None
    Document.objects.exclude(delay=None).update(delay=None)
    is_indexed = tend_index(settings.EMBEDDING_MODEL)
    return timezone.now() if embedded else None if is_indexed else timezone.now() + RETRY_AFTER
