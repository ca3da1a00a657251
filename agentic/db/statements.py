"""Sends a prepared statement, and the BEGIN or COMMIT next to it, in one call to libpq.

psycopg's cursor takes a round trip for each of those, and lets go of the GIL several times in every one.
With many runs at work, that costs more than the statements do.
"""

import re
from collections.abc import Mapping
from itertools import count
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import psycopg
from psycopg.adapt import Transformer
from psycopg.errors import FeatureNotSupported, error_from_result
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

    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection
        self._adapters = Transformer(connection)
        self._prepared: dict[str, tuple[bytes, list[str]]] = {}
        self._numbers = count()
        self._last: tuple[str, list[str], list[bytes]] = ("", [], [])
        self.commits = False

    @property
    def _query(self) -> SimpleNamespace:
        """Where Django's log of queries looks for the text of the last one."""
        sql, names, values = self._last
        text = sql % {name: value.decode() for name, value in zip(names, values, strict=True)}
        return SimpleNamespace(query=text.encode())

    def execute(self, sql: str, params: Mapping[str, Any]) -> list[dict[str, Any]]:
        connection = self._connection
        call, names = self._prepared.get(sql) or self._prepare(sql)
        values = [self._literal(params[name]) for name in names]
        self._last = sql, names, values
        if values:
            call += b"(%b)" % b",".join(values)
        if not connection.autocommit and connection.pgconn.transaction_status == TransactionStatus.IDLE:
            call = b"BEGIN;" + call
        try:
            result = send(connection, call + b";COMMIT" if self.commits else call)
        except FeatureNotSupported:
            # A migration has changed the type of a column that it returns. As prepared, it would never work again.
            del self._prepared[sql]
            raise
        if not result.ntuples:
            return []
        self._adapters.set_pgresult(result)
        columns = [bytes(result.fname(place) or b"").decode() for place in range(result.nfields)]
        return [dict(zip(columns, row, strict=True)) for row in self._adapters.load_rows(0, result.ntuples, tuple)]

    def _literal(self, value: Any) -> bytes:
        """psycopg quotes all but the commonest of the values that hold nothing to escape."""
        if value is None:
            return b"NULL"
        if type(value) is UUID:
            return b"'%032x'" % value.int
        return b"%d" % value if type(value) is int else bytes(self._adapters.as_literal(value))

    def _prepare(self, sql: str) -> tuple[bytes, list[str]]:
        """PostgreSQL works out the type of each parameter from its place."""
        names = list(dict.fromkeys(_PARAMETER.findall(sql)))
        name = f"s{next(self._numbers)}"
        numbered = sql % {parameter: f"${number}" for number, parameter in enumerate(names, 1)}
        send(self._connection, f"PREPARE {name} AS {numbered}".encode())
        self._prepared[sql] = f"EXECUTE {name}".encode(), names
        return self._prepared[sql]
