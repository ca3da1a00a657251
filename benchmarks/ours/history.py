"""An organization's past, written by bulk SQL. Each run has ten spans, three model calls, an event and an audit row.

One run in 20 fails, one in 10 comes from a trigger, one in 4 asks for an approval, and one in 100 still waits for it.
"""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from agentic.accounts.models import AuditEntry
from agentic.approvals.models import Approval
from agentic.events.models import PlatformEvent
from agentic.insights.summaries import last_days, midnight
from agentic.observability.models import DailySpend, Span, Usage
from agentic.runs.models import Run
from agentic.triggers.models import Firing

NOW = "%(now)s::timestamptz"
TEXT = """json_build_object('text', repeat('Lorem ipsum dolor sit amet. ', 6))"""
MODELS = "(ARRAY['openai:gpt-4o-mini', 'openai:gpt-4o', 'anthropic:claude-haiku-4-5'])"


def load(seeds: list[Run], trigger_id: UUID | None, count: int, days: int, only: Collection[type[Model]] = ()) -> None:
    """Spread `count` copies of the seeds evenly over the last `days` UTC days, up to this moment."""
    values = {
        "seeds": [run.id for run in seeds],
        "trigger": trigger_id,
        "count": count,
        "first": midnight(last_days(days)[0]),
        "now": timezone.now(),
    }
    with transaction.atomic(), connection.cursor() as cursor:
        # The replica role turns triggers off, which would refuse a run that begins as ended.
        cursor.execute("SET LOCAL session_replication_role = replica; SET LOCAL statement_timeout = 0")
        cursor.execute(_PLAN, values)
        for model, source, columns in _TABLES:
            if model in only or not only:
                cursor.execute(*_insert(model, source, columns, values))
    vacuum()


def vacuum() -> None:
    """As autovacuum would have by now."""
    with connection.cursor() as cursor:
        cursor.execute("SET statement_timeout = 0")
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("RESET statement_timeout")


def _insert(model: type[Model], source: str, given: dict[str, str], values: dict[str, Any]) -> tuple[str, Any]:
    """Columns that are not given take the seed's value for a run, and otherwise their field's default."""
    columns, defaults = {"organization_id": "organization_id", **given}, {}
    for field in model._meta.concrete_fields:
        if field.column not in columns and model is Run:
            columns[field.column] = f"seed.{field.column}"
        elif field.column not in columns:
            columns[field.column] = f"%({field.column})s::{field.db_type(connection)}"
            defaults[field.column] = field.get_db_prep_save(field.get_default(), connection)
    names, expressions = ", ".join(columns), ", ".join(columns.values())
    return f"INSERT INTO {model._meta.db_table} ({names}) SELECT {expressions} FROM {source}", {**defaults, **values}


def _id(part: str) -> str:
    """Ids that rise with the run's number, as real ones do. Part 0 is the run itself."""
    return f"(lpad(to_hex(n), 24, '0') || lpad(to_hex({part}), 8, '0'))::uuid"


_PLAN = f"""
    CREATE TEMPORARY TABLE plan ON COMMIT DROP AS
    SELECT n, {_id("0")} AS run, seed.id AS seed_id, organization_id, definition_id, definition_name, actor_id,
        at - took AS began, at, took, mod(n, 100) = 0 AS waits, mod(n, 20) = 7 AS fails
    FROM generate_series(1, %(count)s) n
    JOIN runs seed ON seed.id = (%(seeds)s::uuid[])[1 + mod(abs(hashint4(n)), cardinality(%(seeds)s::uuid[]))],
    LATERAL (
        SELECT %(first)s::timestamptz + ({NOW} - %(first)s::timestamptz) * (n::float / %(count)s) AS at,
            interval '1 second' * exp(mod(abs(hashint4(-n)), 5000) / 1000.0) AS took
    ) times
    ORDER BY n
"""

_TABLES: list[tuple[type[Model], str, dict[str, str]]] = [
    (
        Run,
        "plan JOIN runs seed ON seed.id = seed_id ORDER BY n",
        {
            **dict.fromkeys(("id", "root_run_id", "journal_id", "idempotency_key"), "run"),
            **dict.fromkeys(("created_at", "started_at", "journal_began_at"), "began"),
            **dict.fromkeys(("due_at", "resend_at"), "NULL"),
            **dict.fromkeys(("waiting_on", "blocked_on"), "CASE WHEN waits THEN 'approval' END"),
            "organization_id": "seed.organization_id",
            "source": "CASE WHEN mod(n, 10) = 3 THEN 'trigger' ELSE 'api' END",
            "trigger_id": "CASE WHEN mod(n, 10) = 3 THEN %(trigger)s::uuid END",
            "status": "CASE WHEN waits THEN 'waiting' WHEN fails THEN 'failed' ELSE 'succeeded' END",
            "ended_at": "CASE WHEN NOT waits THEN at END",
            "result": f"""CASE WHEN NOT (waits OR fails)
                THEN json_build_object('output', {TEXT}, 'refs', '[]'::json, 'truncated', false) END""",
            "error": """CASE WHEN fails THEN json_build_object('message', 'It went wrong.', 'code',
                (ARRAY['budget_exceeded', 'max_turns_exceeded', 'approval_expired'])[1 + mod(n, 3)]) END""",
        },
    ),
    (
        Span,
        "plan, generate_series(0, 9) k ORDER BY n, k",
        {
            **dict.fromkeys(("run_id", "root_run_id"), "run"),
            **dict.fromkeys(("input", "output"), TEXT),
            **dict.fromkeys(("ended_at", "updated_at"), "CASE WHEN k < 2 THEN at ELSE began + took * (k - 1) / 8 END"),
            "id": _id("k"),
            "parent_span_id": f"CASE WHEN k > 0 THEN {_id('least(k - 1, 1)')} END",
            "kind": """CASE WHEN k = 0 THEN 'run' WHEN k = 1 THEN 'segment'
                WHEN mod(k, 3) = 0 THEN 'llm' ELSE 'tool' END""",
            "name": f"""CASE WHEN k = 0 THEN definition_name WHEN k = 1 THEN 'segment 1'
                WHEN mod(k, 3) = 0 THEN {MODELS}[k / 3] ELSE 'crm.search' END""",
            "status": "'ok'",
            "usage_id": f"CASE WHEN k IN (3, 6, 9) THEN {_id('k')} END",
            "started_at": "began + took * greatest(k - 2, 0) / 8",
        },
    ),
    (
        Usage,
        "plan, generate_series(3, 9, 3) k ORDER BY n, k",
        {
            **dict.fromkeys(("run_id", "root_run_id"), "run"),
            "id": _id("k"),
            "definition_id": "definition_id",
            "model": f"{MODELS}[k / 3]",
            "input_tokens": "500 + mod(n, 900)",
            "output_tokens": "40 + mod(n, 200)",
            "cost_cents": "(500 + mod(n, 900)) * k / 100000.0",
            "created_at": "at",
        },
    ),
    (
        DailySpend,
        "usage GROUP BY organization_id, created_at::date, mod(input_tokens, 16)",
        {"day": "created_at::date", "shard": "mod(input_tokens, 16)", "cost_cents": "sum(cost_cents)"},
    ),
    (
        Approval,
        "plan WHERE mod(n, 4) = 0",
        {
            **dict.fromkeys(("id", "run_id", "root_run_id"), "run"),
            **dict.fromkeys(("created_at", "notified_at"), "began"),
            "requested_by_id": "actor_id",
            "raised_by": "'action'",
            "action": "'email.send'",
            "proposed_arguments": "json_build_object('to', ARRAY['ada@example.com'], 'subject', n::text, 'body', 'Hi')",
            "target_summary": "'Send email ' || n",
            "status": "CASE WHEN waits THEN 'pending' ELSE 'approved' END",
            "resolved_by_id": "CASE WHEN NOT waits THEN actor_id END",
            "resolved_at": "CASE WHEN NOT waits THEN at - took / 10 END",
            "expires_at": f"CASE WHEN waits THEN {NOW} ELSE at END + interval '3 days'",
        },
    ),
    (
        PlatformEvent,
        "plan",
        {
            **dict.fromkeys(("id", "delivery_id"), "run"),
            **dict.fromkeys(("created_at", "routed_at"), "began"),
            "type": "'order.paid'",
            "data": "jsonb_build_object('order', n)",
            "producer": "'api:' || actor_id",
        },
    ),
    (
        Firing,
        "plan",
        {
            **dict.fromkeys(("id", "event_id", "run_id"), "run"),
            "trigger_id": "%(trigger)s",
            "outcome": "'started'",
            "created_at": "began",
        },
    ),
    (
        AuditEntry,
        "plan",
        {
            **dict.fromkeys(("id", "target_id"), "run"),
            "actor_id": "actor_id",
            "action": "'approval.approved'",
            "target_label": "'Send email ' || n",
            "detail": "json_build_object('run_id', run)",
            "created_at": "at",
        },
    ),
]
