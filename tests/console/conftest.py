from collections import ChainMap
from decimal import Decimal

import pytest

from agencycore.scripted import Call, Reply, by_turn
from agentic.accounts.invitations import invite
from agentic.accounts.tenancy import tenant
from agentic.accounts.tokens import create_api_token
from agentic.approvals.decisions import decide
from agentic.definitions.templates import templates
from agentic.insights.alerts import save_alert
from agentic.lifecycle import run_manager
from agentic.observability.price_list import set_price
from agentic.provider_jobs.models import ProviderJob
from agentic.runs.models import Run
from agentic.triggers.authoring import create_trigger, enable_trigger
from agentic.triggers.router import publish, publish_for_caller
from agentic.triggers.webhooks import create_webhook
from capabilities.mail.models import OutboxMessage
from tests.areas import AREAS
from tests.console.visitor import Visitor
from tests.support import factories
from tests.support.driving import drive, pending

EMAIL = {"to": ["ada@example.com", "bo@example.com"], "subject": "A question", "body": "Dear both,\n\nAre you free?"}
SPENT = {"metric": "spend", "threshold": 1e-9}


@pytest.fixture
def visitor(admin):
    return Visitor(admin)


@pytest.fixture
def outbox(settings):
    settings.EMAIL_BACKEND = settings.OUTBOX_BACKEND


@pytest.fixture
def propose(model):
    """Park a new run on one gated call. Gives the run and its approval."""

    def propose(actor, tool="email.send", arguments=EMAIL, run_input=None, answer="All done.", **config):
        model.script = by_turn(Reply(calls=[Call(tool.replace(".", "_"), arguments)]), Reply(answer))
        run = drive(factories.start(actor, factories.agent(actor, tool, **config), run_input))
        [approval] = pending(run)
        return run, approval

    return propose


def enabled_trigger(author, target, event_type="order.paid", **fields):
    name = fields.pop("name", factories.unique("trigger"))
    made = create_trigger(author, name=name, kind="event", event_type=event_type, target_definition_id=target, **fields)
    return enable_trigger(author, made.id)


def send_event(actor, data, event_type="order.paid"):
    return publish_for_caller(actor, event_type, data, factories.unique("key"))[0]


def _automation(owner, mark, run):
    """A delivery that starts a workflow, which parks on an approval node, and that another trigger refuses."""
    webhook = create_webhook(owner, factories.unique(mark), "signed", factories.unique("webhook.x")).webhook
    ask = {"type": "approval", "id": "ask", "summary": "{{ input.text }}", "preview": {"$from": "input"}}
    workflow = factories.published(owner, "workflow", mark, root=ask)
    for path in ("data.absent", "data.text"):
        mapping = {"input_builder": "event", "input_config": {"text": {"$from": path}}}
        trigger = enabled_trigger(owner, workflow.id, webhook.event_type, name=factories.unique(mark), **mapping)
    event, _ = publish(owner.organization_id, webhook.event_type, {"text": mark, mark: 1}, producer=webhook.producer)
    drive(Run.objects.get(trigger_id=trigger.id))
    job = {"call_key": factories.unique("call"), "provider": mark, "external_id": mark}
    ProviderJob.objects.create(organization_id=owner.organization_id, run=run, **job)
    ids = {"trigger_id": trigger.id, "webhook_id": webhook.id, "event_id": event.id, "workflow_id": workflow.id}
    return {"trigger_kind": "event", **ids}


@pytest.fixture
def furnish(propose, outbox):
    """Give an organization one of everything, with `mark` in all of its text. Gives the ids that routes take."""
    owners = set()

    def furnish(owner, mark):
        owners.add(owner)
        with tenant(owner.organization_id):
            email = {**EMAIL, "subject": mark, "body": mark}
            texts = {"arguments": email, "run_input": {mark: mark}, "answer": mark, "name": mark, "instructions": mark}
            finished, decided = propose(owner, **texts)
            decide(owner, decided.id, approve=True, note=mark)
            drive(finished)
            run, approval = propose(owner, **texts)
            factories.published(owner, "skill", mark, instructions=mark, description=mark)
            rule = factories.rule(owner, "crm.search", "deny", name=factories.unique(mark))
            return {
                **_automation(owner, mark, run),
                "kind": "agent",
                "run_id": run.id,
                "span_id": run.id,
                "approval_id": approval.id,
                "definition_id": run.definition_id,
                "template_id": templates().first().id,
                "rule_id": rule.id,
                "alert_id": save_alert(
                    owner, name=factories.unique(mark), definition_id=finished.definition_id, **SPENT
                ).id,
                "price_id": set_price(owner, factories.unique(f"openai:{mark}"), Decimal(1), Decimal(2)).id,
                "member_id": factories.member(owner).id,
                "invitation_id": invite(owner, f"{factories.unique('new')}@example.com", "member")[0].id,
                "token_id": create_api_token(owner, mark)[0].id,
                "message_id": OutboxMessage.objects.first().id,
                **ChainMap(*(area.furnish(owner, mark) for area in AREAS if hasattr(area, "furnish"))),
            }

    yield furnish
    for owner in owners:  # Parked runs would otherwise turn up in other tests' sweeps.
        with tenant(owner.organization_id):
            for run in Run.objects.filter(status="waiting"):
                run_manager.cancel(owner, run.id)
