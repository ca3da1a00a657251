"""An import's progress, and the rows that gave it trouble."""

from django.db import models
from django.utils import timezone

from agentic.accounts.tenancy import BusyTenantModel, TenantModel
from agentic.db.fields import Document, new_id
from capabilities.crm.models.records import RecordList


class Import(TenantModel):
    """The work of putting an uploaded table into the CRM, and its outcome."""

    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    actor = models.ForeignKey("accounts.User", models.PROTECT, related_name="+")
    upload_id = models.UUIDField()
    name = models.CharField()
    kind = models.CharField()
    # Each column in order, and where it goes.
    mapping = Document()
    overwrite = models.BooleanField(default=False)
    announce = models.BooleanField(default=False)
    list = models.ForeignKey(RecordList, models.SET_NULL, null=True, related_name="+")

    status = models.CharField(choices=Status, default=Status.RUNNING)
    error = models.CharField(default="")
    row_count = models.IntegerField()
    last_line = models.IntegerField(default=0)
    created = models.IntegerField(default=0)
    updated = models.IntegerField(default=0)
    unchanged = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "crm_imports"
        constraints = [models.UniqueConstraint(fields=["upload_id", "kind"], name="crm_imports_once")]

    def __str__(self) -> str:
        return f"Import of {'companies' if self.kind == 'company' else 'people'}"

    @property
    def done(self) -> int:
        return self.created + self.updated + self.unchanged + self.failed

    @property
    def problems(self) -> "models.QuerySet[ImportProblem]":
        return ImportProblem.objects.filter(of=self).order_by("line")


class ImportProblem(BusyTenantModel):
    """A row that was left out, or whose values differ from its match's. Its cells are kept, so that nothing is lost."""

    id = models.UUIDField(primary_key=True, default=new_id)
    of = models.ForeignKey(Import, models.CASCADE, db_index=False, related_name="+")
    line = models.IntegerField()
    rejected = models.BooleanField()
    message = models.TextField()
    cells = Document()

    class Meta:
        db_table = "crm_import_problems"
        constraints = [models.UniqueConstraint(fields=["of", "line"], name="crm_import_problems_once")]
