"""Sends a prepared statement, and the BEGIN or COMMIT next to it, in one call to libpq.

psycopg's cursor takes a round trip for each of those, and lets go of the GIL several times in every one.
With many runs at work, that costs more than the statements do.
"""

import re
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.errors import error_from_result
from psycopg.pq import DiagnosticField, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

_PARAMETER = re.compile(r"%\((\w+)\)s")


def send(connection: psycopg.Connection, commands: bytes) -> PGresult:
    """The result of the last command. An error skips those after it."""
    result = connection.pgconn.exec_(commands)
    if result.status != ExecStatus.FATAL_ERROR:
        return result
    # With no SQLSTATE the error is libpq's own. It may not yet have marked the lost connection as closed.
    if connection.closed or not result.error_field(DiagnosticField.SQLSTATE):
        raise psycopg.OperationalError(result.get_error_message())
    raise error_from_result(result)


class Statements:
    """Those of one connection. Django takes this for a cursor, and so logs it and translates its errors."""

    _query = None

    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection
        self._adapters = Transformer(connection)
        self._prepared: dict[str, tuple[bytes, list[str]]] = {}
        self.commits = False

    def execute(self, sql: str, params: Mapping[str, Any]) -> list[dict[str, Any]]:
        connection, literal = self._connection, self._adapters.as_literal
        call, names = self._prepared.get(sql) or self._prepare(sql)
        if names:
            call += b"(%b)" % b",".join([b"NULL" if params[name] is None else literal(params[name]) for name in names])
        if not connection.autocommit and connection.pgconn.transaction_status == TransactionStatus.IDLE:
            call = b"BEGIN;" + call
        result = send(connection, call + b";COMMIT" if self.commits else call)
        if not result.ntuples:
            return []
        self._adapters.set_pgresult(result)
        columns = [bytes(result.fname(place) or b"").decode() for place in range(result.nfields)]
        return [dict(zip(columns, row, strict=True)) for row in self._adapters.load_rows(0, result.ntuples, tuple)]

    def _prepare(self, sql: str) -> tuple[bytes, list[str]]:
        """PostgreSQL works out the type of each parameter from its place."""
        names = list(dict.fromkeys(_PARAMETER.findall(sql)))
        name = f"s{len(self._prepared)}"
        numbered = sql % {parameter: f"${number}" for number, parameter in enumerate(names, 1)}
        send(self._connection, f"PREPARE {name} AS {numbered}".encode())
        self._prepared[sql] = f"EXECUTE {name}".encode(), names
        return self._prepared[sql]
