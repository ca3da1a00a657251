"""JSON values as YAML 1.2, without aliases or tags."""

import json
import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter

from agentic.contracts.limits import CONFIG_BYTES, JSON_DEPTH, PATH_LENGTH, YAML_ITEMS
from agentic.contracts.refusals import dotted

# Only what JSON calls a number, so that a postcode keeps its leading zero.
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", "")),
}
_PASTED = {
    r"^ *\t": "is indented with a tab. Use spaces.",
    r"(^ *-?|:)\xa0": "has a no-break space. Type an ordinary one.",
    r"^```": "is a Markdown fence. Remove it.",
}
LONGEST_TEXT = 4 * CONFIG_BYTES


class YamlFault(Exception):
    def __init__(self, advice: str, line: int = 1) -> None:
        super().__init__(f"Line {line}: {advice}")
        self.advice, self.line = advice, line


class Parsed:
    """The value of a text, and the line on which each part of it starts."""

    def __init__(self, text: str, longest: int = LONGEST_TEXT) -> None:
        if len(text) > longest:
            raise YamlFault(f"This is too long. Write at most {longest:,} characters.")
        self._lines: dict[str, int] = {}
        self.value: Any = None
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        try:
            for event in self._events:
                if isinstance(event, events.NodeEvent):
                    if self._lines:
                        raise _fault(event.start_mark, "A second document starts here. Keep only one.")
                    self._lines[""] = event.start_mark.line + 1
                    self.value = self._build(event, "", 0)
        except MarkedYAMLError as error:
            began = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
            raise _fault(error.problem_mark, f"This is not YAML: {error.problem}{began}.{_pasted(text)}") from None
        except ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise YamlFault("Remove the control character.", line) from None
        except (AssertionError, ValueError, OverflowError):  # How the library meets an odd version or escape.
            raise YamlFault("This is not YAML 1.2. Check its %YAML line and its escapes.") from None

    def line_of(self, path: str) -> int:
        """That of the nearest part around it, if the path is not there."""
        while path and path not in self._lines:
            path = path.rpartition(".")[0]
        return self._lines.get(path, 1)

    def _build(self, event: Any, path: str, depth: int) -> Any:
        if isinstance(event, events.AliasEvent) or event.anchor or event.tag:
            raise _fault(event.start_mark, "Aliases and tags are not read. Quote a text that starts with *, & or !.")
        if depth > JSON_DEPTH:
            raise _fault(event.start_mark, f"Nest at most {JSON_DEPTH} levels deep.")
        if isinstance(event, events.ScalarEvent):
            return event.value if event.style else _plain(event.value)
        is_list = isinstance(event, events.SequenceStartEvent)
        parts: dict[Any, Any] = {}
        while not isinstance(item := next(self._events), events.CollectionEndEvent):
            if not is_list and not isinstance(item, events.ScalarEvent):
                raise _fault(item.start_mark, "A name must be plain text. Quote a text that starts with {{.")
            if (key := len(parts) if is_list else item.value) in parts:
                raise _fault(item.start_mark, f"{key} is given twice. Keep one.")
            if len(parts) == YAML_ITEMS:
                raise _fault(item.start_mark, f"A list or a mapping holds at most {YAML_ITEMS:,} items.")
            # Whole, a long name would be kept again for each value under it.
            self._lines.setdefault(inner := dotted(path, key)[:PATH_LENGTH], item.start_mark.line + 1)
            parts[key] = self._build(item if is_list else next(self._events), inner, depth + 1)
        return list(parts.values()) if is_list else parts


def _plain(text: str) -> Any:
    return json.loads(text) if NUMBER.fullmatch(text) else _WORDS.get(text, text)


def _pasted(text: str) -> str:
    """The likely cause of a fault, where it cannot be seen or the parser's words do not name it."""
    for number, line in enumerate(text.split("\n"), 1):
        for pattern, advice in _PASTED.items():
            if re.search(pattern, line):
                return f" Line {number} {advice}"
    return ""


def _fault(mark: Any, message: str) -> YamlFault:
    return YamlFault(message, mark.line + 1)


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        # A block loses blanks at its edges and unusual line breaks, which escapes keep.
        lines = text.split("\n")
        is_plain = (
            text != "\n" and text.removesuffix("\n") == text.strip() and all(line.isprintable() for line in lines)
        )
        style = '"' if not is_plain else "|" if len(lines) > 1 else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)


def to_yaml(value: Any) -> str:
    """With no last line end, unless that may belong to a block of text."""
    written = to_yaml_document(value)
    return written if "|\n" in written else written.removesuffix("\n")


def to_yaml_document(value: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width = False, LONGEST_TEXT
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, text)
    return text.getvalue().replace("\n...\n", "\n")
