"""The run's side of an approval: ask, withdraw, expire."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentic.accounts.models import Role
from agentic.accounts.tenancy import all_tenants
from agentic.approvals.models import Approval, RaisedBy, Status
from agentic.contracts.keys import fingerprint
from agentic.contracts.redaction import redact
from agentic.contracts.values import clean
from agentic.jobs.registry import tell_owner
from agentic.policy.models import DEFAULT_APPROVAL_SECONDS
from agentic.runs.models import Run
from agentic.runs.wakeups import SWEEP_BATCH, wake
from agentic.tools.spec import Arguments, ToolSpec


@dataclass(frozen=True)
class Proposal:
    raised_by: RaisedBy
    action: str
    arguments: Any
    summary: str
    preview: str = ""

    @classmethod
    def of_call(cls, spec: ToolSpec, arguments: Arguments) -> Self:
        summary = spec.summary(arguments) if spec.summary else spec.title
        preview = spec.preview(arguments) if spec.preview else ""
        return cls(RaisedBy.ACTION, spec.name, arguments.normalized(), summary, preview)

    @property
    def hash(self) -> str:
        return fingerprint([self.action, self.arguments])


@dataclass(frozen=True)
class Terms:
    """Why a person is asked, who may answer, and for how long."""

    reason: str
    ttl_seconds: float = DEFAULT_APPROVAL_SECONDS
    approver_role: str = Role.MEMBER
    forbid_self_approval: bool = False
    rule_ids: Sequence[str] = ()

    @cached_property
    def expires_at(self) -> datetime:
        return timezone.now() + timedelta(seconds=self.ttl_seconds)

    @classmethod
    def like(cls, earlier: Approval, reason: str = "") -> Self:
        """For the same people as an earlier approval."""
        return cls(
            reason or earlier.reason, DEFAULT_APPROVAL_SECONDS, earlier.approver_role, earlier.forbid_self_approval
        )

    @classmethod
    def strictest(cls, reason: str, rules: Sequence[dict[str, Any]]) -> Self:
        return cls(
            reason,
            min(rule["approval_ttl_seconds"] or DEFAULT_APPROVAL_SECONDS for rule in rules),
            max((rule["approver_role"] for rule in rules), key=Role.values.index),
            any(rule["forbid_self_approval"] for rule in rules),
            [rule["id"] for rule in rules],
        )


def request_approval(
    run: Run, step: str, proposal: Proposal, terms: Terms, replaces: Approval | None = None
) -> Approval:
    approval = Approval.objects.create(
        organization_id=run.organization_id,
        run_id=run.id,
        root_run_id=run.root_run_id,
        requested_by_id=run.actor_id,
        earlier_requester_ids=list(run.principal["earlier_user_ids"]),
        step=step,
        trial=run.trial,
        replaces_id=replaces.id if replaces else None,
        notified_at=replaces.notified_at if replaces else None,
        raised_by=proposal.raised_by,
        action=proposal.action,
        proposed_arguments=proposal.arguments,
        arguments_hash=proposal.hash,
        target_summary=redact(clean(proposal.summary)),
        preview=redact(clean(proposal.preview)),
        reason=terms.reason,
        matched_policy_ids=list(terms.rule_ids),
        approver_role=terms.approver_role,
        forbid_self_approval=terms.forbid_self_approval,
        # The request is as old as its first form, and an edit only has to sort after it.
        created_at=replaces.created_at + timedelta(microseconds=1) if replaces else timezone.now(),
        expires_at=terms.expires_at,
    )
    tell_owner(run)
    return approval


def withdraw(approvals: QuerySet[Approval]) -> None:
    approvals.filter(status=Status.PENDING).update(status=Status.CANCELLED, resolved_at=timezone.now())


def _overdue() -> QuerySet[Approval]:
    return Approval.objects.filter(status=Status.PENDING, expires_at__lte=timezone.now())


def expire(approval: Approval) -> None:
    """Mark an overdue approval, and reload it: a decision made just in time wins."""
    _overdue().filter(pk=approval.pk).update(status=Status.EXPIRED, resolved_at=timezone.now())
    approval.refresh_from_db()


def expire_approvals() -> int:
    """The expiry sweep. Each run's own timer normally comes first."""
    with all_tenants():
        overdue = list(_overdue()[:SWEEP_BATCH])
        for approval in overdue:
            with transaction.atomic():
                wake(approval.run_id)
                expire(approval)
    return len(overdue)
