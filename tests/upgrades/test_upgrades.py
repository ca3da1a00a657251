"""Each release's database still works under today's code. docs/development.md says how to add one."""

import json
import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.utils import timezone

from agencycore import backups, provisioning, rotation
from agencycore.dev.demo import ADMIN_EMAIL
from agencycore.outdated_runs import outdated_runs
from agentic.accounts.models import Member
from agentic.accounts.tenancy import all_tenants, tenant
from agentic.approvals.decisions import decide, with_status
from agentic.insights.summaries import summarize_organizations
from agentic.observability.rollups import roll_up_recent_days
from agentic.observability.usage import usage_of
from agentic.policy.holds import release_effects
from agentic.runs.models import LIVE, Run
from capabilities.crm.models import Activity, Company
from tests.api.calling import access_token
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support.driving import settle
from tests.upgrades import history

DUMPS = Path(__file__).with_name("dumps")


def counts():
    with all_tenants():
        ours = [model for model in apps.get_models() if model.__module__.startswith(("agentic.", "capabilities."))]
        return {model._meta.label: len(model._base_manager.all()) for model in ours}


def records():
    return {
        str(run.id): f"{run.definition_name}: {run.status}, {usage_of(run).cost_cents.normalize():f} cents"
        for run in Run.objects.filter(parent_run_id=None).order_by("id")
    }


@pytest.mark.parametrize("dump", sorted(DUMPS.glob("*.dump")), ids=lambda dump: dump.stem)
def test_a_releases_dump_is_whole_and_its_runs_finish(dump, outside, empty_database, smtp, time_machine):
    then = json.loads(dump.with_suffix(".json").read_text())
    time_machine.move_to(datetime.fromisoformat(then["made_at"]) + timedelta(hours=1))

    backups.restore(dump)

    now = counts()
    assert {label: now[label] for label, count in then["rows"].items() if now[label] < count} == {}
    secrets = rotation.survey()
    assert (secrets.current > 0, secrets.unreadable, list(outdated_runs())) == (True, [], [])
    with all_tenants():
        admin = Member.objects.get(user__email=ADMIN_EMAIL)
    assert admin.user.check_password(make.PASSWORD)
    with tenant(admin.organization_id):
        assert records() == then["runs"]
        visitor = Visitor(admin)
        assert {visitor.open(f"/admin/runs/{run_id}/").status for run_id in then["runs"]} == {200}
        parked = Run.objects.filter(pk__in=list(Run.objects.filter(status__in=LIVE).values_list("id", flat=True)))

        release_effects()
        for approval in with_status("pending"):
            decide(admin, approval.id, approve=True)
        make.event(admin, {"order": "A-1042", "total": 120})
        settle()
        time_machine.shift(timedelta(days=2, minutes=1))
        settle()

        assert {(run.status, run.error) for run in parked} == {("succeeded", None)}
        assert parked.get(pk=then["parked"]["event"]).result["output"] == {"total": 120}
        # What they did before the dump, such as the invoice, is not done again.
        domains = "approval", "child", "event", "payments", "robotics"
        assert sorted(address.partition("@")[2] for address in smtp.recipients) == [f"{d}.example" for d in domains]
        for name in "Timer Co", "Queue Co":
            assert Activity.objects.filter(company=Company.objects.get(name=name), title="Call them").count() == 1


@pytest.mark.skipif(not os.environ.get("NEW_DUMP"), reason="NEW_DUMP names no version")
def test_a_new_dump_is_made(outside, empty_database, vendors, imap_post, clock, connect, settings):
    def post(path, files=None, **body):
        content = {"files": files} if files else {"json": body}
        api.post(path, headers={"Idempotency-Key": make.unique("key")}, **content).raise_for_status()

    settings.EMAIL_BACKEND = settings.OUTBOX_BACKEND
    provisioning.release()
    admin = history.found()
    vendors.connect(admin)
    with tenant(admin.organization_id):
        api = connect(access_token(admin))
        history.set_up(admin, post)
        history.do_business(admin, post)
        history.correspond(admin, imap_post, clock)
        history.end_runs(admin)
        parked = history.park_runs(admin)
        runs = records()
    roll_up_recent_days()
    summarize_organizations()

    states = [run.waiting_on or run.status for run in parked.values()]
    assert states == ["approval", "event", "delay", "approval", "queued"]
    dump = DUMPS / f"{os.environ['NEW_DUMP']}.dump"
    backups.back_up(dump)
    facts = {
        "made_at": timezone.now().isoformat(),
        "parked": {name: str(run.id) for name, run in parked.items()},
        "runs": runs,
        "rows": {label: count for label, count in counts().items() if count},
    }
    dump.with_suffix(".json").write_text(json.dumps(facts, indent=2) + "\n")
