from typing import Any, ClassVar

import pgtrigger
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from agentic.accounts.tenancy import TenantModel
from agentic.contracts.limits import NAME_LENGTH
from agentic.contracts.refusals import Reason, Refusal
from agentic.db.fields import Document, new_id


class Organization(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "organizations"

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: Any) -> "User":
        return self.get(email=username.strip().lower())


class User(AbstractBaseUser):
    """A person who can log in. All rights come from memberships; there is no superuser."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    # False while the password comes from a link that an admin saw, who could have used it in this person's name.
    confirmed = models.BooleanField(default=True)
    reset_asked_at = models.DateTimeField(null=True, editable=False)
    reset_due = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        db_table = "users"
        indexes = [models.Index(fields=["id"], condition=models.Q(reset_due=True), name="users_reset_due")]


class Role(models.TextChoices):
    """Each role has the rights of those above it in this list."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


_RANKS = {role: rank for rank, role in enumerate(Role.values)}


def outranks(role: str | None, needed: str) -> bool:
    """Whether `role` is `needed` or higher. A person with no role outranks nothing."""
    return role is not None and _RANKS[role] >= _RANKS[needed]


class Member(TenantModel):
    """A user in one organization: the actor that every domain function takes."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    role = models.CharField(choices=Role, default=Role.MEMBER)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "members"
        constraints = [models.UniqueConstraint(fields=["organization", "user"], name="members_once")]

    def __str__(self) -> str:
        return self.user.email

    def require(self, role: str, to: str) -> None:
        if not outranks(self.role, role):
            raise Refusal(Reason.FORBIDDEN, f"You need the {role} role to {to}.")


class Invitation(TenantModel):
    """An open offer of a seat. Only the hash of its link is kept, and using or revoking it deletes it."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    inviter = models.ForeignKey(Member, models.CASCADE, related_name="+")
    email = models.EmailField()
    role = models.CharField(choices=Role)
    digest = models.CharField(unique=True, editable=False)
    mailed = models.BooleanField(default=False, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "invitations"

    def __str__(self) -> str:
        return self.email

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Token(TenantModel):
    """A bearer credential. Only its hash is kept."""

    class Kind(models.TextChoices):
        API = "api"
        ACCESS = "access"
        REFRESH = "refresh"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    kind = models.CharField(choices=Kind)
    name = models.CharField(max_length=NAME_LENGTH)
    digest = models.CharField(unique=True, editable=False)
    made_by = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="+")
    can_decide = models.BooleanField("may decide approvals", default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        db_table = "tokens"

    def __str__(self) -> str:
        return self.name


class AuditEntry(TenantModel):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    action = models.CharField()
    target_id = models.CharField()
    target_label = models.CharField("target")
    detail = Document(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "audit_log"
        verbose_name_plural = "audit log"
        indexes = [models.Index(fields=["organization", "-created_at"], name="audit_log_recent")]
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"{self.action}: {self.target_label}"
