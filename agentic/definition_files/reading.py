"""Files into entries, each of which remembers where it stands."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from agentic.contracts.limits import DEFINITION_FILES, DEFINITION_FILES_CHARACTERS
from agentic.contracts.refusals import Issue, Reason, Refusal, dotted, parsed, refuse_issues
from agentic.contracts.values import require_storable
from agentic.contracts.yaml_text import Parsed, YamlFault
from agentic.definition_files.entries import File, comparable

# What the rest of the platform calls the keys that hold ids.
_KEYS = {"skill_ids": "skills", "definition_id": "definition", "target_definition_id": "definition"}


@dataclass(frozen=True)
class Place:
    file: str
    parsed: Parsed
    at: str = ""

    def located(self, issues: Iterable[Issue], under: str = "") -> list[Issue]:
        """With `file:line` in place of each path, which moves into the message."""
        found = []
        for issue in issues:
            path = dotted(under, *(_KEYS.get(part, part) for part in issue.path.split(".")))
            line = self.parsed.line_of(dotted(self.at, path))
            found.append(Issue(issue.code, f"{self.file}:{line}", str(replace(issue, path=path))))
        return found

    @contextmanager
    def blamed(self, under: str = "") -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            refuse_issues(self.located(refusal.issues or [Issue(refusal.reason, "", refusal.message)], under))


@dataclass(frozen=True)
class Placed:
    entry: Any
    place: Place


def decoded(file: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal.at(f"{file}:{line}", "This is not UTF-8. Save it as that.", "invalid_text") from None


def read_files(files: Mapping[str, str]) -> list[Placed]:
    if len(files) > DEFINITION_FILES:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"Give at most {DEFINITION_FILES:,} files at once.")
    if sum(map(len, files.values())) > DEFINITION_FILES_CHARACTERS:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"The files hold more than {DEFINITION_FILES_CHARACTERS:,} characters.")
    first: dict[tuple[str, str], Placed] = {}
    for file, text in files.items():
        for placed in _entries(file, text):
            if (
                earlier := first.setdefault((placed.entry.section, comparable(placed.entry.name)), placed)
            ) is not placed:
                [other] = earlier.place.located([Issue("", "", "")])
                refuse_issues(placed.place.located([Issue("duplicate_name", "name", f"{other.path} has this too.")]))
    if not first:
        raise Refusal(Reason.INVALID_INPUT, "The files hold no definitions, rules or triggers.")
    return list(first.values())


def _entries(file: str, text: str) -> Iterator[Placed]:
    try:
        whole = Place(file, Parsed(text, longest=len(text)))
    except YamlFault as fault:
        raise Refusal.at(f"{file}:{fault.line}", fault.advice, "invalid_yaml") from None
    with whole.blamed():
        content = _content({} if whole.parsed.value is None else whole.parsed.value)
    for section in ("definitions", "rules", "triggers"):
        for index, entry in enumerate(getattr(content, section) or ()):
            yield Placed(entry, replace(whole, at=f"{section}.{index}"))


def _content(value: Any) -> File:
    if not isinstance(value, dict):
        raise Refusal(Reason.INVALID_INPUT, "A file starts with definitions:, rules: or triggers:.")
    require_storable(value, "The file")
    return parsed(File, value)
