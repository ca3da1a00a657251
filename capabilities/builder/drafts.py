"""The builder writes drafts as the admin who asked. A draft has no history, so it never writes over a person's."""

from typing import Any
from uuid import UUID

from django.db import transaction

from agentic.accounts.editing import lock_organization
from agentic.accounts.models import Member
from agentic.accounts.tenancy import find
from agentic.contracts.limits import NAME_LENGTH
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions import authoring
from agentic.definitions.models import Definition

BUILDER = "builder"


@transaction.atomic
def write_draft(actor: Member, definition_id: UUID | None, kind: str, name: str, config: dict[str, Any]) -> Definition:
    """The draft that now holds this configuration: the one named, or else a new one."""
    lock_organization()
    earlier = find(Definition.objects, definition_id) if definition_id else None
    if earlier and earlier.kind != kind:
        raise Refusal(Reason.INVALID_INPUT, f"That is of the kind {earlier.kind}. Leave out its id to make a new one.")
    if earlier and not earlier.holds_work_of_others(BUILDER):
        # A published name is what members see, so changing it is for a person too.
        new_name = None if earlier.published_at else name
        return authoring.replace_draft(actor, earlier, config, name=new_name, drafted_by=BUILDER)
    name = f"{name[: NAME_LENGTH - 7]} (copy)" if earlier else name
    return authoring.create(actor, kind, name, config, drafted_by=BUILDER)
