from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from tqdm import tqdm

from agentic.accounts.models import Organization
from agentic.accounts.tenancy import all_tenants, tenant
from agentic.knowledge.indexing import outdated, reembed
from agentic.knowledge.vectors import CannotEmbed


class Command(BaseCommand):
    help = "Embed again the passages that another model embedded. If it is stopped, it goes on from where it was."
    requires_system_checks = ()

    def handle(self, *, verbosity: int, **options: Any) -> None:
        with all_tenants():
            total = outdated().count()
        done, faults = 0, []
        try:
            with tqdm(total=total, desc="Embedding", unit="passage", disable=not verbosity) as progress:
                for organization in Organization.objects.order_by("name"):
                    try:
                        with tenant(organization.id):
                            for count in reembed():
                                progress.update(count)
                                done += count
                    except CannotEmbed as fault:
                        faults.append(f"{organization}: {fault}")
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to go on.") from None
        self.stdout.write(f"Passages embedded with {settings.EMBEDDING_MODEL}: {done:,}.")
        if faults:
            raise CommandError("\n".join([*faults, "Run it again to go on."]))
