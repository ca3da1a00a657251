from dataclasses import dataclass
from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.urls import reverse
from django.utils.text import Truncator

from agentic.accounts.models import Member
from agentic.approvals.decisions import why_barred
from agentic.approvals.editing import is_editable
from agentic.approvals.models import Approval, RaisedBy
from agentic.approvals.reviews import Review, review_of
from agentic.console.approvals.proposals import TITLE_LENGTH, ShownProposal, changes, show
from agentic.runs.models import Run


def for_cards(approvals: QuerySet[Approval]) -> QuerySet[Approval]:
    """With all that a card shows, in the same query."""
    replaced = Approval.objects.filter(pk=OuterRef("replaces_id"))
    successor = Approval.objects.filter(root_run_id=OuterRef("root_run_id"), replaces_id=OuterRef("id"))
    owned_root = Run.objects.filter(pk=OuterRef("root_run_id"), owner__isnull=False)
    return approvals.select_related("requested_by", "resolved_by").annotate(
        agent=F("run__definition_name"),
        run_kind=F("run__kind"),
        owner=F("run__owner"),
        owner_id=F("run__owner_id"),
        root_input=Subquery(owned_root.values("input")),
        editor=Subquery(replaced.values("resolved_by__email")),
        earlier_arguments=Subquery(replaced.values("proposed_arguments")),
        successor_id=Subquery(successor.values("id")),
    )


@dataclass(frozen=True)
class Card:
    """An approval from `for_cards`, as one member sees it."""

    approval: Any
    member: Member

    @property
    def title(self) -> str:
        return Truncator(self.approval.target_summary).chars(TITLE_LENGTH)

    @property
    def proposal(self) -> ShownProposal:
        return show(self.approval)

    @property
    def changes(self) -> list[tuple[str, str, str]]:
        return changes(self.approval.earlier_arguments, self.approval.proposed_arguments)

    @property
    def barred(self) -> str | None:
        return why_barred(self.member, self.approval)

    @property
    def editable(self) -> bool:
        return is_editable(self.approval)

    @property
    def review(self) -> Review | None:
        return review_of(self.approval.owner, self.approval.action)

    @property
    def facts(self) -> list[tuple[str, str, str]]:
        """What the run's owner adds, each with its link. The first leads to the owner's own page."""
        if not self.review:
            return []
        page = reverse(self.review.subject_page, args=[self.approval.owner_id])
        facts = self.review.facts(self.approval.root_input).items()
        return [(name, text, "" if place else page) for place, (name, text) in enumerate(facts)]

    @property
    def in_doubt(self) -> bool:
        return bool(self.approval.raised_by == RaisedBy.OUTCOME_UNKNOWN)
