from typing import Any

import pgtrigger
from django.contrib.postgres.indexes import BrinIndex
from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from agentic.accounts.tenancy import BusyTenantModel, TenantModel
from agentic.contracts.limits import NAME_LENGTH
from agentic.db.fields import Cents, Document, new_id


class Span(BusyTenantModel):
    """One unit of a run's work. A run's own span has the run's id."""

    class Kind(models.TextChoices):
        RUN = "run"
        SEGMENT = "segment"
        LLM = "llm"
        TOOL = "tool"
        NODE = "node"
        CONTEXT = "context"

    class Status(models.TextChoices):
        RUNNING = "running"
        OK = "ok"
        ERROR = "error"

    id = models.UUIDField(primary_key=True, default=new_id)
    root_run_id = models.UUIDField()
    run_id = models.UUIDField()
    parent_span_id = models.UUIDField(null=True)
    kind = models.CharField(choices=Kind)
    name = models.CharField()
    status = models.CharField(choices=Status)
    no_call_reason = models.CharField(null=True)
    input = Document(null=True)
    output = Document(null=True)
    error = Document(null=True)
    attributes = Document(default=dict)
    usage_id = models.UUIDField(null=True)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField()

    class Meta:
        db_table = "spans"
        indexes = [
            models.Index(fields=["root_run_id", "started_at"], name="spans_by_tree"),
            # For export. It has no entry for each row, and copes with pages that pruning has freed for reuse.
            BrinIndex(
                fields=["updated_at"],
                opclasses=["timestamptz_minmax_multi_ops"],
                autosummarize=True,
                name="spans_by_time",
            ),
        ]

    @property
    def duration_ms(self) -> int | None:
        return round((self.ended_at - self.started_at).total_seconds() * 1000) if self.ended_at else None


class Usage(BusyTenantModel):
    """One paid request. This log is the bill; spans only point at it."""

    id = models.UUIDField(primary_key=True, default=new_id)
    root_run_id = models.UUIDField()
    run_id = models.UUIDField()
    path = models.CharField()
    definition_id = models.UUIDField()
    model = models.CharField()
    input_tokens = models.BigIntegerField(default=0, help_text="Cache reads and writes included.")
    output_tokens = models.BigIntegerField(default=0)
    cache_read_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    estimated = models.BooleanField(default=False, help_text="The vendor gave no count, so it comes from the text.")
    cost_cents = Cents()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "usage"
        constraints = [models.CheckConstraint(condition=models.Q(cost_cents__gte=0), name="usage_is_no_refund")]
        indexes = [
            models.Index(fields=["root_run_id"], name="usage_by_tree"),
            BrinIndex(fields=["created_at"], autosummarize=True, name="usage_by_time"),
        ]
        triggers = [
            # An estimate gives way to the count, if a worker that was taken for dead brings one after all.
            pgtrigger.Protect(
                name="written_once", operation=pgtrigger.Update, condition=pgtrigger.Q(old__estimated=False)
            ),
            # In the row's own transaction, so the daily cap reads exactly what the log holds.
            pgtrigger.Trigger(
                name="counts_towards_the_day",
                when=pgtrigger.After,
                operation=pgtrigger.Insert | pgtrigger.Update,
                func="""
                    INSERT INTO daily_spend (organization_id, day, shard, cost_cents)
                    VALUES (
                        NEW.organization_id, (NEW.created_at AT TIME ZONE 'UTC')::date,
                        floor(random() * 16), NEW.cost_cents - COALESCE(OLD.cost_cents, 0)
                    )
                    ON CONFLICT (organization_id, day, shard)
                    DO UPDATE SET cost_cents = daily_spend.cost_cents + excluded.cost_cents;
                    RETURN NULL;
                """,
            ),
        ]


class DailySpend(BusyTenantModel):
    """The usage log summed by UTC day, written with each usage row. Shards spare it being one hot row."""

    pk = models.CompositePrimaryKey("organization_id", "day", "shard")
    day = models.DateField()
    shard = models.SmallIntegerField()
    cost_cents = Cents()

    class Meta:
        db_table = "daily_spend"


class UsageRollup(BusyTenantModel):
    """The usage log summed for reports. It lags the log, so no ceiling reads it."""

    pk = models.CompositePrimaryKey("organization_id", "day", "definition_id", "model")
    day = models.DateField()
    definition_id = models.UUIDField()
    model = models.CharField()
    requests = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost_cents = Cents()

    class Meta:
        db_table = "usage_rollups"


class ClosedDay(models.Model):
    """A past day whose roll-ups are complete, for all organizations."""

    day = models.DateField(primary_key=True)

    class Meta:
        db_table = "usage_closed_days"


def _per_million(name: str, **options: Any) -> Any:
    label = f"{name} (USD per million tokens)"
    return models.DecimalField(label, max_digits=12, decimal_places=6, validators=[MinValueValidator(0)], **options)


class ModelPrice(TenantModel):
    """An organization's own price for a model. It takes the place of the published one."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    model = models.CharField(max_length=NAME_LENGTH, help_text="As agents name it, such as openai:llama3.1.")
    input_price = _per_million("input")
    output_price = _per_million("output")
    cached_price = _per_million("cache read", null=True, blank=True, help_text="Empty means the input price.")

    class Meta:
        db_table = "model_prices"
        constraints = [models.UniqueConstraint(fields=["organization", "model"], name="model_prices_unique_name")]

    def __str__(self) -> str:
        return self.model
