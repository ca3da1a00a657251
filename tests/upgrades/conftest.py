import pytest
from django.db import connection

from agencycore.scripted import demo_script
from agentic.observability import live
from tests.knowledge.conftest import service, site  # noqa: F401


@pytest.fixture
def empty_database(db):
    """For this test, the process uses a new database on the tests' server."""
    usual = connection.settings_dict["NAME"]

    def use(name, statement):
        live.flush()
        with connection._nodb_cursor() as cursor:
            connection.close()
            connection.close_pool()
            connection.settings_dict["NAME"] = name
            cursor.execute(statement)

    use(f"{usual}_apart", f"CREATE DATABASE {usual}_apart")
    yield
    use(usual, f"DROP DATABASE {usual}_apart WITH (FORCE)")


@pytest.fixture
def outside(model, vendors, service, settings):  # noqa: F811
    """All that the history's runs and jobs call."""
    model.script = demo_script
    settings.EMBEDDING_MODEL = "openai:example-embedder"
    settings.MODEL_PRICES = {settings.EMBEDDING_MODEL: [1, 0]}
