import os
import sys
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from agencycore.provisioning import create_organization, has_pending_migrations, migrate
from agentic.accounts.members import find_user
from agentic.accounts.tenancy import tenant
from agentic.contracts.refusals import Refusal
from agentic.definitions.installing import install_capabilities


class Command(BaseCommand):
    help = "Create an organization with its default rules, its daily cost cap and its first admin."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", required=True, metavar="EMAIL")
        parser.add_argument(
            "--existing-login",
            action="store_true",
            help="Seat a login that you know to be theirs, without its password.",
        )

    def handle(self, *, name: str, admin: str, existing_login: bool, **options: Any) -> None:
        if not os.environ.get("DATABASE_URL"):
            migrate()  # The embedded database has nobody else to do it.
        elif has_pending_migrations():
            raise CommandError("The database schema is behind this version. Run the release command first.")
        if existing_login and not find_user(admin):
            raise CommandError(f"{admin} has no login yet. Drop --existing-login.")
        try:
            password = None if existing_login else os.environ.get("AGENCYCORE_ADMIN_PASSWORD") or _ask_password()
            member = create_organization(name, admin, password)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        with tenant(member.organization_id):
            install_capabilities()
        self.stdout.write(f"Created {member.organization} ({member.organization_id}), with {member} as admin.")


def _ask_password() -> str:
    if not sys.stdin.isatty():
        raise CommandError("There is no terminal to ask at. Set AGENCYCORE_ADMIN_PASSWORD.")
    password = getpass("Password: ")
    if getpass("Password again: ") != password:
        raise CommandError("The two passwords differ.")
    return password
