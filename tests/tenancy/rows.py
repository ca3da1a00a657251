from functools import cache

from django.db import connection

from agentic.db.connection import query


@cache
def _every_table():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT table_name FROM information_schema.columns "
            "WHERE column_name = 'organization_id' AND table_schema IN ('agent', 'public')"
        )
        rows = "string_agg(t::text, ' ' ORDER BY t::text)"
        select = "SELECT '{0}' AS name, {1} AS rows FROM {0} t WHERE organization_id = %(id)s"
        return " UNION ALL ".join(select.format(table, rows) for (table,) in cursor.fetchall())


def rows_of(member):
    """All that the member's organization has stored, as one text for each table."""
    return {table["name"]: table["rows"] or "" for table in query(_every_table(), {"id": member.organization_id})}
