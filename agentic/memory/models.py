from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVector, SearchVectorField
from django.db import models
from django.utils import timezone

from agentic.accounts.models import Member, Role, User
from agentic.accounts.tenancy import TenantModel
from agentic.contracts.refs import ResourceRef
from agentic.db.fields import Document, new_id

LANGUAGE = "english"


class Memory(TenantModel):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    # Its author's seat, if only they may see it. With none, it is the organization's.
    owner = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    run_id = models.UUIDField(null=True)
    text = models.TextField()
    about = Document(default=list)
    words = models.GeneratedField(
        expression=SearchVector("text", config=LANGUAGE), output_field=SearchVectorField(), db_persist=True
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memories"
        indexes = [
            models.Index(fields=["organization", "-created_at", "-id"], name="memories_recent"),
            GinIndex(fields=["words"], name="memories_by_word"),
        ]

    def __str__(self) -> str:
        return "A memory"  # Not its text, which the audit log would keep for ever.

    def may_be_deleted_by(self, member: Member) -> bool:
        return self.author_id == member.user_id or member.role == Role.ADMIN

    @property
    def scope(self) -> str:
        return "user" if self.owner_id else "organization"

    @property
    def refs(self) -> list[ResourceRef]:
        return [ResourceRef(**ref) for ref in self.about]


class PrivateJournal(TenantModel):
    """A run has met a private memory of its actor. A journal is its whole tree, and the retries that replay it."""

    pk = models.CompositePrimaryKey("journal_id", "actor_id")
    journal_id = models.UUIDField()
    actor_id = models.UUIDField()

    class Meta:
        db_table = "private_journals"
