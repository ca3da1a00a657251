"""The entry point of `manage.py` and of the installed `agencycore` command."""

import gc
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from agencycore import postgres
from agencycore.dev import local_settings
from agencycore.environment import data_dir


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agencycore.settings")
    command, *arguments = sys.argv[1:] or ["help"]
    asks_for_help = command == "help" or {"-h", "--help", "--version"} & set(sys.argv)
    try:
        if command == "dev" and not asks_for_help:
            local_settings.prepare(arguments)  # Django reads its settings before it runs a command.
        import_module(os.environ["DJANGO_SETTINGS_MODULE"])  # Django would hide a fault in them behind another.
        with nullcontext() if asks_for_help else _database():
            _load()
            execute_from_command_line(sys.argv)
    except (postgres.PostgresError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")


def _load() -> None:
    """What is imported stays for good, so looking through it for garbage, now or at the end, is wasted."""
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def _database() -> AbstractContextManager[object]:
    return nullcontext() if os.environ.get("DATABASE_URL") else postgres.running(data_dir())
