import os
import subprocess
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agencycore.dev.local_settings import free_port
from agentic.accounts.members import find_user, membership
from agentic.accounts.tenancy import tenant
from agentic.policy.models import Limit, Rule
from tests.support import factories as make
from tests.support.processes import manage, unconfigured


def command(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def test_create_org_gives_safe_defaults_and_refuses_mistakes(db, monkeypatch):
    name, email = make.unique("Org"), f"{make.unique('Ada')}@Example.com"
    for password, fault in ("", "AGENCYCORE_ADMIN_PASSWORD"), ("short", "too short"):
        monkeypatch.setenv("AGENCYCORE_ADMIN_PASSWORD", password)
        with pytest.raises(CommandError, match=fault):
            command("create_org", name, "--admin", email)

    monkeypatch.setenv("AGENCYCORE_ADMIN_PASSWORD", make.PASSWORD)
    command("create_org", name, "--admin", email)
    admin = membership(find_user(email))
    with tenant(admin.organization_id):
        assert (admin.role, Rule.objects.get().decision, Limit.objects.get().value_cents) == (
            "admin",
            "require_approval",
            2000,
        )

    with pytest.raises(CommandError, match="already an organization"):
        command("create_org", name, "--admin", email)
    monkeypatch.setenv("AGENCYCORE_ADMIN_PASSWORD", "not the one that they have")
    with pytest.raises(CommandError, match="another password"):
        command("create_org", make.unique("Org"), "--admin", email)
    monkeypatch.delenv("AGENCYCORE_ADMIN_PASSWORD")
    with pytest.raises(CommandError, match="AGENCYCORE_ADMIN_PASSWORD"):
        command("create_org", make.unique("Org"), "--admin", email)
    assert "Created" in command("create_org", make.unique("Org"), "--admin", email, "--existing-login")


def test_sweep_runs_the_named_sweeps(db):
    assert [line.split(":")[0] for line in command("sweep", "leases", "approvals").splitlines()] == [
        "leases",
        "approvals",
    ]
    with pytest.raises(CommandError, match="wakeups"):
        command("sweep", "floors")


def test_doctor_says_what_to_mend(db, smtp, settings):
    assert "Set OPENAI_API_KEY" in (report := command("doctor"))
    assert "did not let us in" not in report
    settings.EMAIL_PORT, settings.MODEL = free_port(), "openai:homemade"
    assert all(text in command("doctor") for text in ("did not let us in", "has no known price"))


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("web", "Set SECRET_KEY"),
        ("worker", "Set SECRET_KEY"),
        ("doctor", "Check DATABASE_URL"),
        ("release", "Check DATABASE_URL"),
    ],
)
def test_a_deployment_with_no_key_or_database_says_so_and_stops(tmp_path, name, says):
    environment = unconfigured(tmp_path, DATABASE_URL=f"postgresql://nobody@127.0.0.1:{free_port()}/none")
    done = subprocess.run(manage(name), env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, says in done.stdout + done.stderr, "Traceback" in done.stderr) == (1, True, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AGENCYCORE_MODEL_PRICES", '{"m": {"input": 1, "output": 2}}'),
        ("AGENCYCORE_LEASE_SECONDS", "0"),
        ("AGENCYCORE_PUBLIC_URL", "agents.example.com"),
        ("AGENCYCORE_EXTRA_APPS", "not_installed"),
        ("EMAIL_URL", "mail.example.com"),
        ("DATABASE_URL", "mysql://host/name"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    environment = os.environ | unconfigured(tmp_path, **{name: value})
    done = subprocess.run(manage("doctor"), env=environment, capture_output=True, text=True)
    assert done.stderr.startswith(f"Error: {name} must")
