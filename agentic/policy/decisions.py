"""Policy's answers, worked out from the live state with no further query."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from agentic.contracts.conditions import holds
from agentic.contracts.outcomes import Failed
from agentic.contracts.paths import MissingValue
from agentic.policy.live import LiveState
from agentic.policy.models import Decision
from agentic.policy.principal import RUN_START, Principal, has_right
from agentic.tools.registry import TOOLS

# A batch tells this stop from a run's own ceiling by these words.
DAILY_CAP_REACHED = "The organization has reached its daily cost cap"


@dataclass(frozen=True)
class PolicyDecision:
    decision: Decision
    reason: str = ""
    # For require_approval, every rule that asks for one: a new approval must satisfy them all.
    rules: Sequence[dict[str, Any]] = field(default=())
    code: str = "policy_denied"

    @property
    def failure(self) -> Failed:
        return Failed(self.code, self.reason)

    @property
    def rule_ids(self) -> list[str]:
        return [rule["id"] for rule in self.rules]


def judge(
    principal: Principal,
    live: LiveState,
    action: str,
    arguments: Any,
    lineage: Sequence[str],
    satisfied: Collection[str] = (),
) -> PolicyDecision:
    """Decide one action. `lineage` is the definition ids from the root run down to the one that acts.

    `satisfied` is the rules for which a person has approved this very proposal.
    """
    assert live.rules is not None
    if lost := lost_right(principal, live, action):
        return PolicyDecision(Decision.DENY, lost.message)
    if live.disabled:
        return PolicyDecision(Decision.DENY, f"An admin has switched {action} off.", code="tool_disabled")

    facts = {"arguments": arguments, "effect": "start" if action == RUN_START else TOOLS[action].effect}
    matched = [rule for rule in live.rules if _applies(rule, facts, lineage)]
    if denying := [rule for rule in matched if rule["decision"] == Decision.DENY]:
        return PolicyDecision(Decision.DENY, f"Denied by {_named(denying)}.", denying)
    asking = [rule for rule in matched if rule["decision"] == Decision.REQUIRE_APPROVAL]
    if action == RUN_START and len(lineage) > 1:
        # A person admits a tree once. Only a rule that names the child itself asks again.
        asking = [rule for rule in asking if rule["definition_id"] == lineage[-1]]
    if any(rule["id"] not in satisfied for rule in asking):
        return PolicyDecision(Decision.REQUIRE_APPROVAL, f"Required by {_named(asking)}.", asking)
    return PolicyDecision(Decision.ALLOW, rules=matched)


def lost_right(principal: Principal, live: LiveState, action: str) -> Failed | None:
    if not has_right(live.role, action):
        return Failed("policy_denied", f"The person for whom this run acts does not have the right {action}.")
    if action not in principal.scopes:
        return Failed("policy_denied", f"This run was not granted {action}. If a trigger started it, see its scopes.")
    return None


def _applies(rule: dict[str, Any], facts: dict[str, Any], lineage: Sequence[str]) -> bool:
    if rule["definition_id"] and rule["definition_id"] not in lineage:
        return False
    if lineage[-1] in rule["except_definition_ids"]:
        return False
    try:
        return not rule["conditions"] or holds(rule["conditions"], facts)
    except MissingValue:
        return rule["decision"] != Decision.ALLOW


def _named(rules: Sequence[dict[str, Any]]) -> str:
    return ("the rules " if len(rules) > 1 else "the rule ") + ", ".join(f"“{rule['name']}”" for rule in rules)


def over_budget(live: LiveState, ceilings: Mapping[str, float]) -> Failed | None:
    """The accrual check. `ceilings` maps the path of a run to the cents that it and its children may spend."""
    assert live.spent_today is not None
    if live.daily_cap is not None and live.spent_today >= live.daily_cap:
        cap = f"{live.daily_cap.normalize():,f}"
        return Failed("budget_exceeded", f"{DAILY_CAP_REACHED} of {cap} cents.")
    for path, ceiling in ceilings.items():
        if _spent_under(path, live) >= Decimal(str(ceiling)):
            return Failed("budget_exceeded", f"The run has reached its cost ceiling of {ceiling:g} cents.")
    return None


def cents_left(live: LiveState, ceilings: Mapping[str, float]) -> Decimal:
    """Until the nearest of those limits, for work whose price is known before it begins."""
    assert live.spent_today is not None
    today = [] if live.daily_cap is None else [live.daily_cap - live.spent_today]
    return min(today + [Decimal(str(ceiling)) - _spent_under(path, live) for path, ceiling in ceilings.items()])


def _spent_under(path: str, live: LiveState) -> Decimal:
    assert live.spent_by_path is not None
    return sum((Decimal(cost) for under, cost in live.spent_by_path.items() if under.startswith(path)), Decimal())
