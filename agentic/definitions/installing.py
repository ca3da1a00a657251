"""An organization's own published copy of a template, on which a capability or a product runs."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentic.accounts.editing import lock_organization, write_token
from agentic.accounts.models import Member
from agentic.accounts.tenancy import current_tenant, find
from agentic.contracts.refusals import Reason, Refusal
from agentic.definitions import authoring
from agentic.definitions.catalog import Entry
from agentic.definitions.configs import parse
from agentic.definitions.declared import CAPABILITIES, OFFERED, TEMPLATES, Template
from agentic.definitions.models import Definition, State
from agentic.definitions.templates import with_ids


def installed(template: Template) -> Definition:
    """The current tenant's copy. On first use it is made, with a copy of each template that it leads to."""
    return Definition.objects.filter(pk=template.installed_id(current_tenant())).first() or _install(template)


def installed_copies() -> QuerySet[Definition]:
    return Definition.objects.filter(pk__in=[each.installed_id(current_tenant()) for each in TEMPLATES.values()])


def install_capabilities() -> None:
    """And whatever else is offered to every organization."""
    for template in OFFERED.values():
        installed(template)


def update_installed() -> None:
    """A release's part: give the tenant the new form of each copy that it has left alone, and any new capability."""
    for definition in Definition.objects.filter(platform_managed=True).only("source_definition_id"):
        if template := template_of(definition):
            _install(template)
    install_capabilities()


@transaction.atomic
def restore(actor: Member, definition_id: UUID) -> Definition:
    """Drop an organization's edits to an installed copy, so that it follows releases again."""
    definition = find(Definition.objects, definition_id)
    if not (template := template_of(definition)):
        raise Refusal(Reason.WRONG_STATE, "This was not installed by the platform, so there is nothing to restore.")
    definition = authoring.replace_draft(actor, definition, _config_for_tenant(template))
    definition = authoring.publish(actor, definition.id, write_token(definition))
    definition.platform_managed = True
    definition.save(update_fields=["platform_managed"])
    return definition


def template_of(definition: Definition) -> Template | None:
    """The template of which this is the installed copy."""
    template = _declared(definition.source_definition_id)
    return template if template and template.installed_id(current_tenant()) == definition.id else None


def _declared(template_id: UUID | None) -> Template | None:
    return next((template for template in TEMPLATES.values() if template.id == str(template_id)), None)


def _config_for_tenant(template: Template) -> dict:
    ids = {other.id: str(other.installed_id(current_tenant())) for other in TEMPLATES.values()}
    return with_ids(template.config, ids)


@transaction.atomic
def _install(template: Template) -> Definition:
    organization_id = current_tenant()
    lock_organization()
    for _, part_id, _ in parse(template.kind, template.config).references():
        if part := _declared(part_id):
            installed(part)
    row_id, config = template.installed_id(organization_id), _config_for_tenant(template)
    row = Definition.objects.filter(pk=row_id).first() or Definition(
        id=row_id,
        organization_id=organization_id,
        source_definition_id=UUID(template.id),
        platform_managed=True,
        capability_id=template.key if template.key in CAPABILITIES else None,
        kind=template.kind,
        name=template.name,
        state=State.ACTIVE,
    )
    if row.platform_managed and row.published_config != config:
        row.draft_config = row.published_config = config
        row.referenced_ids, row.published_at = Entry.published(row).referenced_ids, timezone.now()
        row.save()
    return row
