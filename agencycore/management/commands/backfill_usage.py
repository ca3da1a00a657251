from datetime import date
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from agentic.observability.rollups import open_days, reopen_days, roll_up


class Command(BaseCommand):
    help = "Work out the daily usage roll-ups that are missing. If it is stopped, it goes on from where it was."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD")
        parser.add_argument("--rebuild", action="store_true", help="Also redo the days that are complete.")

    def handle(self, *, since: date | None, rebuild: bool, verbosity: int, **options: Any) -> None:
        if rebuild:
            reopen_days(since)
        days = open_days(since)
        try:
            for day in tqdm(days, desc="Rolling up", unit="day", disable=not verbosity):
                roll_up(day)
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again, without --rebuild, to go on.") from None
        self.stdout.write(f"Days rolled up: {len(days)}.")
