from datetime import timedelta
from typing import Any

import pgtrigger
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agentic.accounts.tenancy import BusyTenantModel, TenantModel
from agentic.contracts.limits import NAME_LENGTH
from agentic.db.fields import new_id

DESCRIPTION_LENGTH = 2000
MOST_TOUCHES = 10
LONGEST_WAIT_DAYS = 60
MOST_LIVE = 1000


class Status(models.TextChoices):
    DRAFT = "draft"
    ACTIVE = "active"
    PAUSED = "paused"
    ARCHIVED = "archived"


class Campaign(TenantModel):  # type: ignore[django-manager-missing, unused-ignore]
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True, validators=[MaxLengthValidator(DESCRIPTION_LENGTH)])
    touches = models.IntegerField(default=3, validators=[MinValueValidator(1), MaxValueValidator(MOST_TOUCHES)])
    wait_days = models.IntegerField(default=3, validators=[MinValueValidator(1), MaxValueValidator(LONGEST_WAIT_DAYS)])
    status = models.CharField(choices=Status, default=Status.DRAFT, editable=False)
    # Its runs act for this person, and its mail leaves from their mailbox.
    owner = models.ForeignKey("accounts.User", models.PROTECT, related_name="+", editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        db_table = "outreach_campaigns"
        indexes = [models.Index(fields=["organization", "-created_at"], name="outreach_campaigns_recent")]

    def __str__(self) -> str:
        return self.name

    @property
    def wait(self) -> timedelta:
        return timedelta(days=self.wait_days)


class Stop(TenantModel):
    """While an organization has this row, none of its campaigns drafts or sends."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    stopped_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "outreach_stops"
        constraints = [models.UniqueConstraint(fields=["organization"], name="outreach_stopped_once")]

    def __str__(self) -> str:
        return "All campaigns"


class PersonKind(models.TextChoices):
    CRM = "crm.person"
    PROSPECT = "prospect.person"


class State(models.TextChoices):
    ACTIVE = "active", "Active"
    AWAITING_APPROVAL = "awaiting_approval", "Awaiting review"
    NEEDS_CONTACT_DATA = "needs_contact_data", "Needs an address"
    ENDED = "ended", "Ended"


class Ending(models.TextChoices):
    REPLIED = "replied", "They replied"
    FINISHED = "finished", "No reply"
    BOUNCED = "bounced", "The address bounced"
    OPTED_OUT = "opted_out", "They opted out"
    EXITED = "exited", "Taken out"
    ARCHIVED = "archived", "The campaign was archived"
    PERSON_DELETED = "person_deleted", "Their record was deleted"
    ADDRESS_CHANGED = "address_changed", "Their address changed"
    SUPPRESSED = "suppressed", "The address is suppressed"
    NO_MAILBOX = "no_mailbox", "No mailbox to watch for a reply"
    DUPLICATE = "duplicate", "Their address is already enrolled"


LIVE = ~Q(state=State.ENDED)
# Each way in which two enrollments can be seen to be of one person.
IDENTITIES = ("crm_person_id", "prospect_person_id", "email")


class Enrollment(BusyTenantModel):  # type: ignore[django-manager-missing, unused-ignore]
    """One person in one campaign. Whatever changes it, or lets one of its emails go, locks this row first."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="enrollments", db_index=False)
    person_kind = models.CharField(choices=PersonKind)
    crm_person_id = models.UUIDField(null=True, db_index=True)
    prospect_person_id = models.UUIDField(null=True)
    person_name = models.CharField()
    email = models.CharField(null=True, db_index=True)

    state = models.CharField(choices=State, default=State.ACTIVE)
    ended_reason = models.CharField(choices=Ending, null=True)
    # Why it has stopped until a person says to go on.
    problem = models.TextField(default="")
    next_due_at = models.DateTimeField(null=True, default=timezone.now)
    active_run_id = models.UUIDField(null=True)
    thread_id = models.CharField(null=True, db_index=True)
    # First emails and nudges that went out, or may have. Answers do not count.
    touches_sent = models.IntegerField(default=0)
    replied_at = models.DateTimeField(null=True)
    version = models.IntegerField(default=1)
    enrolled_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "outreach_enrollments"
        constraints = [
            models.UniqueConstraint(fields=["organization", name], condition=LIVE, name=f"outreach_one_live_{name}")
            for name in IDENTITIES
        ]
        indexes = [models.Index(fields=["campaign", "-enrolled_at", "-id"], name="outreach_enrollments_recent")]
        triggers = [
            pgtrigger.Protect(
                name="ended_is_final",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__state="ended") & ~pgtrigger.Q(new__state="ended"),
            )
        ]

    def __str__(self) -> str:
        return self.person_name

    @property
    def person_id(self) -> Any:
        return self.crm_person_id if self.person_kind == PersonKind.CRM else self.prospect_person_id

    @property
    def ended(self) -> bool:
        return self.state == State.ENDED

    @property
    def is_due(self) -> bool:
        return bool(self.next_due_at and self.next_due_at <= timezone.now())

    def end(self, reason: str) -> None:
        """The first reason stands."""
        if not self.ended:
            self.state, self.ended_reason, self.ended_at = State.ENDED, reason, timezone.now()
            self.problem, self.next_due_at = "", None

    def go_on(self, after: timedelta = timedelta()) -> None:
        if not self.ended:
            self.problem, self.next_due_at = "", timezone.now() + after

    def stall(self, problem: str) -> None:
        if not self.ended:
            self.problem, self.next_due_at = problem, None


class Kind(models.TextChoices):
    FIRST = "first", "First email"
    NUDGE = "nudge", "Nudge"
    ANSWER = "answer", "Answer"


class Outcome(models.TextChoices):
    DRAFTING = "drafting"
    PROPOSED = "proposed"
    APPROVED = "approved"
    SENT = "sent"
    # The send was interrupted, and nobody could say whether it went. It is treated as sent.
    UNKNOWN = "unknown"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    FAILED = "failed"


OPEN = (Outcome.DRAFTING, Outcome.PROPOSED, Outcome.APPROVED)


class Rejection(models.TextChoices):
    REGENERATE = "regenerate", "Draft again"
    SKIP = "skip", "Skip for now"
    EXIT = "exit", "Take them out"


class Draft(BusyTenantModel):
    """One run's attempt at one email. The CLI calls it a decision."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="drafts")
    kind = models.CharField(choices=Kind)
    run_id = models.UUIDField(unique=True)
    # The person's latest message when it began. A later one makes it stale.
    reply_id = models.UUIDField(null=True)
    outcome = models.CharField(choices=Outcome, default=Outcome.DRAFTING)
    # The text, the reviewer and their note are in the approval, and nowhere else.
    approval = models.ForeignKey(
        "approvals.Approval", models.DO_NOTHING, null=True, db_constraint=False, related_name="+"
    )
    failure_code = models.CharField(null=True)
    # Why it failed or was withdrawn.
    explanation = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "outreach_drafts"
        constraints = [
            models.UniqueConstraint(
                fields=["enrollment"], condition=Q(outcome__in=OPEN), name="outreach_one_open_draft"
            )
        ]
        indexes = [
            models.Index(
                fields=["organization", "-created_at"], condition=Q(outcome="proposed"), name="outreach_drafts_proposed"
            )
        ]

    @property
    def is_open(self) -> bool:
        return self.outcome in OPEN

    @property
    def text(self) -> dict:
        """The `to`, `subject` and `body` that were last proposed. Empty until the agent has written them."""
        arguments = self.approval.proposed_arguments if self.approval else None
        return arguments if isinstance(arguments, dict) else {}
