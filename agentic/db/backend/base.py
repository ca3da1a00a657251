"""Django's PostgreSQL backend, with fewer round trips."""

import time
from typing import Any

import orjson
import psycopg
from django.db.backends.postgresql import base
from psycopg.types.json import set_json_loads

from agentic.db.statements import send

# A connection that has been idle for longer may have been dropped without a word, by a firewall say.
TRUSTED_SECONDS = 5

set_json_loads(orjson.loads)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        while self.pool and not _is_alive(connection):
            connection.close()
            self.pool.putconn(connection)
            connection = super().get_new_connection(conn_params)
        return connection

    def _close(self) -> None:
        if self.connection is not None:
            self.connection.returned_at = time.monotonic()
        super()._close()  # type: ignore[misc]

    def _commit(self) -> None:
        if (
            self.connection is not None
            and self.connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE
        ):
            with self.wrap_database_errors:
                send(self.connection, b"COMMIT")


def _is_alive(connection: psycopg.Connection) -> bool:
    try:
        if time.monotonic() - getattr(connection, "returned_at", 0) > TRUSTED_SECONDS:
            send(connection, b"SELECT")
        else:
            for _ in range(2):  # A server that has hung up left a last message, and then the end of the stream.
                connection.pgconn.consume_input()
    except psycopg.OperationalError:
        return False
    return True
