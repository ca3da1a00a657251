"""An uploaded table in parts that are small enough to store, within the limits on its size."""

from collections.abc import Iterator
from typing import Any

from agentic.contracts.confinement import confined
from agentic.contracts.limits import KIB, ROW_CHARACTERS, TABLE_CELLS, TABLE_CHARACTERS, TABLE_ROWS
from agentic.contracts.refusals import Reason, Refusal
from agentic.tables.delimited import require_short_line
from agentic.tables.reading import Row, is_workbook, read_table

_ROWS_AT_ONCE = 2000
# Text of this size cannot need much memory, and is not worth starting a process for.
_HARMLESS_BYTES = KIB * KIB


def read_in_parts(content: bytes, sheet: str, encoding: str) -> Iterator[Any]:
    """First the columns and the reader's notes, and then lists of rows."""
    if len(content) <= _HARMLESS_BYTES and not is_workbook(content):
        yield from _parts(content, sheet, encoding)
        return
    try:
        yield from confined(_parts, content, sheet, encoding)
    except MemoryError:
        raise _too_large("This needs more memory or time to read than one table may take. Split the file.") from None


def _parts(content: bytes, sheet: str, encoding: str) -> Iterator[Any]:
    table = read_table(content, sheet=sheet, encoding=encoding)
    yield table.columns, table.notes
    most_rows = min(TABLE_ROWS, TABLE_CELLS // len(table.columns))
    part: list[Row] = []
    characters = given = 0
    for number, row in enumerate(table.rows, 1):
        characters += (size := len(row.cells) + sum(map(len, row.cells)))
        require_short_line(row.line, size)
        if number > most_rows:
            raise _too_large(f"A table this wide has at most {most_rows:,} rows. Split the file.")
        if characters > TABLE_CHARACTERS:
            raise _too_large(f"A table holds at most {TABLE_CHARACTERS:,} characters. Split the file.")
        part.append(row)
        if len(part) == _ROWS_AT_ONCE or characters - given > ROW_CHARACTERS:
            yield part
            part, given = [], characters
    if part:
        yield part


def _too_large(message: str) -> Refusal:
    return Refusal(Reason.INPUT_TOO_LARGE, message)
