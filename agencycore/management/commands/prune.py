from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from agencycore.retention import prune


class Command(BaseCommand):
    help = "Remove the spans, journals and events of work that ended long ago. Workers also do this each night."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--days", type=int, help="What to keep. AGENCYCORE_RETENTION_DAYS by default.")

    def handle(self, *, days: int | None, **options: Any) -> None:
        if days is not None and not 1 <= days <= 36_500:
            raise CommandError("--days must be from 1 to 36500. Events are what stops a repeated delivery.")
        removed = prune(days)
        self.stdout.write("\n".join(f"{name}: {count}" for name, count in removed.items()) or "Nothing was old enough.")
