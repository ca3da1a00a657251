"""The lines of one sheet of an XLSX workbook, within the limits on its size."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from agentic.contracts.limits import SHEET_ROWS, WORKBOOK_BYTES
from agentic.contracts.refusals import Reason, Refusal
from agentic.tables.delimited import Line


def sheet_lines(content: bytes, name: str, notes: list[str]) -> Iterator[Line]:
    """Of the named sheet, or else of the first visible one that holds a table."""
    from agentic.tables.xlsx_reading import Book  # openpyxl is slow to load.

    with _refusing_damage():
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > WORKBOOK_BYTES:
            raise Refusal(Reason.INPUT_TOO_LARGE, f"A workbook unpacks to at most {WORKBOOK_BYTES:,} bytes.")
        book = Book(content)
    if not (sheets := book.sheets) or (name and name not in sheets):
        raise Refusal(Reason.INVALID_INPUT, f"There is no sheet “{name}”. The workbook has: {', '.join(sheets)}.")
    name = name or max(sheets, key=lambda title: _is_table(_unless_damaged(book.lines(title))))
    if others := [title for title in sheets if title != name]:
        notes.append(f"The sheet “{name}” was read. For {', '.join(others)}, upload the file again and name the sheet.")
    return _unless_damaged(book.lines(name))


def _is_table(lines: Iterator[Line]) -> tuple[bool, bool]:
    filled = [sum(map(bool, cells)) for _, cells in islice(lines, 50)]
    return sum(count > 1 for count in filled) > 1, any(filled)


def _unless_damaged(lines: Iterator[Line]) -> Iterator[Line]:
    with _refusing_damage():
        for line, cells in lines:
            if not 0 < line <= SHEET_ROWS:
                raise ValueError("No spreadsheet has such a row.")
            yield line, cells


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception:  # The library raises whatever its parts do.
        raise Refusal(Reason.INVALID_INPUT, "This is not an XLSX workbook, or it is damaged. Save it again.") from None
