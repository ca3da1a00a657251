from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from agencycore.crons import CRONS

SWEEPS = {cron.name.removeprefix("sweep."): cron.run for cron in CRONS if cron.name.startswith("sweep.")}


class Command(BaseCommand):
    help = "Run the sweeps once. Workers also run them by themselves."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("names", nargs="*", help=f"Any of {', '.join(SWEEPS)}. All of them by default.")

    def handle(self, *, names: list[str], **options: Any) -> None:
        if unknown := set(names) - SWEEPS.keys():
            raise CommandError(f"There is no sweep {min(unknown)}. Choose from {', '.join(SWEEPS)}.")
        for name in names or SWEEPS:
            self.stdout.write(f"{name}: {SWEEPS[name]()}")
