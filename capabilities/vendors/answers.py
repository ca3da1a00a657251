"""Questions for sources, and the answers that spare asking one twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentic.accounts.tenancy import current_tenant
from agentic.contracts.keys import fingerprint
from agentic.contracts.redaction import redact
from capabilities.intelligence.findings import Finding
from capabilities.intelligence.models import Answer, SharedAnswer, Subject
from capabilities.intelligence.sources import is_fictional
from capabilities.vendors.access import Source
from capabilities.vendors.calling import Paid

FRESH_FOR = timedelta(days=30)
# A source that had nothing, or a site that was down, is worth asking again sooner.
EMPTY_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Question:
    """`ask` talks to the source and not to the database. `keep` records a finding, or passes over it.

    One that is `about` a company or person asks for its profile. That answer stays fresh, and may be shared.
    """

    source: Source
    about: Subject | Sequence[Any]
    keep: Callable[[Finding], Subject | None]
    ask: Callable[[], Paid[list[Finding]]] = lambda: Paid([])

    @property
    def subject(self) -> Subject | None:
        return self.about if isinstance(self.about, Subject) else None

    @property
    def own_key(self) -> str:
        return self._key(self.subject.id if self.subject else self.about)

    @property
    def shared_key(self) -> str | None:
        anchor = self.subject and getattr(self.subject, self.subject.ANCHOR)
        return self._key(anchor) if anchor and not is_fictional(self.source.name) else None

    def _key(self, topic: Any) -> str:
        return fingerprint([self.source.name, topic])[:32]


def own_answer(question: Question, call_key: str, *, refresh: bool) -> Answer | None:
    usable, now = Q(call_key=call_key), timezone.now()
    if question.subject and not refresh:
        usable |= Q(answered_at__gt=now - FRESH_FOR, row_ids__len__gt=0) | Q(answered_at__gt=now - EMPTY_FOR)
    return Answer.objects.filter(usable, question=question.own_key).order_by("-answered_at").first()


@transaction.atomic
def adopt_shared_answer(question: Question, call_key: str) -> list[UUID] | None:
    fresh = SharedAnswer.objects.filter(answered_at__gt=timezone.now() - FRESH_FOR)
    if not (key := question.shared_key) or not (shared := fresh.filter(pk=key).first()):
        return None
    rows = filter(None, (question.keep(Finding(**found)) for found in shared.findings))
    return _note(question, call_key, rows, shared.answered_at)


@transaction.atomic
def store_answer(question: Question, call_key: str, findings: list[Finding]) -> list[UUID]:
    now = timezone.now()
    findings = [Finding(**redact(finding.model_dump(), by_name=False)) for finding in findings]
    kept = [(row, finding) for finding in findings if (row := question.keep(finding))]
    if question.shared_key and kept and all(row.shareable for row, _ in kept):
        # The day alone, so that the hour at which somebody worked is not passed on.
        day = now.replace(hour=0, minute=0, second=0, microsecond=0)
        shared = {"findings": [finding.model_dump(mode="json") for _, finding in kept], "answered_at": day}
        SharedAnswer.objects.update_or_create(shared, question=question.shared_key)
    return _note(question, call_key, (row for row, _ in kept), now)


def _note(question: Question, call_key: str, rows: Iterable[Subject], at: datetime) -> list[UUID]:
    row_ids = list(dict.fromkeys(row.id for row in rows))
    if question.subject:
        type(question.subject).objects.filter(pk__in=row_ids).update(last_enriched_at=at)
    answer = Answer(
        organization_id=current_tenant(), question=question.own_key, call_key=call_key, row_ids=row_ids, answered_at=at
    )
    Answer.objects.bulk_create([answer], ignore_conflicts=True)
    return row_ids
