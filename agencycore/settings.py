"""Every setting comes from the environment. docs/operations.md describes them."""

import logging
import warnings
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_cache_path
from pythonjsonlogger.core import RESERVED_ATTRS

from agencycore import postgres
from agencycore.environment import apply_local_settings, data_dir
from agencycore.setting_types import address, count, embedding_model, networks, packages, prices, read
from agentic.contracts.log_context import add_ids

apply_local_settings()
env = environ.Env()

SECRET_KEY = env("SECRET_KEY", default="")
ENCRYPTION_KEYS = env.list("AGENCYCORE_ENCRYPTION_KEYS", default=[])
PUBLIC_URL = read(
    "AGENCYCORE_PUBLIC_URL", address, "http://127.0.0.1:8008", "an address such as https://agents.example.com"
)
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += env.list("AGENCYCORE_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
PRIVATE_NETWORKS = read("AGENCYCORE_PRIVATE_NETWORKS", networks, "", "networks such as 10.2.0.0/16,127.0.0.1")
SLACK_API_URL = env("SLACK_API_URL", default="") or "https://slack.com/api/"
SECURE_HSTS_SECONDS = 180 * 86_400 if SESSION_COOKIE_SECURE else 0
# Other hosts of the domain are not ours to decide for. Redirecting to HTTPS is for the proxy that ends TLS.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "security.W008"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

INSTALLED_APPS = [
    "agencycore",
    "agentic.console",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "ninja",
    "pgtrigger",
    "procrastinate.contrib.django",
    "agentic.accounts",
    "agentic.runs",
    "agentic.jobs",
    "agentic.tables",
    "agentic.tools",
    "agentic.idempotency",
    "agentic.observability",
    "agentic.connections",
    "agentic.policy",
    "agentic.events",
    "agentic.context",
    "agentic.definitions",
    "agentic.approvals",
    "agentic.runtime",
    "agentic.erasure",
    "agentic.triggers",
    "agentic.provider_jobs",
    "agentic.remote_tools",
    "agentic.knowledge",
    "agentic.memory",
    "agentic.insights",
    "agentic.batches",
    "agentic.conversations",
    "capabilities.crm",
    "capabilities.mail",
    "capabilities.intelligence",
    "capabilities.vendors",
    "capabilities.companies",
    "capabilities.people",
    "capabilities.signals",
    "capabilities.outreach",
    "capabilities.builder",
    *read("AGENCYCORE_EXTRA_APPS", packages, "", "packages that are installed or on PYTHONPATH, with commas between"),
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "agentic.console.content_policy.ContentPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "agencycore.hosts.HostMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "agentic.console.middleware.MemberMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "agencycore.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["agentic.console.templatetags.form_origin"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Served from the apps themselves, so there is nothing to collect.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
TIME_ZONE = "UTC"
USE_I18N = False

# Database

STATEMENT_SECONDS = 30
_database: dict[str, Any] = read(
    "DATABASE_URL", env.db_url_config, postgres.database_url(data_dir()), "like postgresql://user:password@host/name"
)
if _database.get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must start with postgresql://.")
_options = _database.setdefault("OPTIONS", {})
_database["HOST"] = _options.pop("host", _database["HOST"])
_database["ENGINE"] = "agentic.db.backend"
_options["pool"] = {"min_size": 1, "max_size": count("AGENCYCORE_DB_POOL_SIZE", 17), "timeout": 15}
_options["pool"]["reconnect_timeout"] = 15  # Or its pauses would grow with an outage, and outlast it by minutes.
# The idle timeout frees the locks of a worker that froze inside a transaction.
_options["options"] = (
    f"{_options.get('options', '')} -c search_path=public,agent -c statement_timeout={STATEMENT_SECONDS}s"
    " -c idle_in_transaction_session_timeout=20s"
)
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "agentic.accounts.throttle.login_name"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"

# Execution

_inngest_dev = env("INNGEST_DEV", default="").lower() not in ("", "0", "false")
ENGINE = "inngest" if _inngest_dev or env("INNGEST_SIGNING_KEY", default="") else "embedded"
LANE_SLOTS = count("AGENCYCORE_LANE_SLOTS", 250)
INNGEST_WORKERS = count("AGENCYCORE_INNGEST_WORKERS", 1)
LEASE_SECONDS = count("AGENCYCORE_LEASE_SECONDS", 30)
RETENTION_DAYS = count("AGENCYCORE_RETENTION_DAYS", 90)
EXPORT_SPANS = any(env(f"OTEL_EXPORTER_OTLP_{name}", default="") for name in ("ENDPOINT", "TRACES_ENDPOINT"))

# Models

MODEL = env("AGENCYCORE_MODEL", default="")
MODEL_PRICES = read("AGENCYCORE_MODEL_PRICES", prices, "{}", 'JSON such as {"openai:llama3.1": [0.1, 0.4]}')
MODEL_PROVIDERS = {}
for _provider in ("openai", "anthropic"):
    _key, _url = (env(f"{_provider.upper()}_{name}", default="") for name in ("API_KEY", "BASE_URL"))
    if _key or _url:
        MODEL_PROVIDERS[_provider] = {"api_key": _key or "none", "base_url": _url or None}
SCRIPTED_MODEL = "scripted:demo"
if _url := env("AGENCYCORE_SCRIPTED_URL", default=""):
    MODEL = MODEL or SCRIPTED_MODEL
    MODEL_PROVIDERS["scripted"] = {"api_key": "none", "base_url": _url}
    MODEL_PRICES.setdefault(SCRIPTED_MODEL, [1, 4])  # A pretend price, so that the demo has costs to show.

EMBEDDING_MODEL = read(
    "AGENCYCORE_EMBEDDING_MODEL", embedding_model, "local:Xenova/all-MiniLM-L6-v2", "local:<model> or openai:<model>"
)
EMBEDDING_CACHE = env("FASTEMBED_CACHE_PATH", default="") or str(user_cache_path("agencycore") / "models")
EMBEDDING_SERVICE = MODEL_PROVIDERS.get("openai")
if _url := env("AGENCYCORE_EMBEDDING_BASE_URL", default=""):
    EMBEDDING_SERVICE = {"api_key": env("AGENCYCORE_EMBEDDING_API_KEY", default="") or "none", "base_url": _url}

# Research vendors

VENDOR_URLS = {
    "exa": env("EXA_BASE_URL", default="https://api.exa.ai"),
    "parallel": env("PARALLEL_BASE_URL", default="https://api.parallel.ai"),
    "firecrawl": env("FIRECRAWL_API_URL", default="https://api.firecrawl.dev"),
}
DEMO_ORGANIZATION = "Demo"
DEMO_VENDORS_URL = env("AGENCYCORE_DEMO_VENDORS_URL", default="")

# Mail

_email_url = env("EMAIL_URL", default="")
_email = {}
if _email_url not in ("", "outbox://"):
    _email = read("EMAIL_URL", env.email_url_config, "", "like smtp+tls://user:password@host:587, or outbox://")
vars().update(_email)
OUTBOX_BACKEND = "capabilities.mail.outbox.OutboxBackend"
EMAIL_BACKEND = OUTBOX_BACKEND if _email_url == "outbox://" else _email.get("EMAIL_BACKEND", "")
if EMAIL_BACKEND == "django.core.mail.backends.smtp.EmailBackend":
    EMAIL_BACKEND = "capabilities.mail.smtp.EmailBackend"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env("DEFAULT_FROM_EMAIL", default="") or "agencycore@localhost"
NYLAS_API_KEY = env("NYLAS_API_KEY", default="")
NYLAS_CLIENT_ID = env("NYLAS_CLIENT_ID", default="")
NYLAS_WEBHOOK_SECRET = env("NYLAS_WEBHOOK_SECRET", default="")
NYLAS_API_URI = read("NYLAS_API_URI", address, "https://api.us.nylas.com", "like https://api.eu.nylas.com")

_log_format = "plain" if env("AGENCYCORE_LOG_FORMAT", default="").lower() == "plain" else "json"
logging.captureWarnings(True)  # Otherwise they would be plain text among the JSON.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.orjson.OrjsonFormatter",
            "fmt": "%(levelname)s %(name)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": True,
            # Django attaches the request, whose address may hold a secret.
            "reserved_attrs": [*RESERVED_ATTRS, "request", "color_message"],
        },
    },
    "handlers": {
        "stderr": {"class": "agencycore.logs.RedactingHandler", "formatter": _log_format, "filters": [add_ids]},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": env("AGENCYCORE_LOG_LEVEL", default="WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},  # In an outage it warns of every attempt.
        # It logs vendors' replies unredacted. Spans hold the same faults.
        "agno": {"handlers": ["nowhere"], "level": "CRITICAL", "propagate": False},
        # These log a tenant's MCP address and its server's replies, and either may hold a key.
        "mcp.client": {"handlers": ["nowhere"], "propagate": False},
        "httpx2": {"level": "WARNING"},
    },
}
