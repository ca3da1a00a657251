from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import ProgrammingError
from psycopg.errors import InsufficientPrivilege

from agencycore.diagnosis import require_fit_to_migrate
from agencycore.provisioning import release


class Command(BaseCommand):
    help = "Migrate the database and sync the platform templates. Run it once for each deploy."

    def handle(self, *, verbosity: int, **options: Any) -> None:
        require_fit_to_migrate()
        try:
            release(verbosity)
        except ProgrammingError as error:
            if not isinstance(cause := error.__cause__, InsufficientPrivilege):
                raise
            how = "DATABASE_URL's user must own the database, and a superuser must run CREATE EXTENSION vector in it."
            raise CommandError(f"PostgreSQL said: {cause.diag.message_primary}. {how}") from None
        self.stdout.write("The database and templates are up to date.")
