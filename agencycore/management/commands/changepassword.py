from typing import Any

from django.contrib.auth.management.commands import changepassword

from agentic.accounts.members import end_cli_logins, find_user


class Command(changepassword.Command):
    help = "Set a person's password, and end their browser sessions and CLI logins."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> str | None:
        user = find_user(options["username"] or "")
        said = super().handle(*args, **{**options, "username": user.email if user else options["username"]})
        if user:
            end_cli_logins(user)
        return said
