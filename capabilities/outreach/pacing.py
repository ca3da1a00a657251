"""First emails are drafted a little ahead of their review, so that none is paid for only to expire unread."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from capabilities.outreach.holds import why_held
from capabilities.outreach.models import LIVE, Campaign, Draft, Enrollment, Outcome

DRAFTED_AHEAD = 50

_drafts = Draft._base_manager.filter(enrollment=OuterRef("id"))
_reviewed = _drafts.filter(outcome__in=[Outcome.APPROVED, Outcome.REJECTED])
# One whose draft failed keeps their place, so that a model that is down is not tried for everyone.
_UNREVIEWED = LIVE & Q(~Exists(_reviewed), touches_sent=0, problem="", email__isnull=False)


def in_line() -> Q:
    """Those who wait for nothing but their turn."""
    return _UNREVIEWED & Q(~Exists(_drafts), next_due_at__lte=timezone.now())


def next_in_line(campaign: Campaign) -> list[UUID]:
    """Those whose turn has come. The answer is the same until they are drafted, so callers need no lock."""
    if why_held(campaign):
        return []
    front = campaign.enrollments.filter(_UNREVIEWED).order_by("enrolled_at", "id").values("id")[:DRAFTED_AHEAD]
    due = Enrollment.objects.filter(in_line(), id__in=front)
    return list(due.order_by("enrolled_at", "id").values_list("id", flat=True))


def successors(enrollment_id: UUID) -> list[UUID]:
    """Those whose turn has come, if this one has given up their place."""
    gone = Enrollment.objects.exclude(_UNREVIEWED).filter(pk=enrollment_id).select_related("campaign").first()
    return next_in_line(gone.campaign) if gone else []
