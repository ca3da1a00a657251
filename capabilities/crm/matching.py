"""Which record some facts are about. One record or a whole slice of an import is matched in the same way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from agentic.contracts.identities import company_domain
from agentic.contracts.refusals import Reason, Refusal
from capabilities.crm.models import Company, Party
from capabilities.crm.words import PLAIN

P = TypeVar("P", bound=Party)
Facts = Mapping[str, Any]

# What says for certain who is meant, surest first.
_KEYS = {"company": ("id", "domain", "linkedin_url"), "person": ("id", "email", "linkedin_url")}


def plain(name: str) -> str:
    return " ".join(re.sub("[.,'\u2019]", "", unicodedata.normalize("NFKC", name)).lower().split())


def called(rows: QuerySet[P], names: Iterable[str]) -> QuerySet[P]:
    """PostgreSQL makes both sides plain, since Python puts some letters, such as İ, in lower case differently."""
    held = PLAIN.format(f"{rows.model._meta.db_table}.{rows.model.NAME}")
    wanted = f"ARRAY(SELECT {PLAIN.format('given')} FROM unnest(%s::text[]) given)"
    return rows.filter(RawSQL(f"{held} = ANY({wanted})", [list(names)], BooleanField()))


class Matcher(Generic[P]):
    """Holds and locks the records that any of these facts could be about."""

    def __init__(self, model: type[P], every: Sequence[Facts]) -> None:
        self.model = model
        self._known: defaultdict[tuple[str, Any], dict[Any, P]] = defaultdict(dict)
        wanted = defaultdict(set)
        for facts in every:
            for name, value in {**self._keys(facts), model.NAME: facts.get(model.NAME)}.items():
                if value:
                    wanted[name].add(value)
        self.loaded: dict[Any, P] = {}
        for name, values in wanted.items():
            for record in self._load(name, values, every):
                self.remember(self.loaded.setdefault(record.id, record))

    def _load(self, name: str, values: Iterable[Any], every: Sequence[Facts]) -> Iterable[Any]:
        rows: Any = self.model.objects.select_for_update(no_key=True).defer("words")
        if name != self.model.NAME:
            # Said outright, since the indexes leave empty values out.
            return rows.filter(**{f"{name}__in": values}).exclude(**{} if name == "id" else {name: ""})
        if self.model is not Company:
            employers = {facts.get("company_id") for facts in every}
            rows = rows.filter(Q(company_id__in=employers) | Q(company=None, email="", linkedin_url=""))
        return called(rows, values)

    def _keys(self, facts: Facts) -> dict[str, Any]:
        if self.model is Company and "domain" not in facts:
            facts = {**facts, "domain": company_domain(facts.get("website", ""))}
        return {name: facts[name] for name in _KEYS[self.model.KIND] if facts.get(name)}

    def remember(self, record: P) -> None:
        for name, value in {**self._keys(vars(record)), record.NAME: plain(vars(record)[record.NAME])}.items():
            if value:
                self._known[name, value][record.id] = record

    def find(self, facts: Facts) -> P | None:
        keys = self._keys(facts)
        sure = [
            record
            for name, value in keys.items()
            for record in self._known[name, value].values()
            if getattr(record, name) == value and not self._is_other_branch(record, name, keys)
        ]
        if not sure:
            return self._namesake(facts, keys)
        if other := next((record for record in sure if record is not sure[0]), None):
            raise Refusal(Reason.DUPLICATE_NAME, f"This matches two records, {sure[0]} and {other}.")
        return sure[0]

    def _is_other_branch(self, record: P, name: str, keys: Facts) -> bool:
        """Companies of one group may share a profile, so it counts only where no domain does."""
        if not isinstance(record, Company) or name != "linkedin_url":
            return False
        return "id" in keys or ("domain" in keys and bool(record.domain or self._known["domain", keys["domain"]]))

    def _namesake(self, facts: Facts, keys: Facts) -> P | None:
        """A name is enough where nothing speaks against it. A person's counts only within one company."""
        name = plain(facts.get(self.model.NAME, ""))
        alike = [
            record
            for record in self._known[self.model.NAME, name].values()
            if not any(getattr(record, key) not in ("", value) for key, value in keys.items() if key != "id")
        ]
        if "id" in keys:  # Two records of another CRM are two records here too.
            alike = [record for record in alike if record.id.version != 5]
        if self.model is not Company:
            alike = [record for record in alike if vars(record)["company_id"] == facts.get("company_id")]
            if not facts.get("company_id"):
                alike = [record for record in alike if self._keys(vars(record)).keys() | keys.keys() == {"id"}]
        if len(alike) > 1:
            hint = "website" if self.model is Company else "email address"
            message = f"{len(alike)} records are called {alike[0]}. Give the {hint} of the one that you mean."
            raise Refusal(Reason.DUPLICATE_NAME, message)
        return alike[0] if alike else None


def lacks(record: Party, name: str) -> bool:
    """A company that is called by its domain has no name yet."""
    return getattr(record, name) in (None, "", vars(record).get("domain") if name == "name" else "")


def merged(record: Party, facts: Facts, *, overwrite: bool) -> dict[str, Any]:
    """The values that a match takes from new facts. Tags and custom fields add up, and nothing is cleared."""
    values: dict[str, Any] = {}
    for name, new in facts.items():
        old = getattr(record, name)
        if name == "tags":
            values[name] = list(dict.fromkeys([*old, *new]))
        elif name == "custom":
            values[name] = {**old, **new} if overwrite else {**new, **old}
        elif name != "id" and (overwrite or lacks(record, name)):
            values[name] = new
    return values
