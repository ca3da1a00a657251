from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agencycore.rotation import survey


class Command(BaseCommand):
    help = "Encrypt every stored secret again, with the first of AGENCYCORE_ENCRYPTION_KEYS."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        found = survey(rotate=True)
        self.stdout.write(f"Encrypted again: {found.stale}. Already under the first key: {found.current}.")
        if found.unreadable:
            raise CommandError(found.complaint)
