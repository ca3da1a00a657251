"""Django's PostgreSQL backend, with fewer round trips."""

import re
import select
import time
from contextlib import ExitStack
from typing import Any

import orjson
import psycopg
from django.db.backends.postgresql import base
from psycopg.types.json import set_json_loads

from agentic.db.background import take_place
from agentic.db.statements import send

# A connection that has been idle for longer may have been dropped without a word, by a firewall say.
TRUSTED_SECONDS = 5
PROBE_EVERY_SECONDS = 1

set_json_loads(orjson.loads)


class DatabaseWrapper(base.DatabaseWrapper):
    # A worker does better to sit out a restart of the database. A request does better to be told at once.
    waits_out_outages = True
    _reached_at = 0.0

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with ExitStack() as held:
            take_place(held)
            connection = self._take(conn_params)
            while self.pool and not _is_alive(connection):
                connection.close()
                self.pool.putconn(connection)
                DatabaseWrapper._reached_at = 0
                connection = self._take(conn_params)
            self._held = held.pop_all()
        return connection

    def _take(self, conn_params: dict[str, Any]) -> Any:
        """An empty pool cannot tell a busy moment from an outage, and waits for its whole timeout in both."""
        must_wait = self.pool and not self.waits_out_outages and not self.pool.get_stats()["pool_available"]
        if must_wait and time.monotonic() - self._reached_at > PROBE_EVERY_SECONDS:
            _require_server(conn_params)
            DatabaseWrapper._reached_at = time.monotonic()
        return super().get_new_connection(conn_params)

    def _close(self) -> None:
        if self.connection is not None:
            self.connection.returned_at = time.monotonic()
            with self._held:
                super()._close()  # type: ignore[misc]

    def _commit(self) -> None:
        if (
            self.connection is not None
            and self.connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE
        ):
            with self.wrap_database_errors:
                send(self.connection, b"COMMIT")


def _require_server(conn_params: dict[str, Any]) -> None:
    try:
        psycopg.connect(**{**conn_params, "connect_timeout": 2}).close()
    except psycopg.OperationalError as error:
        if not re.search("too many|connection slots", str(error)):  # A full server is up.
            raise


def _is_alive(connection: psycopg.Connection) -> bool:
    """A server says nothing on an idle connection, unless it is hanging up."""
    try:
        news = select.poll()
        news.register(connection.fileno(), select.POLLIN)
        if news.poll(0) or time.monotonic() - getattr(connection, "returned_at", 0) > TRUSTED_SECONDS:
            send(connection, b"SELECT")
    except psycopg.OperationalError:
        return False
    return True
