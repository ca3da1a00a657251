"""An XLSX file's cells, as the text that a person sees in them.

openpyxl reads the workbook, its formats and its dates. It would make several objects of each cell, which is slow.
"""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from agentic.tables.delimited import Line

_ROW, _VALUE, _INLINE = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "v", "is"))
_SHARED, _TEXT, _RUN = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "t", "r"))
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
# A format that pads with zeros, such as a postal code's 00000 or a phone's 0000\ 000000.
_PADDED = re.compile(r"0[0\\ -]*0")

warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and extensions, which are not read.


class Book(ExcelReader):
    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content), read_only=True, keep_links=False)
        self.read_manifest()
        self.read_workbook()
        apply_stylesheet(self.archive, self.wb)
        if part := self.package.find(SHARED_STRINGS):
            self.shared_strings = [_string(item) for item in self._elements(part.PartName[1:], _SHARED)]
        # The visible ones: each name, and its file in the archive.
        self.sheets: dict[str, str] = {
            sheet.name: link.target
            for sheet, link in self.parser.find_sheets()
            if sheet.state == "visible" and link.target in self.valid_files and "chartsheet" not in link.Type
        }

    def lines(self, sheet: str) -> Iterator[Line]:
        """Rows that the file leaves out are left out. A row or a cell that names no place follows the one before."""
        line = 0
        for row in self._elements(self.sheets[sheet], _ROW):
            line = int(float(row.get("r", line + 1)))
            cells: list[str] = []
            column = 0
            for cell in row:
                place = cell.get("r")
                column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
                cells += [""] * (column - len(cells))
                cells[column - 1] = self._text(cell)
            yield line, cells

    def _elements(self, path: str, tag: str) -> Iterator[Element]:
        with self.archive.open(path) as file:
            for _, element in iterparse(file):
                if element.tag == tag:
                    yield element
                    element.clear()

    def _text(self, cell: Element) -> str:
        if (kind := cell.get("t", "n")) == "inlineStr":
            return "" if (inline := cell.find(_INLINE)) is None else _string(inline)
        if not (value := cell.findtext(_VALUE)):
            return ""
        match kind:
            case "s":
                return self.shared_strings[int(value)]
            case "n":
                return self._number(value, int(cell.get("s") or 0))
            case "b":
                return "TRUE" if int(value) else "FALSE"
            case "d":
                return _moment(from_ISO8601(value))
        return _unescaped(value)

    def _number(self, written: str, style: int) -> str:
        book, value = self.wb, int(written) if written.lstrip("-").isdigit() else float(written)
        if style in book._date_formats:
            try:
                return _moment(from_excel(value, book.epoch, timedelta=style in book._timedelta_formats))
            except (OverflowError, ValueError):
                return "#VALUE!"
        own = (key := book._cell_styles[style].numFmtId) - BUILTIN_FORMATS_MAX_SIZE
        shown = (BUILTIN_FORMATS.get(key) if own < 0 else book._number_formats[own]) or ""
        number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
        if shown.endswith("%"):
            return f"{(number * 100).normalize():f}%"
        return f"{number:f}".zfill(shown.count("0") if _PADDED.fullmatch(shown) else 0)


def _string(item: Element) -> str:
    """Its plain text and its formatted runs, without the reading aids that Japanese Excel adds."""
    text = item.findtext(_TEXT, "")
    for run in item.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return _unescaped(text)


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPED.sub(lambda code: chr(int(code[1], 16) or 0xFFFD), text)
    return text.replace("\r\n", "\n").strip()


def _moment(value: Any) -> str:
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
