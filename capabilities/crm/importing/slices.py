"""Works out in memory what some rows do to the CRM. A preview stops there, and an import then stores it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID, uuid5

from django.utils import timezone

from agentic.contracts.identities import company_domain
from agentic.contracts.refusals import Refusal
from agentic.db.bulk import store_rows
from agentic.db.fields import new_id
from agentic.tables.reading import Row
from capabilities.crm import records
from capabilities.crm.authors import Author
from capabilities.crm.importing.cells import RowFacts, facts_of
from capabilities.crm.importing.columns import labels
from capabilities.crm.kinds import PARTIES
from capabilities.crm.matching import Matcher, lacks, merged
from capabilities.crm.models import Company, Import, Party, Person
from capabilities.crm.writing import named


@dataclass(frozen=True)
class Outcome:
    row: Row
    result: Literal["created", "updated", "unchanged", "failed"]
    record: Party | None = None
    message: str = ""


class Slice:
    """Make it in a transaction, since it locks the records that its rows may be about."""

    def __init__(self, author: Author, job: Import, rows: Sequence[Row]) -> None:
        self._author, self._job, self._labels = author, job, labels(job.kind)
        # Each record that is to be written, with the names of what changed in it. None is for a new one.
        self.touched: dict[Party, list[str] | None] = {}
        read = [self._read(row) for row in rows]
        sound = [facts for facts in read if isinstance(facts, RowFacts)]
        own = self._with_local_ids(PARTIES[job.kind], [facts.own for facts in sound])
        if job.kind == "company":
            self._companies = Matcher(Company, own)
        else:
            self._companies = Matcher(Company, self._with_local_ids(Company, [facts.company for facts in sound]))
            employers = ({"company_id": known} for known in self._companies.loaded)
            self._people = Matcher(Person, [*map(records.with_full_name, own), *employers])
        self.outcomes = [self._outcome(row, facts) for row, facts in zip(rows, read, strict=True)]

    def _read(self, row: Row) -> RowFacts | str:
        try:
            return row.fault or facts_of(self._job.kind, self._job.mapping, row.cells)
        except Refusal as refusal:
            return refusal.message

    def _with_local_ids(self, model: type[Party], every: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """An id from another CRM always stands for the same new id here, so that its records stay apart."""
        with_id = [facts for facts in every if "id" in facts]
        ours = set(model.objects.filter(id__in=[facts["id"] for facts in with_id]).values_list("id", flat=True))
        for facts in with_id:
            if facts["id"] not in ours:
                facts["id"] = uuid5(self._author.organization_id, str(facts["id"]))
        return every

    def _outcome(self, row: Row, facts: RowFacts | str) -> Outcome:
        if isinstance(facts, str):
            return Outcome(row, "failed", message=facts)
        try:
            if self._job.kind == "company":
                return self._take(row, self._companies, self._companies.find(facts.own), facts.own)
            return self._take_person(row, facts)
        except Refusal as refusal:
            return Outcome(row, "failed", message=refusal.advice)

    def _take_person(self, row: Row, facts: RowFacts) -> Outcome:
        """Whatever can refuse the row comes first, so that a refused row leaves no company behind."""
        own, clues = facts.own, records.with_full_name(facts.own)
        company: Party | None = self._companies.find(facts.company) if facts.company else None
        # Nobody is known to work at a company that is new.
        person = self._people.find(
            {**clues, "company_id": company.id if company else new_id() if facts.company else None}
        )
        if not person:
            records.require_complete(Person, clues)
        if facts.company:
            company = self._take(row, self._companies, company, facts.company, gently=True).record
        return self._take(row, self._people, person, {**own, "company_id": company.id} if company else own)

    def _take(
        self, row: Row, matcher: Matcher[Any], match: Party | None, facts: dict[str, Any], *, gently: bool = False
    ) -> Outcome:
        """A person's row names their company, and so only ever fills in what that company lacks."""
        if not match:
            record = records.blank(self._author, matcher.model)
            records.apply(self._author, record, named(facts))
            matcher.remember(record)
            self.touched[record] = None
            return Outcome(row, "created", record)
        overwrite = self._job.overwrite and not gently
        message = "" if gently else self._differences(match, facts)
        if changed := records.apply(self._author, match, merged(match, facts, overwrite=overwrite)):
            matcher.remember(match)
            if (earlier := self.touched.get(match, [])) is not None:
                self.touched[match] = list(dict.fromkeys([*earlier, *changed]))
        return Outcome(row, "updated" if changed else "unchanged", match, message)

    def _differences(self, match: Party, facts: dict[str, Any]) -> str:
        held = [name for name in facts if name in self._labels and not lacks(match, name)]
        pairs = [(self._labels[name], getattr(match, name), facts[name]) for name in held]
        pairs += [(name, match.custom.get(name), new) for name, new in facts.get("custom", {}).items()]
        wording = "{}: “{}” became “{}”." if self._job.overwrite else "{}: kept “{}”, and not “{}”."
        said = [
            wording.format(label, old, new)
            for label, old, new in pairs
            if old not in (None, "") and not isinstance(new, list | UUID) and _gist(old) != _gist(new)
        ]
        if vars(match).get("company_id") and facts.get("company_id") not in (None, vars(match)["company_id"]):
            said.append("They moved to this company." if self._job.overwrite else "They stay at their other company.")
        return " ".join([f"It matches {match}.", *said]) if said else ""

    def store(self) -> None:
        now = timezone.now()
        for model in (Company, Person):
            if rows := [{**vars(record), "updated_at": now} for record in self.touched if type(record) is model]:
                store_rows(model, rows)


def _gist(value: Any) -> str:
    text = unicodedata.normalize("NFKC", str(value)).casefold()
    return text if "@" in text else company_domain(text) or text
