"""Tests commit for real, since workers and servers must see their rows. Each has an organization of its own."""

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import settings as hypothesis_settings

from agencycore import postgres
from agencycore.scripted import ScriptedModel, in_order
from agentic.accounts.tenancy import tenant
from agentic.definitions.templates import sync_templates
from agentic.observability import live
from tests.settings import DATA_DIR
from tests.support import factories
from tests.support.api_fixtures import ac, api, connect, say  # noqa: F401
from tests.support.leftovers import leave_nothing_due
from tests.support.live_server import live_url  # noqa: F401
from tests.support.mail_server import MailServer
from tests.support.mailboxes import imap_post, imap_server, nylas_post, post  # noqa: F401
from tests.support.offline import offline  # noqa: F401
from tests.support.tools import declare  # noqa: F401
from tests.support.vendors import vendor_server, vendors  # noqa: F401

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with postgres.running(DATA_DIR, durable=False):
        yield


@pytest.fixture(scope="session")
def database(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        sync_templates()
        yield
        live.flush()


@pytest.fixture
def db(database):
    yield
    leave_nothing_due()
    connection.close()


@pytest.fixture
def admin(db):
    """The admin of a new organization with the default rules. The test runs in its tenant scope."""
    member = factories.organization()
    with tenant(member.organization_id):
        yield member


@pytest.fixture
def clock(time_machine):
    """The application's clock, which a test can `shift` or `move_to`. It keeps ticking."""
    time_machine.move_to(timezone.now())
    return time_machine


@pytest.fixture
def stranger(db):
    """The admin of another organization."""
    return factories.organization()


@pytest.fixture(scope="session")
def model_server():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def model(model_server, settings):
    """Stands in for both vendors. Set its `script`. A request that a vendor would refuse fails the test."""
    settings.MODEL_PROVIDERS = {
        "openai": {"api_key": "test", "base_url": f"{model_server.url}/v1"},
        "anthropic": {"api_key": "test", "base_url": model_server.url},
    }
    model_server.script = in_order()
    model_server.rejections.clear()
    yield model_server
    assert model_server.rejections == []


@pytest.fixture
def smtp(settings):
    """A real SMTP server, which `email.send` uses."""
    with MailServer() as server:
        settings.EMAIL_BACKEND = "capabilities.mail.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server
