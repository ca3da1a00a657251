"""Tables to download. Every cell stays text, and `read_table` gives the same cells back."""

import csv
import io
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO, Any, Literal

from django.http import FileResponse
from django.utils.text import slugify

from agentic.contracts.values import encode
from agentic.tables.cells import guarded

Format = Literal["csv", "xlsx"]
Rows = Iterable[Sequence[Any]]


def as_text(value: Any) -> str:
    if isinstance(value, dict | list | bool):
        return encode(value).decode()
    return "" if value is None else str(value)


def download(name: str, file_format: Format, columns: Sequence[str], rows: Rows) -> FileResponse:
    """Written to disk first, so that a fault gives an error and never half a file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    (_write_xlsx if file_format == "xlsx" else _write_csv)(file, chain([columns], rows))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{slugify(name)[:100] or 'table'}.{file_format}")


def _write_csv(file: IO[bytes], rows: Rows) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel takes it for UTF-8 only by its mark.
    # All quoted, or an Excel that splits at semicolons would find the start of a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([guarded(as_text(value)) for value in row] for row in rows)
    text.detach()


def _write_xlsx(file: IO[bytes], rows: Rows) -> None:
    from agentic.tables.xlsx_writing import write_xlsx  # openpyxl is slow to load.

    write_xlsx(file, ([as_text(value) for value in row] for row in rows))
