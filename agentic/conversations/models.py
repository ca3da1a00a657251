from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agentic.accounts.models import User
from agentic.accounts.tenancy import BusyTenantModel, unchecked_key
from agentic.db.fields import Document, new_id

WEB = "web"


class Conversation(BusyTenantModel):
    """One person's exchange with the Front Door. Nobody else can read it here."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_by: "models.ForeignKey[User]" = unchecked_key("accounts.User")
    # What its channel knows it by, so that a thread or a form that is sent twice opens one.
    key = models.CharField()
    title = models.CharField(default="")
    # Others can read it in its channel, so nothing personal goes into a reply.
    shared = models.BooleanField(default=False)
    # If there are any, its turns fill in the form of one of these, and start nothing.
    draft_capability_ids = ArrayField(models.CharField(), default=list)
    pinned_definition_id = models.UUIDField(null=True)

    # It stands for every turn whose reply is this old or older.
    summary = models.TextField(default="")
    summarized_through = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_activity_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "conversations"
        constraints = [models.UniqueConstraint(fields=["organization", "created_by", "key"], name="conversations_once")]
        indexes = [
            models.Index(fields=["organization", "created_by", "-last_activity_at"], name="conversations_recent")
        ]

    def __str__(self) -> str:
        return self.title or "Untitled chat"

    def get_absolute_url(self) -> str:
        return f"/admin/chat/{self.id}/"


class Message(BusyTenantModel):
    """What a person said, or semantic output that each channel renders in its own way."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class Kind(models.TextChoices):
        REPLY = "reply"
        ERROR = "error"
        APPROVAL = "approval"
        REPORT = "report"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+", db_index=False)
    role = models.CharField(choices=Role)
    kind = models.CharField(choices=Kind, default=Kind.REPLY)
    key = models.CharField()
    # A person's is plain text, and the assistant's is Markdown.
    text = models.TextField()
    # A capability's id and the input of its form: as the person has it, or as the reply has filled it in.
    draft = Document(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    # Of a person's message: where it came from, and how far its turn has got.
    channel = models.CharField(default=WEB)
    address = Document(null=True)
    entity_refs = Document(default=list)
    unanswered = models.BooleanField(default=False)
    attempts = models.IntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    decision = Document(null=True)

    # Of the assistant's: the person's message that led to it, and what it points at.
    turn = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+")
    run_id = models.UUIDField(null=True)
    approval_id = models.UUIDField(null=True)
    sources = Document(default=list)

    class Meta:
        db_table = "messages"
        constraints = [models.UniqueConstraint(fields=["conversation", "role", "key"], name="messages_once")]
        indexes = [
            models.Index(fields=["conversation", "-created_at"], name="messages_recent"),
            models.Index(fields=["conversation"], condition=models.Q(unanswered=True), name="messages_unanswered"),
        ]

    @property
    def tells_of_a_run(self) -> bool:
        """A run may have read a person's memories, so these are for that person alone."""
        return self.kind in (self.Kind.APPROVAL, self.Kind.REPORT)


class SlackIdentity(BusyTenantModel):
    """A member's Slack user. It is known once that user has sent the code that the member was shown."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    member = models.OneToOneField("accounts.Member", models.CASCADE, related_name="+")
    team_id = models.CharField(default="")
    slack_user_id = models.CharField(null=True)
    code_digest = models.CharField(null=True, unique=True)
    code_expires_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "slack_identities"
        constraints = [
            models.UniqueConstraint(fields=["organization", "team_id", "slack_user_id"], name="slack_identities_once")
        ]

    def __str__(self) -> str:
        return f"Slack user {self.slack_user_id}"


class SlackPost(BusyTenantModel):
    """What is to be said in Slack: a message, or else a notice for one person's eyes."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    key = models.CharField()
    message: "models.ForeignKey[Any]" = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    notice = models.TextField(default="")
    slack_user_id = models.CharField()
    channel_id = models.CharField()
    thread_ts = models.CharField(null=True)
    # Slack's id of the posted message, by which it is updated.
    ts = models.CharField(null=True)
    # A post began then, and Slack's answer to it has not been stored.
    in_doubt_since = models.DateTimeField(null=True)
    # When it is to be sent, or sent again with what has changed.
    due_at = models.DateTimeField(null=True, default=timezone.now)
    # Slack has asked for a pause, or is away.
    held_until = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "slack_posts"
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="slack_posts_once")]
        indexes = [
            models.Index(
                fields=["organization", "created_at"], condition=models.Q(due_at__isnull=False), name="slack_posts_due"
            ),
            models.Index(fields=["organization", "created_at"], condition=models.Q(message=None), name="slack_notices"),
        ]
