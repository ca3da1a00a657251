import pytest

from tests.console.conftest import furnish, outbox, propose  # noqa: F401
from tests.support import factories


@pytest.fixture(autouse=True)
def _offline(offline):
    pass


@pytest.fixture
def callers(admin, stranger):
    """Everyone who might knock, from the least to the most entitled. The rows belong to the admin."""
    members = {role: factories.member(admin, role) for role in ("viewer", "member")}
    return {"anonymous": None, "stranger": stranger, **members, "admin": admin}
