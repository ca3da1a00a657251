"""The lines of an XLSX sheet, as the text that a person sees in it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from agentic.contracts.limits import TABLE_CELLS, WORKBOOK_BYTES
from agentic.contracts.refusals import Reason, Refusal
from agentic.tables.delimited import Line

_EXCELS_ROWS = 1_048_576
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# A format that pads with zeros, such as a postal code's 00000 or a phone's 0000\ 000000.
_PADDED = re.compile(r"0[0\\ -]*0")

warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and extensions, which are not read.


def sheet_lines(content: bytes, name: str, notes: list[str]) -> Iterator[Line]:
    """Of the named sheet, or else of the first visible one that holds a table."""
    from openpyxl import load_workbook

    with _refusing_damage():
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > WORKBOOK_BYTES:
            raise Refusal(Reason.INPUT_TOO_LARGE, f"A workbook unpacks to at most {WORKBOOK_BYTES:,} bytes.")
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    sheets = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
    if not sheets or (name and name not in sheets):
        raise Refusal(Reason.INVALID_INPUT, f"There is no sheet “{name}”. The workbook has: {', '.join(sheets)}.")
    name = name or max(sheets, key=lambda title: _is_table(sheets[title]))
    if others := [title for title in sheets if title != name]:
        notes.append(f"The sheet “{name}” was read. For {', '.join(others)}, upload the file again and name the sheet.")
    return _lines(sheets[name])


def _is_table(sheet: Any) -> tuple[bool, bool]:
    filled = [sum(map(bool, cells)) for _, cells in islice(_lines(sheet), 50)]
    return sum(count > 1 for count in filled) > 1, any(filled)


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and rows beyond it would be lost.
    cells = 0
    with _refusing_damage():
        for line, row in enumerate(sheet.iter_rows(), 1):
            # A few bytes can name a far cell, and every empty one before it is then read.
            if (cells := cells + len(row)) > 2 * TABLE_CELLS or line > _EXCELS_ROWS:
                message = "The sheet reaches too far, with its empty cells. Copy the table into a new workbook."
                raise Refusal(Reason.INPUT_TOO_LARGE, message)
            yield line, [_text(cell) for cell in row]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception:  # The library raises whatever its parts do.
        raise Refusal(Reason.INVALID_INPUT, "This is not an XLSX workbook, or it is damaged. Save it again.") from None


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            text = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16) or 0xFFFD), value)
            return text.replace("\r\n", "\n").strip()
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), cell.number_format or "")
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def _number(number: Decimal, style: str) -> str:
    if style.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    return f"{number:f}".zfill(style.count("0") if _PADDED.fullmatch(style) else 0)
