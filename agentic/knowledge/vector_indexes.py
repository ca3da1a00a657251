"""Nearest neighbours. A small organization is searched exactly, and a large one has an HNSW index of its own.

In an index that all shared, a search would spend its steps among other tenants' passages and miss its own.
"""

from hashlib import sha256
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Func, IntegerField
from psycopg import sql

from agentic.accounts.tenancy import current_tenant
from agentic.contracts.values import encode
from agentic.db.connection import query
from agentic.knowledge.models import Passage
from agentic.knowledge.vectors import Vector

INDEXED_FROM = 5000
SEARCH_BREADTH = 300
BUILD_MEMORY = "256MB"
DIMENSIONS = Func("embedding", function="vector_dims", output_field=IntegerField())


def nearest(model: str, vector: Vector, count: int) -> list[UUID]:
    dimensions = len(vector)
    with transaction.atomic(), connection.cursor() as cursor:
        # The planner takes a wide search for dearer than sorting every row, which it is not.
        # The scan goes on past deleted passages, which stay in the index until a vacuum.
        cursor.execute(
            "SET LOCAL enable_sort = off; SET LOCAL jit = off;"
            f"SET LOCAL hnsw.ef_search = {SEARCH_BREADTH}; SET LOCAL hnsw.iterative_scan = strict_order"
        )
        cursor.execute(
            f"""
            SELECT id FROM knowledge_passages WHERE {_share(model, dimensions).replace("%", "%%")}
            ORDER BY embedding::halfvec({dimensions}) <#> %s::halfvec LIMIT %s
            """,
            [encode(vector).decode(), count],
        )
        return [passage_id for (passage_id,) in cursor.fetchall()]


def tend_index(model: str) -> bool:
    """Give the tenant an index for this model once it needs one. False if it must try again later."""
    name = _name(model)
    sizes = Passage.objects.filter(model=model).values_list(DIMENSIONS, flat=True)
    is_there = query("SELECT FROM pg_index WHERE indexrelid = to_regclass(%(name)s) AND indisvalid", {"name": name})
    if is_there or not sizes[INDEXED_FROM - 1 :].exists():
        return True
    dimensions = sizes[0]
    with connection.cursor() as cursor:
        # Two builds on one table would each wait for the other's snapshot, so they take turns outside any.
        cursor.execute("SELECT pg_try_advisory_lock(hashtext('agencycore.vector_index'))")
        if not cursor.fetchone()[0]:
            return False
        try:
            # Parallel workers would share their memory through /dev/shm, of which a container has little.
            cursor.execute(
                f"SET statement_timeout = 0; SET maintenance_work_mem = '{BUILD_MEMORY}';"
                " SET max_parallel_maintenance_workers = 0"
            )
            drop_index(model)  # A build that was cut off leaves one that is never used.
            cursor.execute(
                f"""
                CREATE INDEX CONCURRENTLY {name} ON knowledge_passages
                USING hnsw ((embedding::halfvec({dimensions})) halfvec_ip_ops) WHERE {_share(model, dimensions)}
                """
            )
        finally:
            cursor.execute("RESET ALL; SELECT pg_advisory_unlock_all()")
    return True


def drop_index(model: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {_name(model)}")


def _name(model: str) -> str:
    return f"knowledge_near_{current_tenant().hex}_{sha256(model.encode()).hexdigest()[:12]}"


def _share(model: str, dimensions: int) -> str:
    """In literals, since the planner picks a partial index only if it can see that the conditions match."""
    condition = sql.SQL("organization_id = {} AND model = {} AND vector_dims(embedding) = {}")
    return condition.format(current_tenant(), model, dimensions).as_string()
