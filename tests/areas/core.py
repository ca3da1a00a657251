from decimal import Decimal

from agentic.accounts import tokens
from agentic.accounts.editing import write_token
from agentic.definitions import authoring
from agentic.lifecycle import run_manager
from agentic.observability.models import Span
from agentic.observability.price_list import set_price
from agentic.runs.models import Run
from agentic.triggers.router import publish_for_caller
from agentic.triggers.webhooks import create_webhook
from tests.api.calling import approval_on, job_on, rollup_of, trigger_on
from tests.support import factories

FOR_VIEWERS = {
    *("root", "index", "dashboard", "password_change", "inbox", "inbox_history", "approval", "runs", "run"),
    *("span", "tokens", "token_add", "token_revoke"),
}
FOR_MEMBERS = {"approval_edit", "start", "definition_run", "run_cancel", "run_retry"}

PRICE = {"model": "openai:own", "input_price": 1, "output_price": 2}

ROUTES = {
    "GET /tokens": ("viewer", None),
    "POST /tokens": ("viewer", {"name": "CI"}),
    "DELETE /tokens/{token}": ("admin", None),
    "GET /definitions": ("viewer", None),
    "POST /definitions": ("admin", {"kind": "agent", "name": "New"}),
    "GET /definitions/{agent}": ("viewer", None),
    "DELETE /definitions/{draft}": ("admin", None),
    "PATCH /definitions/{draft}/draft": ("admin", {"expected_updated_at": "{draft_token}"}),
    "POST /definitions/{draft}/validate": ("admin", None),
    "POST /definitions/{draft}/publish": ("admin", {"expected_updated_at": "{draft_token}"}),
    "POST /definitions/{agent}/disable": ("admin", None),
    "POST /definitions/{agent}/enable": ("admin", None),
    "POST /definitions/{agent}/archive": ("admin", None),
    "POST /definitions/{agent}/unarchive": ("admin", None),
    "POST /definitions/{template}/fork": ("admin", None),
    "GET /runs": ("viewer", None),
    "POST /runs": ("member", {"definition_id": "{agent}"}),
    "GET /runs/{run}": ("viewer", None),
    "POST /runs/{run}/cancel": ("member", None),
    "POST /runs/{failed}/retry": ("member", None),
    "GET /runs/{run}/progress": ("viewer", None),
    "GET /runs/{ended}/stream": ("viewer", None),
    "GET /runs/{run}/spans": ("viewer", None),
    "GET /runs/{run}/spans/{span}": ("viewer", None),
    "GET /tools": ("viewer", None),
    "PATCH /tools/{tool}": ("admin", {"enabled": False}),
    "GET /approvals": ("viewer", None),
    "GET /approvals/{approval}": ("viewer", None),
    "POST /approvals/{approval}/approve": ("member", None),
    "POST /approvals/{approval}/reject": ("member", None),
    "POST /approvals/{approval}/edit": ("member", {"arguments": {"to": ["a@b.example"], "subject": "S", "body": "B"}}),
    "GET /policies": ("viewer", None),
    "POST /policies": ("admin", {"name": "New", "action": "*", "decision": "deny"}),
    "GET /policies/{rule}": ("viewer", None),
    "PATCH /policies/{rule}": ("admin", {"expected_updated_at": "{rule_token}"}),
    "DELETE /policies/{rule}": ("admin", None),
    "GET /limits": ("viewer", None),
    "PUT /limits": ("admin", {"kind": "daily_cost", "value_cents": 5}),
    "GET /model-prices": ("viewer", None),
    "PUT /model-prices": ("admin", PRICE),
    "DELETE /model-prices/{price}": ("admin", None),
    "GET /triggers": ("admin", None),
    "POST /triggers": ("admin", {"name": "New", "kind": "event", "event_type": "a", "target_definition_id": "{agent}"}),
    "GET /triggers/{trigger}": ("admin", None),
    "PATCH /triggers/{trigger}": ("admin", {"expected_updated_at": "{trigger_token}"}),
    "DELETE /triggers/{trigger}": ("admin", None),
    "POST /triggers/{trigger}/enable": ("admin", None),
    "POST /triggers/{trigger}/disable": ("admin", None),
    "POST /triggers/{trigger}/reassign": ("admin", None),
    "GET /triggers/{trigger}/firings": ("admin", None),
    "GET /events": ("admin", None),
    "POST /events": ("member", {"type": "order.paid"}),
    "GET /events/{event}": ("admin", None),
    "GET /webhooks": ("admin", None),
    "POST /webhooks": ("admin", {"name": "New", "kind": "form", "event_type": "webhook.lead"}),
    "GET /webhooks/{webhook}": ("admin", None),
    "DELETE /webhooks/{webhook}": ("admin", None),
    "POST /webhooks/{webhook}/rotate": ("admin", None),
    "POST /webhooks/{webhook}/enable": ("admin", None),
    "POST /webhooks/{webhook}/disable": ("admin", None),
    "GET /provider-jobs": ("viewer", None),
    "GET /provider-jobs/{job}": ("viewer", None),
    "GET /usage": ("viewer", None),
    "GET /whoami": ("viewer", None),
}
OPEN_ROUTES = {
    "GET /health": 200,
    "GET /docs": 200,
    "GET /openapi.json": 200,
    "POST /auth/v1/token": 422,
    "POST /hooks/{webhook}": 401,
    "POST /hooks/{webhook}/{guess}": 404,
}


def owned(admin):
    agent = factories.agent(admin, "crm.search", "email.send")
    run = factories.start(admin, agent)
    draft = authoring.create(admin, "agent", "Draft", {"instructions": "Help."})
    rule = factories.rule(admin, "crm.*", "deny")
    failed = factories.start(admin, agent)
    Run.objects.filter(pk=failed.pk).update(status="failed", due_at=None, resend_at=None)
    rollup_of(agent)
    times = {"started_at": run.created_at, "updated_at": run.created_at}
    rows = {
        "agent": agent,
        "draft": draft,
        "rule": rule,
        "run": run,
        "ended": run_manager.cancel(admin, factories.start(admin, agent).id),
        "span": Span.objects.create(organization=admin.organization, root_run_id=run.id, run_id=run.id, **times),
        "approval": approval_on(run),
        "token": tokens.create_api_token(factories.member(admin), "Theirs")[0],
        "price": set_price(admin, "openai:own", Decimal(1), Decimal(1)),
        "failed": failed,
        "trigger": trigger_on(admin, agent),
        "event": publish_for_caller(admin, "order.paid", {}, "first")[0],
        "webhook": create_webhook(admin, "Leads", "signed", "webhook.lead").webhook,
        "job": job_on(run),
    }
    write_tokens = {f"{name}_token": write_token(rows[name]) for name in ("draft", "rule", "trigger")}
    return {name: str(row.id) for name, row in rows.items()} | write_tokens
