from typing import Any

import orjson
import pgtrigger
from django.db import models
from django.utils import timezone

from agentic.accounts.encryption import decrypt
from agentic.accounts.tenancy import TenantModel
from agentic.contracts.redaction import note_secrets
from agentic.db.fields import Document, new_id


class Status(models.TextChoices):
    CONNECTED = "connected"
    NEEDS_REAUTH = "needs_reauth", "needs reconnecting"
    REVOKED = "revoked"


class Connection(TenantModel):
    """An account at a provider. It is its owner's, or the organization's if it has none."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    provider = models.CharField()
    kind = models.CharField()
    owner = models.ForeignKey("accounts.User", models.PROTECT, null=True, related_name="+")
    display_name = models.CharField()
    external_id = models.CharField(default="", db_index=True)
    status = models.CharField(choices=Status, default=Status.CONNECTED)
    # What is wrong with it, in words for its owner.
    fault = models.CharField(default="")
    details = Document(default=dict)
    encrypted_secrets = models.CharField(default="")

    time_zone = models.CharField(default="UTC")
    send_window_start = models.TimeField(null=True)
    send_window_end = models.TimeField(null=True)
    # An admin's lower caps, by class and then by `day` or `week`.
    budget_overrides = Document(default=dict)
    held_until = models.DateTimeField(null=True)
    hold_reason = models.CharField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)
    revoked_at = models.DateTimeField(null=True)
    # Its owner has chosen to go on as if they had never had it. Until then a revoked one stops what would use it.
    removed = models.BooleanField(default=False)

    class Meta:
        db_table = "connections"
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "kind", "owner"],
                condition=~models.Q(status="revoked"),
                nulls_distinct=False,
                name="connections_one_of_a_kind",
            )
        ]
        triggers = [
            pgtrigger.Protect(
                name="revoked_is_final",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__status="revoked") & ~pgtrigger.Q(new__status="revoked"),
            )
        ]

    def __str__(self) -> str:
        return self.display_name

    @property
    def works(self) -> bool:
        return self.status == Status.CONNECTED

    def secrets(self) -> dict[str, Any]:
        """The values of the provider's secret fields, which are redacted from now on. A revoked one has none."""
        secrets = orjson.loads(decrypt(self.encrypted_secrets)) if self.encrypted_secrets else {}
        note_secrets(*secrets.values())
        return secrets


class Reservation(TenantModel):
    """One action, counted against a connection's budgets."""

    id = models.UUIDField(primary_key=True, default=new_id)
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+", db_index=False)
    budget_class = models.CharField()
    reserved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "budget_reservations"
        indexes = [models.Index(fields=["connection", "reserved_at"], name="budget_reservations_recent")]


class Deferral(TenantModel):
    """A run that waits for its turn on a connection."""

    pk = models.CompositePrimaryKey("connection_id", "run_id")
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+", db_index=False)
    run_id = models.UUIDField()

    class Meta:
        db_table = "connection_deferrals"
