"""The five kinds of record."""

from typing import Any, ClassVar, Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_scopes import ScopedManager

from agentic.accounts.tenancy import BusyTenantModel, TenantModel
from agentic.contracts.identities import company_domain
from agentic.contracts.refs import ResourceRef
from agentic.db.fields import new_id
from capabilities.crm.models.tallies import tallying
from capabilities.crm.words import plain_name, words_column

_LIVE = Q(deleted_at=None)


def _recent(table: str) -> models.Index:
    return models.Index(fields=["organization", "-created_at", "-id"], name=f"{table}_recent")


def _once(table: str, field: str, condition: Q = _LIVE) -> models.UniqueConstraint:
    given = ~Q(**{field: ""})
    return models.UniqueConstraint(fields=["organization", field], condition=condition & given, name=f"{table}_{field}")


class Record(BusyTenantModel):
    KIND: ClassVar[str]

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_by_user_id = models.UUIDField(null=True, editable=False)
    created_by_run_id = models.UUIDField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True

    @property
    def ref(self) -> ResourceRef:
        return ResourceRef(f"crm.{self.KIND}", str(self.id), str(self))


class _Undeleted(models.Manager):
    def get_queryset(self) -> Any:
        return super().get_queryset().filter(_LIVE)


class Party(Record):
    """A company or a person. Deleting one hides it, so that what points at it keeps its meaning."""

    NAME: ClassVar[str]

    email = models.EmailField(blank=True)
    linkedin_url = models.CharField("profile URL", max_length=500, blank=True)
    location = models.CharField(max_length=200, blank=True)
    country = models.CharField(max_length=100, blank=True)
    lifecycle_stage = models.CharField("stage", max_length=100, blank=True)
    tags = ArrayField(models.CharField(), default=list, blank=True)
    # Texts by name, such as the columns of an import that no field takes.
    custom = models.JSONField(default=dict, blank=True)
    source = models.CharField(blank=True, editable=False)
    # The first person to add or edit it. A run's record has none until then.
    approved_by = models.UUIDField(null=True, editable=False)
    approved_at = models.DateTimeField(null=True, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(organization="organization_id", _manager_class=_Undeleted)
    with_deleted: ClassVar[models.Manager[Self]] = ScopedManager(organization="organization_id")

    class Meta:
        abstract = True


class Company(Party):
    KIND, NAME = "company", "name"

    name = models.CharField(max_length=200)
    website = models.CharField(max_length=500, blank=True)
    domain = models.CharField(blank=True, editable=False)
    phone = models.CharField(max_length=100, blank=True)
    industry = models.CharField(max_length=200, blank=True)
    employee_count_band = models.CharField("employees", max_length=100, blank=True)
    description = models.TextField(blank=True)
    lead_score = models.SmallIntegerField(null=True, blank=True)
    lead_reason = models.TextField(blank=True)
    # A person set the score, so runs leave it alone.
    lead_score_is_manual = models.BooleanField(default=False, editable=False)
    words = words_column("name", "website", "industry")

    class Meta:
        db_table = "crm_companies"
        verbose_name_plural = "companies"
        constraints = [_once("crm_companies", "domain")]
        indexes = [
            _recent("crm_companies"),
            models.Index("organization", OpClass(plain_name("name"), "text_pattern_ops"), name="crm_companies_name"),
            models.Index(
                fields=["organization", "linkedin_url"], condition=~Q(linkedin_url=""), name="crm_companies_profile"
            ),
            GinIndex(fields=["words"], name="crm_companies_words"),
        ]
        triggers = tallying()

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        self.domain = company_domain(self.website)
        super().save(*args, **options)


class Person(Party):
    KIND, NAME = "person", "full_name"

    full_name = models.CharField(max_length=200, blank=True)
    # Only where they are known apart. No rule splits a full name correctly.
    first_name = models.CharField(max_length=100, blank=True)
    last_name = models.CharField(max_length=100, blank=True)
    current_title = models.CharField("job title", max_length=300, blank=True)
    company = models.ForeignKey(Company, models.SET_NULL, null=True, blank=True, related_name="+")
    work_phone = models.CharField(max_length=100, blank=True)
    mobile_phone = models.CharField(max_length=100, blank=True)
    summary = models.TextField(blank=True)
    words = words_column("full_name", "email", "current_title")

    class Meta:
        db_table = "crm_people"
        verbose_name_plural = "people"
        constraints = [_once("crm_people", "email"), _once("crm_people", "linkedin_url")]
        indexes = [
            _recent("crm_people"),
            models.Index("organization", plain_name("full_name"), name="crm_people_name"),
            GinIndex(fields=["words"], name="crm_people_words"),
        ]
        triggers = tallying()

    def __str__(self) -> str:
        return self.full_name or self.email or self.linkedin_url or "A person"

    @property
    def current_company_text(self) -> str:
        return self.company.name if self.company else ""


class RecordList(Record):
    """A static list holds what was added to it. A dynamic one holds whatever passes its filters now."""

    KIND = "list"

    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    type = models.CharField(default="static")
    filters = models.JSONField(null=True, blank=True)

    class Meta:
        db_table = "crm_lists"
        verbose_name = "list"
        indexes = [_recent("crm_lists")]

    def __str__(self) -> str:
        return self.name


class ListMember(TenantModel):
    list = models.ForeignKey(RecordList, models.CASCADE, related_name="+")
    company = models.ForeignKey(Company, models.CASCADE, null=True, db_index=False, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, null=True, db_index=False, related_name="+")

    class Meta:
        db_table = "crm_list_members"
        constraints = [
            models.UniqueConstraint(fields=["company", "list"], name="crm_list_members_company"),
            models.UniqueConstraint(fields=["person", "list"], name="crm_list_members_person"),
        ]


class Entry(Record):
    """Something on the timeline of a company or a person."""

    company = models.ForeignKey(Company, models.CASCADE, null=True, blank=True, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="+")
    description = models.TextField(blank=True)
    # Its writer's name for it, so that writing it again adds nothing.
    key = models.CharField(blank=True, editable=False)

    class Meta:
        abstract = True


class Activity(Entry):
    KIND = "activity"

    type = models.CharField(default="note")
    title = models.CharField(max_length=500)
    status = models.CharField(default="pending")
    priority = models.CharField(default="medium")
    due_date = models.DateTimeField(null=True, blank=True)
    assigned_to = models.UUIDField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        db_table = "crm_activities"
        verbose_name_plural = "activities"
        constraints = [_once("crm_activities", "key", Q())]
        indexes = [_recent("crm_activities")]

    def __str__(self) -> str:
        return self.title


class Signal(Entry):
    KIND = "signal"

    signal_type = models.CharField("type", max_length=50)
    signal_date = models.DateField("date", null=True, blank=True)
    source_url = models.CharField("source URL", max_length=2000, blank=True)
    snippet = models.TextField(blank=True)
    source_agent = models.CharField(max_length=200, blank=True)
    signal_score = models.FloatField(null=True, blank=True)
    intel_signal_id = models.UUIDField(null=True, blank=True)
    prospect_id = models.UUIDField(null=True, blank=True)
    workflow_run_id = models.UUIDField(null=True, blank=True)

    class Meta:
        db_table = "crm_signals"
        constraints = [_once("crm_signals", "key", Q())]
        indexes = [_recent("crm_signals")]

    def __str__(self) -> str:
        return self.description[:100]
