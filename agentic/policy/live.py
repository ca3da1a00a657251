"""The read half of a checkpoint: all that may have changed since the last one, in one statement."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from django.utils import timezone

from agentic.db.connection import query
from agentic.policy.principal import Principal
from agentic.runs.lease import HELD
from agentic.runs.models import Run

_ALWAYS = f"""
    (SELECT role FROM members JOIN users ON users.id = user_id
     WHERE organization_id = %(organization)s AND user_id = %(user)s AND is_active) AS role,
    EXISTS (SELECT FROM runs WHERE {HELD}) AS leased
"""
_RULES = (
    "policies WHERE organization_id = %(organization)s AND enabled AND action = ANY(string_to_array(%(patterns)s, ' '))"
)
# A row's place and the transaction that wrote it change with any edit. The rules are read again when those have.
_VERSION = f"(SELECT concat(array_agg(ctid), array_agg(xmin)) FROM {_RULES}) AS version"
_CHANGED_RULES = f"""
    SELECT {_VERSION}, COALESCE(json_agg(rule ORDER BY name), '[]') AS rules FROM (
        SELECT id, name, decision, conditions, definition_id, except_definition_ids,
            approval_ttl_seconds, approver_role, forbid_self_approval
        FROM {_RULES}
    ) AS rule
"""
_ACTION = f""",
    {_VERSION},
    EXISTS (SELECT FROM disabled_tools WHERE organization_id = %(organization)s AND name = %(action)s) AS disabled,
    EXISTS (SELECT FROM effect_holds) AS effects_held
"""
_SPEND = """,
    (SELECT value_cents FROM limits WHERE organization_id = %(organization)s AND kind = 'daily_cost') AS daily_cap,
    (SELECT COALESCE(sum(cost_cents), 0) FROM daily_spend
     WHERE organization_id = %(organization)s AND day = %(today)s) AS spent_today,
    (SELECT COALESCE(json_object_agg(path, cost), '{}') FROM (
        SELECT path, sum(cost_cents)::text AS cost FROM usage WHERE root_run_id = %(root)s GROUP BY path
    ) AS by_run) AS spent_by_path,
    (SELECT ARRAY[input_price, output_price, cached_price] FROM model_prices
     WHERE organization_id = %(organization)s AND model = %(model)s) AS rates
"""


@dataclass(frozen=True)
class LiveState:
    role: str | None
    leased: bool
    rules: list[dict[str, Any]] | None = None
    disabled: bool = False
    effects_held: bool = False
    daily_cap: Decimal | None = None
    spent_today: Decimal | None = None
    spent_by_path: dict[str, str] | None = None
    rates: list[Decimal | None] | None = None


def patterns_for(action: str) -> list[str]:
    """Every rule pattern that covers an action: `a.b.c`, `a.b.*`, `a.*` and `*`."""
    parts = action.split(".")
    return [action, *(".".join([*parts[:length], "*"]) for length in range(len(parts)))]


@lru_cache(maxsize=4096)
def _last_read(organization_id: UUID, action: str) -> list[dict[str, Any]]:
    """A place for the version and the rules that this process last got. Every checkpoint checks that version."""
    return [{"version": None}]


@cache
def _statement(*, acts: bool, spends: bool) -> str:
    return f"SELECT {_ALWAYS}{_ACTION if acts else ''}{_SPEND if spends else ''}"


def read_live(
    principal: Principal, run: Run | None, *, action: str | None = None, spends: bool = False, model: str = ""
) -> LiveState:
    """Rules are read for an `action`, and ceilings for work that `spends`. With no run, this is a start."""
    params = {
        "organization": principal.organization_id,
        "user": principal.user_id,
        "id": run and run.id,
        "root": run and run.root_run_id,
        "segment": run and run.segment,
        "action": action,
        "patterns": action and " ".join(patterns_for(action)),
        "today": timezone.now().date(),
        "model": model,
    }
    [row] = query(_statement(acts=bool(action), spends=spends), params)
    if action:
        [known] = place = _last_read(principal.organization_id, action)
        if known["version"] != row.pop("version"):
            [known] = place[:] = query(_CHANGED_RULES, params)
        row["rules"] = known["rules"]
    return LiveState(**row)
