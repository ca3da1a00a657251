"""Rows of text as an XLSX file. openpyxl makes the workbook around the sheet, but is slow to write cells."""

import io
import re
from collections.abc import Iterable, Sequence
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.xml.constants import SHEET_MAIN_NS

from agentic.contracts.refusals import Reason, Refusal

_LONGEST_CELL = 32_767
# What XML cannot hold, and the start of a text that would be taken for such an escape.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_OPENING = (
    f'<?xml version="1.0" encoding="UTF-8"?><worksheet xmlns="{SHEET_MAIN_NS}">'
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)


def write_xlsx(file: IO[bytes], rows: Iterable[Sequence[str]]) -> None:
    book, blank = Workbook(), io.BytesIO()
    sample = book.active["A1"]
    sample.number_format = "@"
    book.save(blank)
    path, style = book.active.path.removeprefix("/"), sample.style_id
    with ZipFile(blank) as parts, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name in parts.namelist():
            if name != path:
                archive.writestr(name, parts.read(name))
        with io.TextIOWrapper(archive.open(path, "w"), "utf-8", newline="") as sheet:
            sheet.write(_OPENING)
            for line, row in enumerate(rows, 1):
                cells = (_cell(column, line, style, text) for column, text in enumerate(row, 1) if text)
                sheet.write(f'<row r="{line}">{"".join(cells)}</row>')
            sheet.write("</sheetData></worksheet>")


def _cell(column: int, line: int, style: int, text: str) -> str:
    if len(text) > _LONGEST_CELL:
        raise Refusal(Reason.INPUT_TOO_LARGE, f"Excel holds {_LONGEST_CELL:,} characters in a cell. Export as CSV.")
    written = escape(_UNWRITABLE.sub(_escaped, text))
    place = f"{get_column_letter(column)}{line}"
    return f'<c r="{place}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{written}</t></is></c>'


def _escaped(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"
