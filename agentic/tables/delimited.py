"""The lines of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from agentic.contracts.limits import ROW_CHARACTERS
from agentic.contracts.refusals import Reason, Refusal
from agentic.tables.cells import unguarded

Line = tuple[int, list[str]]

ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese",
}
# These can be told apart with certainty. With more to choose from, a short file is often misread.
_USUAL = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = "\t;,|"
_EXCELS_HINT = re.compile(r'"?sep=(.)"?[\r\n]')


def decoded(content: bytes, encoding: str, notes: list[str]) -> str | None:
    """None if it is not text. With no encoding named, it is Unicode or else Western European."""
    from charset_normalizer import from_bytes

    best = from_bytes(content, threshold=1, cp_isolation=[encoding] if encoding else _USUAL).best()
    if best is None or "\x00" in (text := str(best).removeprefix("\ufeff")):
        return None
    if not encoding and best.encoding == "cp1252" and not text.isascii():
        notes.append("The file was read as Western European text. If accents look wrong, save it as UTF-8.")
    return text


def delimited_lines(content: bytes, encoding: str, notes: list[str]) -> Iterator[Line]:
    if (text := decoded(content, encoding, notes)) is None:
        raise Refusal(Reason.INVALID_INPUT, "This holds binary data, or is in another encoding. Save it as XLSX.")
    if re.match(r'\s*(%PDF|<[!?a-z]|{\s*"|\[\s*{)', text):
        raise Refusal(Reason.INVALID_INPUT, "This is PDF, HTML or JSON, whatever its name. Save it as CSV or XLSX.")
    hint = _EXCELS_HINT.match(text)
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda candidate: _fit(text[:200_000], candidate))
    return islice(_lines(text, delimiter), bool(hint), None)


def _fit(text: str, delimiter: str) -> tuple[int, int, bool]:
    """The right delimiter gives the most rows the same number of cells."""
    widths = Counter[int]()
    with suppress(Refusal):
        widths.update(len(cells) for _, cells in islice(_lines(text, delimiter), 50) if len(cells) > 1)
    return *max(((rows, width) for width, rows in widths.items()), default=(0, 0)), delimiter == ","


def require_short_line(line: int, characters: int) -> None:
    if characters > ROW_CHARACTERS:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"Line {line} holds more than {ROW_CHARACTERS:,} characters.")


def _split(text: str) -> Iterator[str]:
    # A StringIO would take four bytes for each character.
    for line, part in enumerate(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), 1):
        require_short_line(line, len(part))
        yield part


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(_split(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [unguarded(cell.strip()) for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(
            Reason.INVALID_INPUT,
            f"Line {line} has a quotation mark that is not closed at the end of its cell, or a cell of over "
            f'{csv.field_size_limit():,} characters. Inside a quoted cell, write a quotation mark twice ("").',
        ) from None
