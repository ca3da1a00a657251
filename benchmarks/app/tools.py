import time

from django.db import connection

from agentic.tools import Arguments, ToolInvocation, tool
from benchmarks.works import INSERT_ROW

WRITE_ROW = "bench.write_row"
NOTE_TIME = "bench.note_time"


class Row(Arguments):
    number: int


@tool(WRITE_ROW, effect="write", repeatable=False, local=True)
def write_row(call: ToolInvocation, arguments: Row) -> str:
    """Write one row."""
    with connection.cursor() as cursor:
        cursor.execute(INSERT_ROW, [arguments.number])
    return "written"


@tool(NOTE_TIME, effect="write", repeatable=False, local=True)
def note_time(call: ToolInvocation, arguments: Arguments) -> float:
    """Say when this call began."""
    return time.time()
