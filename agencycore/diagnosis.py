"""What is wrong with this installation, and how to mend it."""

import os
import re
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.core import mail
from django.core.exceptions import ImproperlyConfigured
from django.core.mail.message import sanitize_address
from django.db import connection
from django.utils import timezone
from psycopg import Error, connect

from agencycore.outdated_runs import outdated_runs
from agencycore.provisioning import has_pending_migrations
from agencycore.rotation import survey
from agentic.accounts.models import Organization
from agentic.accounts.tenancy import all_tenants
from agentic.definitions.configs import check_model_name, how_to_connect
from agentic.knowledge.indexing import outdated
from agentic.observability.pricing import pricer
from agentic.policy.models import EffectHold
from agentic.runs.models import Run

SHORTEST_SECRET_KEY = 32
PATIENCE_SECONDS = 5
OLDEST_PGVECTOR = [0, 8]


@dataclass(frozen=True)
class Finding:
    """A `fatal` one keeps the web and worker processes from starting."""

    text: str
    fatal: bool = False


def require_fit_to_serve() -> None:
    for finding in (*_keys(), *_model(), *_sender(), *_database()):
        if finding.fatal:
            raise ImproperlyConfigured(finding.text)


def require_fit_to_migrate() -> None:
    for finding in _database_server():
        raise ImproperlyConfigured(finding.text)


def diagnose() -> dict[str, list[Finding]]:
    database = list(_database())
    return {
        "Keys": [*_keys(), *(() if database else stored_secrets())],
        "Database": database,
        "Model": [*_model(), *_price(settings.MODEL), *_model_servers()],
        "Mail": list(_mail()),
        "Address": list(_address()),
        f"Engine ({settings.ENGINE})": list(_engine()),
        **({} if database else {"Work": list(_work()), "Knowledge": list(_knowledge())}),
    }


def _keys() -> Iterator[Finding]:
    for name in ("SECRET_KEY", "AGENCYCORE_ENCRYPTION_KEYS"):
        if len(os.environ.get(name, "")) < SHORTEST_SECRET_KEY:
            how = "such as the output of `openssl rand -hex 32`. To try things out, run the dev command instead."
            yield Finding(f"Set {name} to at least {SHORTEST_SECRET_KEY} random characters, {how}", fatal=True)
    if settings.ENGINE == "inngest" and not (os.environ.get("INNGEST_DEV") or os.environ.get("INNGEST_EVENT_KEY")):
        yield Finding("Set INNGEST_EVENT_KEY beside INNGEST_SIGNING_KEY, or no run can be woken.", fatal=True)


def stored_secrets() -> Iterator[Finding]:
    if not settings.ENCRYPTION_KEYS:
        return
    found = survey()
    if found.unreadable:
        yield Finding(found.complaint)
    if found.stale:
        yield Finding(f"An old key still encrypts {found.stale} of the stored secrets. Run the rotate_keys command.")


def _database() -> Iterator[Finding]:
    if faults := list(_database_server()):
        yield from faults
    elif has_pending_migrations():
        yield Finding("The database schema is behind this version. Run the release command.", fatal=True)


def _database_server() -> Iterator[Finding]:
    try:  # Not through the pool, which would retry for half a minute and then hide the cause.
        with connect(**{**connection.get_connection_params(), "connect_timeout": PATIENCE_SECONDS}) as probe:
            version = probe.info.server_version // 10_000
            offered = probe.execute("SELECT name, installed_version, default_version FROM pg_available_extensions")
            extensions = {name: installed or default for name, installed, default in offered}
    except Error as error:
        yield Finding(f"Cannot connect. Check DATABASE_URL. {str(error).splitlines()[0]}", fatal=True)
        return
    if version < 15:
        yield Finding(f"This is PostgreSQL {version}. Upgrade to 15 or later.", fatal=True)
    elif missing := {"pg_trgm", "btree_gin"} - extensions.keys():
        yield Finding(f"PostgreSQL lacks {' and '.join(sorted(missing))}. Install its contrib package.", fatal=True)
    elif [int(part) for part in re.findall(r"\d+", extensions.get("vector", ""))] < OLDEST_PGVECTOR:
        how = "run CREATE EXTENSION vector, or ALTER EXTENSION vector UPDATE, as a superuser."
        yield Finding(f"PostgreSQL lacks pgvector 0.8 or later. Install it, and {how}", fatal=True)


def _model() -> Iterator[Finding]:
    if not settings.MODEL:
        yield Finding("Each agent must name its own model. Set AGENCYCORE_MODEL, such as openai:gpt-4o-mini.")
        return
    try:
        provider = check_model_name(settings.MODEL).partition(":")[0]
    except ValueError as error:
        yield Finding(f"AGENCYCORE_MODEL is {settings.MODEL!r}. {error}", fatal=True)
        return
    if provider == "scripted":
        yield Finding("The model is scripted. Set AGENCYCORE_MODEL and its vendor's key to use a real one.")
    elif provider not in settings.MODEL_PROVIDERS:
        yield Finding(how_to_connect(provider))


def _price(model: str) -> Iterator[Finding]:
    if ":" in model and not pricer(model):
        example = f'{{"{model}": [0, 0]}}'
        yield Finding(f"{model} has no known price. Set AGENCYCORE_MODEL_PRICES, such as {example}.")


def _sender() -> Iterator[Finding]:
    try:
        sanitize_address(settings.DEFAULT_FROM_EMAIL, "utf-8")
    except ValueError:
        yield Finding(
            'DEFAULT_FROM_EMAIL must be one address. Quote a name with a comma: "A, Inc." <a@b.c>', fatal=True
        )


def _mail() -> Iterator[Finding]:
    yield from _sender()
    if settings.EMAIL_BACKEND in ("", settings.OUTBOX_BACKEND):
        yield Finding("No mail leaves this machine. Set EMAIL_URL, such as smtp+tls://user:password@host:587.")
        return
    if settings.DEFAULT_FROM_EMAIL.endswith("@localhost"):
        yield Finding("Set DEFAULT_FROM_EMAIL to an address that your mail server may send from.")
    try:
        with mail.get_connection(timeout=PATIENCE_SECONDS):
            pass
    except OSError as error:
        yield Finding(f"The mail server did not let us in. Check EMAIL_URL. {error}")


def _address() -> Iterator[Finding]:
    url = urlsplit(settings.PUBLIC_URL)
    if not os.environ.get("AGENCYCORE_PUBLIC_URL"):
        yield Finding("Only localhost is served. Set AGENCYCORE_PUBLIC_URL to the address that people open.")
    elif url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield Finding("Passwords and tokens travel unencrypted. Give AGENCYCORE_PUBLIC_URL an https:// address.")


def _engine() -> Iterator[Finding]:
    if settings.ENGINE != "inngest":
        return
    from agentic.engine.inngest import client

    if fault := _unreachable(client().event_api_origin):
        yield Finding(f"Inngest {fault} Start it, or check INNGEST_*.")


def _model_servers() -> Iterator[Finding]:
    for provider, access in settings.MODEL_PROVIDERS.items():
        if provider != "scripted" and access["base_url"] and (fault := _unreachable(access["base_url"])):
            yield Finding(f"The model server {fault} Start it, or check {provider.upper()}_BASE_URL.")


def _unreachable(address: str) -> str | None:
    try:
        url = urlsplit(address)
        socket.create_connection((url.hostname, url.port or socket.getservbyname(url.scheme)), PATIENCE_SECONDS).close()
    except (OSError, ValueError) as error:
        return f"does not answer ({error})."
    return None


def _work() -> Iterator[Finding]:
    if not Organization.objects.exists():
        yield Finding("There is no organization yet. Run the create_org command.")
    with all_tenants():
        late = Run.objects.filter(
            heartbeat_at=None, resend_at__isnull=False, due_at__lt=timezone.now() - timedelta(minutes=1)
        ).count()
    if late:
        yield Finding(f"{late} runs have been due for over a minute. Start a worker, or add one.")
    if EffectHold.objects.exists():
        yield Finding("Sends and other outside effects are held. See the effects command.")
    for run_id, fault in outdated_runs():
        yield Finding(f"The run {run_id} began with tools that have changed: {fault}. Cancel it, or let it fail.")


def _knowledge() -> Iterator[Finding]:
    model, service = settings.EMBEDDING_MODEL, settings.EMBEDDING_SERVICE
    if model.startswith("openai:"):
        yield from _price(model)
        if not service:
            yield Finding(f"{model} needs OPENAI_API_KEY or AGENCYCORE_EMBEDDING_BASE_URL.")
        elif service["base_url"] and (fault := _unreachable(service["base_url"])):
            yield Finding(f"The embedding service {fault} Start it, or check its address.")
    with all_tenants():
        count = outdated().count()
    if count:
        yield Finding(f"{count:,} passages were embedded with another model than {model}. Run the reembed command.")
