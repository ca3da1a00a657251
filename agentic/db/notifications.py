"""PostgreSQL's NOTIFY and LISTEN. They carry hints: what is sent while nobody listens is gone."""

import asyncio
import logging
from collections.abc import Callable, Iterable

import psycopg
from django.db import Error, connection

from agentic.db.connection import query

logger = logging.getLogger(__name__)

APPLICATION_NAME = "agencycore-listener"
PAYLOAD_BYTES = 7900  # NOTIFY takes less than 8000.


def notify(channel: str, lines: Iterable[bytes]) -> None:
    """Call this outside the transaction that the lines are about, since commits that NOTIFY have to take turns."""
    payloads: list[bytes] = []
    for line in lines:
        if not payloads or len(payloads[-1]) + len(line) >= PAYLOAD_BYTES:
            payloads.append(b"%d" % len(payloads))  # PostgreSQL folds equal payloads into one.
        payloads[-1] += b"\n" + line
    if not payloads:
        return
    try:
        query(
            "SELECT FROM string_to_table(%(payloads)s, E'\\r') AS payload, pg_notify(%(channel)s, payload)",
            {"channel": channel, "payloads": b"\r".join(payloads).decode()},
        )
    except Error as error:
        logger.warning("Notifications on %s were dropped: %s", channel, error)


def lines_in(payload: str) -> list[str]:
    return payload.split("\n")[1:]


async def listen(channel: str, on_lines: Callable[[list[str]], object], on_ready: Callable[[], object]) -> None:
    """Listen on a connection of its own, and raise when that is lost."""
    # Keep-alives find a server that vanished without closing the socket.
    options = {"keepalives_idle": 30, "connect_timeout": 10, **connection.get_connection_params()}
    options.update(cursor_factory=None, autocommit=True, application_name=APPLICATION_NAME)
    loop = asyncio.get_running_loop()
    lost: asyncio.Future[None] = loop.create_future()
    async with await psycopg.AsyncConnection.connect(**options) as database:
        await database.execute(f"LISTEN {channel}")
        socket = database.fileno()

        def read() -> None:
            try:
                database.pgconn.consume_input()
            except psycopg.OperationalError as error:
                loop.remove_reader(socket)
                lost.set_exception(error)
            while notification := not lost.done() and database.pgconn.notifies():
                on_lines(lines_in(notification.extra.decode()))

        loop.add_reader(socket, read)
        try:
            on_ready()
            await lost
        finally:
            loop.remove_reader(socket)
