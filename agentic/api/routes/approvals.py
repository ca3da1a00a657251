from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query
from pydantic import Field

from agentic.accounts.models import Member
from agentic.accounts.tenancy import find
from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Redacted, Shape
from agentic.approvals.decisions import decide, with_status
from agentic.approvals.editing import edit_proposal
from agentic.approvals.models import Answer, Approval, RaisedBy, Status
from agentic.contracts.refusals import Reason, Refusal

router = api_router("approvals")


class ApprovalQuery(PageQuery):
    status: Status = Status.PENDING


class Dissent(Input):
    note: str = ""
    answer: str = Field("", description="One of the ways to reject, where the run's product offers several.")


class Consent(Input):
    note: str = ""
    answer: Answer | None = Field(None, description="Required when `raised_by` is outcome_unknown.")


class ProposalEdit(Input):
    arguments: dict[str, Any] = Field(description="All of them. A secret that is left as `[redacted]` keeps its value.")


_PLAIN_YES, _PLAIN_NO = Consent(), Dissent()


class ApprovalRow(Shape):
    id: UUID
    run_id: UUID
    root_run_id: UUID
    replaces_id: UUID | None = Field(description="The approval that a reviewer edited into this one.")
    raised_by: RaisedBy
    action: str
    target_summary: str
    preview: str
    reason: str
    arguments_hash: str
    matched_policy_ids: list[str]
    approver_role: str
    forbid_self_approval: bool
    status: Status = Field(validation_alias="current_status")
    answer: str
    note: str
    requested_by: UUID = Field(validation_alias="requested_by_id")
    resolved_by: UUID | None = Field(validation_alias="resolved_by_id")
    created_at: datetime
    expires_at: datetime
    resolved_at: datetime | None


class ApprovalDetail(ApprovalRow):
    proposed_arguments: Redacted


@router.get("/approvals", response=Page[ApprovalRow])
def list_approvals(request: ApiRequest, query: Query[ApprovalQuery]) -> Any:
    """Earliest expiry first. An overdue approval counts as expired."""
    return page(request, query, with_status(query.status).defer("proposed_arguments"), "expires_at")


@router.get("/approvals/{approval_id}", response=ApprovalDetail)
def get_approval(request: ApiRequest, approval_id: UUID) -> Approval:
    return find(Approval.objects, approval_id)


@router.post("/approvals/{approval_id}/approve", response=ApprovalDetail)
def approve(request: ApiRequest, approval_id: UUID, body: Consent = _PLAIN_YES) -> Approval:
    """One that is already resolved comes back as it stands, so read `status`."""
    return decide(decider(request), approval_id, approve=True, note=body.note, answer=body.answer or "")


@router.post("/approvals/{approval_id}/reject", response=ApprovalDetail)
def reject(request: ApiRequest, approval_id: UUID, body: Dissent = _PLAIN_NO) -> Approval:
    """One that is already resolved comes back as it stands, so read `status`."""
    return decide(decider(request), approval_id, approve=False, note=body.note, answer=body.answer)


@router.post("/approvals/{approval_id}/edit", response=ApprovalDetail)
def edit(request: ApiRequest, approval_id: UUID, body: ProposalEdit) -> Approval:
    """Replace a proposed call. The reply is the new approval, which is pending on the terms that policy sets."""
    return edit_proposal(decider(request), approval_id, body.arguments)


def decider(request: ApiRequest) -> Member:
    if not request.token.can_decide:
        raise Refusal(Reason.FORBIDDEN, "This API token may not decide approvals. Log in, or use one with can_decide.")
    return request.actor
