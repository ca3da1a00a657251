"""One mail about each approval, to those who may decide it. It holds links, and no way to decide."""

from collections import defaultdict
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentic.accounts.members import active_members
from agentic.accounts.notices import notify
from agentic.accounts.tenancy import all_tenants, tenant
from agentic.approvals.decisions import why_barred, with_status
from agentic.approvals.models import Approval, Status
from agentic.engine.port import Lane

# Approvals that are raised together go in one mail.
GATHERING = timedelta(seconds=5)
# Someone who has just started a run, and whom alone it waits for, is probably watching it.
WATCHING = timedelta(minutes=2)
LISTED = 20


def _untold() -> QuerySet[Approval]:
    return with_status(Status.PENDING).filter(notified_at=None, created_at__lt=timezone.now() - GATHERING)


def send_approval_notices() -> int:
    if not settings.EMAIL_BACKEND:
        return 0
    with all_tenants():
        organizations = set(_untold().values_list("organization_id", flat=True))
    told = 0
    for organization_id in organizations:
        with tenant(organization_id):
            told += _tell_organization()
    return told


def _tell_organization() -> int:
    now, members = timezone.now(), list(active_members())
    due: list[Approval] = []
    by_address: dict[str, list[Approval]] = defaultdict(list)
    with transaction.atomic():
        rows = _untold().select_for_update(skip_locked=True, of=["self"]).select_related("run")
        for approval in rows.defer("proposed_arguments", "preview", "run__snapshot", "run__input")[:1000]:
            deciders = [member for member in members if not why_barred(member, approval)]
            is_own = [member.user_id for member in deciders] == [approval.requested_by_id]
            if is_own and approval.run.lane == Lane.INTERACTIVE and now < approval.created_at + WATCHING:
                continue
            due.append(approval)
            for member in deciders:
                by_address[member.user.email].append(approval)
        claimed = Approval.objects.filter(pk__in=[approval.pk for approval in due])
        claimed.update(notified_at=now)

    sent = [notify([address], *_wording(approvals)) for address, approvals in by_address.items()]
    if sent and not any(sent):  # Nobody has it, so another try cannot make a second one.
        claimed.filter(status=Status.PENDING).update(notified_at=None)
        return 0
    return len(due)


def _wording(approvals: list[Approval]) -> tuple[str, str]:
    entries = [
        f"{' '.join(approval.target_summary.split())[:200]}\n"
        f"From “{approval.run.definition_name}”. It expires at {approval.expires_at:%Y-%m-%d %H:%M} UTC.\n"
        f"{settings.PUBLIC_URL}/inbox/{approval.id}/"
        for approval in approvals[:LISTED]
    ]
    if len(approvals) > LISTED:
        entries.append(f"And {len(approvals) - LISTED} more, at {settings.PUBLIC_URL}/inbox/")
    subject = "An approval waits for you" if len(approvals) == 1 else f"{len(approvals)} approvals wait for you"
    return subject, "\n\n".join(entries)
