"""The one reader of tables: CSV and XLSX, as people save them. It needs no database."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from statistics import multimode
from typing import NamedTuple

from agentic.contracts.identities import normal_email
from agentic.contracts.limits import NAME_LENGTH, SHEET_CELLS, SHEET_ROWS, TABLE_COLUMNS
from agentic.contracts.refusals import Reason, Refusal
from agentic.tables.delimited import Line, delimited_lines
from agentic.tables.workbooks import sheet_lines

_SAMPLE = 50
_LONGEST_FOOTER = 10
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt)( \(.*\))?:?", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*")


class Row(NamedTuple):
    """`line` is where a person finds it in the file. A row with a `fault` is not to be used as data."""

    line: int
    cells: list[str]
    fault: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    # Read as they are asked for, so a fault further down the file is raised from here.
    rows: Iterator[Row]
    # What the reader chose or passed over, in words for the person who gave the file.
    notes: list[str]


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_table(content: bytes, *, sheet: str = "", encoding: str = "") -> Table:
    """Every cell is text. Each row has one for each column, unless it has a fault."""
    notes: list[str] = []
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(Reason.INVALID_INPUT, "This is an old .xls workbook, or has a password. Save it as plain XLSX.")
    is_sheet = is_workbook(content)
    every = sheet_lines(content, sheet, notes) if is_sheet else delimited_lines(content, encoding, notes)
    lines = _not_empty(every)
    if not (sample := list(islice(lines, _SAMPLE))):
        raise Refusal(Reason.INVALID_INPUT, "The file is empty.")

    start = _header_at(sample)
    margin = min(next(place for place, cell in enumerate(cells) if cell) for _, cells in sample[start:])
    line, header = sample[start]
    if start:
        notes.append(f"The headings were found on line {line}. What stands above them was left out.")
    if any(map(normal_email, header)):
        raise Refusal(Reason.INVALID_INPUT, f"Line {line} holds data. Put a row of column headings above it.")
    width = max(_span(cells) for _, cells in sample[start:] if is_sheet or len(cells) <= len(header))
    if width > TABLE_COLUMNS:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"A table has at most {TABLE_COLUMNS} columns. This has {width:,}.")
    # A stray separator moves a row's cells along, even where the cell that it pushes off the end is empty.
    most = None if is_sheet else max([len(header), *multimode(len(cells) for _, cells in sample[start + 1 :])])
    header = _fitted(header, width)
    rows = _with_footer_marked(_rows(chain(sample[start + 1 :], lines), header, margin, most), line)
    return Table(_names(header[margin:]), rows, notes)


def _not_empty(lines: Iterator[Line]) -> Iterator[Line]:
    """Empty ones count too: a few bytes of a workbook can name a far cell, and every one before it is then read."""
    passed = 0
    for number, (line, cells) in enumerate(lines, 1):
        if (passed := passed + len(cells)) > SHEET_CELLS or number > SHEET_ROWS:
            reach = f"With its empty ones, it has over {SHEET_ROWS:,} rows or {SHEET_CELLS:,} cells."
            raise Refusal(Reason.INPUT_TOO_LARGE, f"{reach} Copy the table into a new file.")
        if any(cells):
            yield line, cells


def _span(cells: list[str]) -> int:
    return next(place for place in range(len(cells), 0, -1) if cells[place - 1])


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _header_at(sample: list[Line]) -> int:
    """A title is far narrower than the table, or else a little narrower and set apart by an empty line."""
    widths = [_filled(cells) for _, cells in sample]
    # One row alone may be wide by mistake.
    full = sorted(widths)[-2 if len(widths) > 2 else -1]
    first_full = next(place for place, width in enumerate(widths) if width >= full)
    start = next(place for place, width in enumerate(widths) if width * 2 > full)
    is_set_apart = sample[first_full][0] > sample[first_full - 1][0] + 1
    return first_full if is_set_apart and first_full - start < 6 else start


def _names(header: list[str]) -> list[str]:
    names: list[str] = []
    for place, heading in enumerate(header, 1):
        name = " ".join(heading.split())[: NAME_LENGTH + 10] or f"Column {place}"
        names.append(next(new for new in chain([name], (f"{name} ({n})" for n in count(2))) if new not in names))
    return names


def _rows(lines: Iterator[Line], header: list[str], margin: int, most: int | None) -> Iterator[Row]:
    width = len(header)
    for line, cells in lines:
        if any(cells[width:]) or (most and len(cells) > most):
            fault = f"It has {len(cells)} cells, and there are {width} headings. A separator may lack its quotes."
            yield Row(line, cells[: _span(cells)], fault)
        elif any(cells[:margin]):
            yield Row(line, cells[: _span(cells)], "It has a cell to the left of the first heading.")
        elif (fitted := _fitted(cells, width)) != header:  # Files that were joined repeat their headings.
            yield Row(line, fitted[margin:])


def _with_footer_marked(rows: Iterator[Row], last_line: int) -> Iterator[Row]:
    """Reports end in totals, and in notes of one cell after an empty line."""
    held: list[Row] = []
    for row in rows:
        first, *rest = filter(None, row.cells)
        is_total = _TOTAL.fullmatch(first) and rest and all(map(_FIGURE.fullmatch, rest))
        is_note = not rest and len(row.cells) > 2 and row.cells[0] and (held or row.line > last_line + 1)
        if (is_total or is_note) and len(held) < _LONGEST_FOOTER:
            held.append(row)
            continue
        yield from held
        yield row
        held, last_line = [], row.line + "".join(row.cells).count("\n")
    for row in held:
        yield row._replace(fault="It reads as a total or a note under the table.")


def heading_key(heading: str) -> str:
    """A heading without its case, accents, spaces and punctuation, so that "E-Mail" is "email"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading).casefold()))
