"""Changes to when, and how much, a connection sends. Each takes effect on the calls that wait."""

from datetime import time
from typing import Any
from uuid import UUID

from django.db import transaction

from agentic.accounts.audit import audit
from agentic.accounts.models import Member, Role
from agentic.connections.budgets import BudgetLine, budget_lines, default_budgets
from agentic.connections.connecting import check_time_zone, locked
from agentic.connections.models import Connection
from agentic.connections.pacing import wake_deferred
from agentic.contracts.refusals import Reason, Refusal


@transaction.atomic
def set_window(actor: Member, connection_id: UUID, start: time | None, end: time | None) -> Connection:
    """Two Nones restore the default."""
    actor.require(Role.ADMIN, "change a send window")
    connection = _sending(actor, connection_id)
    if (start is None) != (end is None):
        raise Refusal.at("send_window_end", "Give both the start and the end, or neither.")
    if start and end and (start.tzinfo or end.tzinfo):
        raise Refusal.at("send_window_start", "Give times with no offset. They are read in the connection's time zone.")
    if start and end and start >= end:
        raise Refusal.at("send_window_end", "The window must start before it ends.")
    connection.send_window_start, connection.send_window_end = start, end
    return _save(actor, connection, "connection.window_set", start=start, end=end)


@transaction.atomic
def set_time_zone(actor: Member, connection_id: UUID, time_zone: str) -> Connection:
    actor.require(Role.MEMBER, "change a time zone")
    connection = _sending(actor, connection_id)
    connection.time_zone = check_time_zone(time_zone)
    return _save(actor, connection, "connection.time_zone_set", time_zone=time_zone)


@transaction.atomic
def set_budget(actor: Member, connection_id: UUID, budget_class: str, window: str, most: int | None) -> BudgetLine:
    """An override can only lower the default. None removes it."""
    actor.require(Role.ADMIN, "change a budget")
    connection = _sending(actor, connection_id)
    defaults = default_budgets(connection)
    if window not in defaults.get(budget_class, ()):
        raise Refusal.at("budget_class", f"This connection has no such budget. It has {', '.join(defaults)}.")
    if most is not None and not 0 <= most <= (default := defaults[budget_class][window]):
        raise Refusal.at("max_count", f"Give 0 to {default}. A budget cannot be raised above the platform's default.")
    connection.budget_overrides.setdefault(budget_class, {})[window] = most
    _save(actor, connection, "connection.budget_set", budget_class=budget_class, window=window, max_count=most)
    lines = budget_lines([connection])[connection.id]
    return next(line for line in lines if (line.budget_class, line.time_window) == (budget_class, window))


def _sending(actor: Member, connection_id: UUID) -> Connection:
    connection = locked(actor, connection_id)
    if connection.revoked_at:
        raise Refusal(Reason.WRONG_STATE, "This connection has been revoked.")
    if not default_budgets(connection):
        raise Refusal(Reason.WRONG_STATE, "This connection has no send window or budgets.")
    return connection


def _save(actor: Member, connection: Connection, audited_as: str, **detail: Any) -> Connection:
    connection.save()
    audit(actor, audited_as, connection, **detail)
    wake_deferred(connection)
    return connection
