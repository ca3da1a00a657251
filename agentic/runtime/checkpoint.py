"""The write half of a checkpoint: heartbeat, claim, turn, usage and spans, in one statement."""

import re
from collections.abc import Sequence
from functools import cache

from django.db import ProgrammingError
from django.utils import timezone

from agentic.contracts.values import encode
from agentic.db.connection import query
from agentic.db.outages import through_an_outage
from agentic.db.rows import as_json, insertion
from agentic.idempotency.models import Claim
from agentic.observability import live
from agentic.observability.models import Span, Usage
from agentic.observability.spans import SpanRecord
from agentic.runs.lease import HELD, LeaseLost
from agentic.runs.models import Run
from agentic.runtime.models import SessionTurn

# An update of the run costs more than all the rest of a checkpoint, so between heartbeats a lock is the fence.
_BEAT = f"UPDATE runs SET heartbeat_at = now(), crashes = %(crashes)s, retries = %(retries)s WHERE {HELD} RETURNING id"
_LOCK = f"SELECT FROM runs WHERE {HELD} FOR NO KEY UPDATE"
_WRITES = {
    "claim": f"""
        claim AS (
            {insertion(Claim, "claim")}, fence WHERE fence.open
            ON CONFLICT (journal_id, path, step) DO UPDATE SET run_id = excluded.run_id, state = excluded.state,
                attempt = excluded.attempt, not_before = excluded.not_before, result = excluded.result
            WHERE claims.state <> 'done' AND claims.attempt <= excluded.attempt RETURNING step
        )
    """,
    "turn": f"""
        turn AS (
            {insertion(SessionTurn, "turn")}, fence WHERE fence.leased
        )
    """,
    "usage": f"""
        metered AS (
            {insertion(Usage, "usage")}, fence WHERE fence.open
            ON CONFLICT (id) DO UPDATE SET input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens,
                cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens,
                estimated = excluded.estimated, cost_cents = excluded.cost_cents
            WHERE usage.estimated
        )
    """,
    "spans": f"""
        traced AS (
            {insertion(Span, "spans", many=True)}, fence WHERE fence.open
            ON CONFLICT (id) DO UPDATE SET status = excluded.status, output = excluded.output,
                error = excluded.error, attributes = excluded.attributes, usage_id = excluded.usage_id,
                ended_at = excluded.ended_at, updated_at = excluded.updated_at
        )
    """,
}


class JournalMoved(Exception):
    """A late receipt settled the claim that this segment was about to write. The run must read it afresh."""


_REFUSALS = {"lease": LeaseLost, "claim": JournalMoved}


@cache
def _statement(parts: tuple[str, ...], *, beats: bool, receipt: bool) -> str:
    claimed = "EXISTS (SELECT FROM claim)" if "claim" in parts else "true"
    return f"""
        WITH held AS ({_BEAT if beats else _LOCK}),
        -- Each write waits on this, so the run's row is always the first lock taken.
        fence AS MATERIALIZED (SELECT leased, leased OR {receipt} AS open FROM (SELECT EXISTS (TABLE held)) _ (leased)),
        {"".join(f"{_WRITES[part]}," for part in parts)}
        verdict (fault) AS MATERIALIZED (
            SELECT CASE WHEN NOT leased THEN 'lease' WHEN NOT {claimed} THEN 'claim' END FROM fence
        )
        SELECT {"fault" if receipt else "refuse_write(fault)"} FROM verdict WHERE fault IS NOT NULL
    """


def write(
    run: Run,
    spans: Sequence[SpanRecord] = (),
    *,
    claim: Claim | None = None,
    turn: SessionTurn | None = None,
    usage: Usage | None = None,
    beats: bool = True,
    receipt: bool = False,
    commit: bool = False,
) -> None:
    """Raises unless the lease is still held, so that the caller's whole transaction rolls back.

    A `receipt` records what has happened outside and cannot be undone. It is stored even when fenced off.
    """
    owner = {"organization_id": run.organization_id, "run_id": run.id, "root_run_id": run.root_run_id}
    now = timezone.now()
    rows = {part: as_json(row) for part, row in (("claim", claim), ("turn", turn), ("usage", usage)) if row}
    if spans:
        rows["spans"] = encode([{**vars(span), **owner, "updated_at": now} for span in spans]).decode()
    sql = _statement(tuple(rows), beats=beats, receipt=receipt)
    params = {**rows, "id": run.id, "segment": run.segment, "crashes": run.crashes, "retries": run.retries}
    try:
        faults = through_an_outage(lambda: query(sql, params)) if receipt else query(sql, params, commit=commit)
    except ProgrammingError as error:
        if not (refused := re.match(r"checkpoint refused: (\w+)", str(error))):
            raise
        faults = [{"fault": refused[1]}]
    if faults:
        raise _REFUSALS[faults[0]["fault"]]
    for span in spans:
        live.publish(
            "span",
            run.root_run_id,
            run.id,
            span_id=span.id,
            kind=span.kind,
            name=span.name,
            status=span.status,
        )
