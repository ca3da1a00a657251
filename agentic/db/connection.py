from collections.abc import Mapping
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from agentic.db.statements import Statements


def query(sql: str, params: Mapping[str, Any], *, commit: bool = False) -> list[dict[str, Any]]:
    """Run one of the few hand-written statements. Unlike the ORM's, these are planned once a connection.

    One that is the last of its transaction may `commit` it in the same round trip, and then returns no rows.
    """
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    connection = database.connection
    if not hasattr(connection, "statements"):
        connection.statements = Statements(connection)
    connection.statements.commits = commit and database.in_atomic_block and not database.savepoint_ids
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    return wrap(connection.statements).execute(sql, params)


def release_connection() -> None:
    """Give this thread's connection back to the pool, before a slow call or at the end of a job."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.in_atomic_block:
        raise RuntimeError("A transaction must not stay open across a call to the outside.")
    database.close()
