"""Each fault gets one clear 4xx and changes nothing, in both frameworks."""

import http.client
import json
from urllib.parse import urlsplit

import pytest

from agentic.accounts.models import AuditEntry
from agentic.api.errors import REASONS_BY_STATUS
from agentic.contracts.refusals import Reason
from agentic.runs.models import Run
from tests.api.calling import PREFIX, refusal

MALFORMED, INVALID, TOO_LARGE = (400, "malformed"), (422, "invalid_input"), (413, "input_too_large")

VALUES = {
    "unfinished": (b'{"a": ', MALFORMED),
    "not UTF-8": (b'"\xff"', MALFORMED),
    "NaN": (b"NaN", INVALID),
    "infinite": (b"1e999", INVALID),
    "huge integer": (b"9" * 30, INVALID),
    "endless integer": (b"9" * 5000, MALFORMED),
    "NUL": (rb'"a\u0000"', INVALID),
    "NUL in a key": (rb'{"\u0000": 1}', INVALID),
    "lone surrogate": (rb'"\ud800"', INVALID),
    "lone surrogate in a key": (rb'{"\ud800": 1}', INVALID),
    "deep": (b"[" * 100 + b"]" * 100, INVALID),
    "very deep": (b"[" * 100_000 + b"]" * 100_000, INVALID),
    "over the field's limit": (b'"%b"' % (b"x" * 200_000), TOO_LARGE),
    "over the body's limit": (b'"%b"' % (b"x" * 2_000_000), TOO_LARGE),
}


@pytest.fixture(autouse=True)
def nothing_changes(admin, agent):
    audited = AuditEntry.objects.count()
    yield
    assert AuditEntry.objects.count() == audited
    assert not Run.objects.exists()


def test_every_reason_has_exactly_one_status():
    assert sorted(reason for reasons in REASONS_BY_STATUS.values() for reason in reasons) == sorted(Reason)


@pytest.mark.parametrize("fault", VALUES)
def test_a_value_that_cannot_be_stored(api, agent, fault):
    value, expected = VALUES[fault]
    bodies = {
        "/runs": b'{"definition_id": "%b", "input": {"x": VALUE}}' % str(agent.id).encode(),
        "/definitions": b'{"kind": "agent", "name": "A", "config": {"x": VALUE}}',
        "/policies": b'{"name": "A", "action": "*", "decision": "deny", "conditions": {"x": VALUE}}',
    }
    for path, body in bodies.items():
        response = api.post(path, content=body.replace(b"VALUE", value), headers={"Idempotency-Key": "key"})
        assert refusal(response) == expected, path


@pytest.mark.parametrize("body", [b"[]", b"null", b'"text"', b"name=A", b"\xff\xfe{\x00}\x00"])
def test_a_body_that_is_not_an_object(api, agent, live_url, body):
    login = f"{live_url}/auth/v1/token?grant_type=password"
    for path in "/runs", "/definitions", f"/definitions/{agent.id}/disable", f"/runs/{agent.id}/cancel", login:
        assert refusal(api.post(path, content=body)) == MALFORMED, path


RULE = {"name": "A", "action": "*", "decision": "require_approval"}
PRICE = {"model": "openai:own", "input_price": 1, "output_price": 1}
HOOK = {"name": "A", "kind": "signed", "event_type": "webhook.lead"}

FIELDS = [
    ("POST /runs", {"definition_id": "7"}, "definition_id"),
    ("POST /runs", {"definition_id": "0" * 32, "input": []}, "input"),
    ("POST /runs", {"definition_id": "0" * 32, "inputs": {}}, "inputs"),
    ("POST /runs/{id}/cancel", {"force": True}, "force"),
    ("POST /definitions", {"kind": "robot", "name": "A"}, "kind"),
    ("POST /definitions", {"kind": "agent", "name": " "}, "name"),
    ("POST /definitions", {"kind": "agent", "name": "A" * 201}, "name"),
    ("POST /definitions", {"kind": "agent", "name": "A", "state": "active"}, "state"),
    ("POST /definitions/{id}/publish", None, "expected_updated_at"),
    ("POST /definitions/{id}/disable", {"force": True}, "force"),
    ("POST /approvals/{id}/approve", {"answer": "maybe"}, "answer"),
    ("POST /policies", {**RULE, "enabled": "no"}, "enabled"),
    ("POST /policies", {**RULE, "approval_ttl_seconds": 2**40}, "approval_ttl_seconds"),
    ("POST /policies", {**RULE, "approver_role": "viewer"}, "approver_role"),
    ("POST /policies", {**RULE, "except_definition_ids": ["0" * 32]}, "except_definition_ids"),
    ("POST /policies", {**RULE, "conditions": {"op": [], "path": {}}}, "conditions"),
    ("POST /policies", {**RULE, "organization_id": "0" * 32}, "organization_id"),
    ("PATCH /policies/{id}", {"expected_updated_at": "", "name": None}, "name"),
    ("PUT /limits", {"kind": "daily_cost"}, "value_cents"),
    *(
        ("PUT /limits", {"kind": "daily_cost", "value_cents": value}, "value_cents")
        for value in (-1, True, 1e300, 1e-30, "NaN", "1e999999999")
    ),
    ("PUT /model-prices", {**PRICE, "model": "own"}, "model"),
    ("PUT /model-prices", {**PRICE, "input_price": -1}, "input_price"),
    ("POST /tokens", {"name": ""}, "name"),
    ("POST /tokens", {"name": "A", "expires_at": "9999-12-31T23:59:59-14:00"}, "expires_at"),
    ("POST /events", {"data": {}}, "type"),
    *(("POST /events", {"type": "order.paid", "data": data}, "data") for data in (None, [], "text")),
    *(("POST /webhooks", {**HOOK, "name": name}, "name") for name in (None, " ", "A" * 201)),
    ("POST /webhooks", {**HOOK, "kind": "open"}, "kind"),
    ("POST /webhooks", {**HOOK, "event_type": "order.paid"}, "event_type"),
    ("POST /webhooks", {**HOOK, "kind": "form", "event_type": "email.received"}, "event_type"),
    *(("POST /webhooks", {**HOOK, "secret": secret}, "secret") for secret in ("short", "whsec_é", "whsec_A", 7)),
    ("POST /webhooks/{id}/rotate", {"keep_previous": "yes"}, "keep_previous"),
    ("POST /runs/{id}/retry", {"from": "send"}, "from"),
    ("POST /hooks/7", {}, "webhook_id"),
    ("GET /triggers?enabled=perhaps", None, "enabled"),
    ("GET /provider-jobs?status=done", None, "status"),
    ("GET /usage?since=2026-02-30", None, "since"),
    ("GET /usage?since=2026-02-02&until=2026-02-01", None, "until"),
    ("GET /runs/7", None, "run_id"),
    ("GET /runs/%00", None, "run_id"),
    ("GET /definitions/7", None, "definition_id"),
    ("GET /runs?limit=0", None, "limit"),
    ("GET /runs?status=done", None, "status"),
    ("GET /runs?staus=failed", None, "staus"),
    ("GET /runs?parent_run_id=7", None, "parent_run_id"),
    ("GET /runs/{id}/spans?since=2026-01-01T00:00:00", None, "since"),
    ("GET /tools?enabled=true", None, "enabled"),
    ("GET /definitions?limit=101", None, "limit"),
    ("GET /definitions?include_archived=perhaps", None, "include_archived"),
    ("GET /definitions?format=xml", None, "format"),
    ("GET /definitions/{id}?full=1", None, "full"),
]


def test_a_bad_field_is_named(api, agent):
    for route, body, field in FIELDS:
        response = api.request(*route.format(id=agent.id).split(), json=body)
        assert refusal(response) == INVALID, (route, body)
        assert [issue["path"] for issue in response.json()["context"]["issues"]] == [field], (route, body)
        assert response.json()["detail"].startswith(field)


def test_other_refusals(api, agent):
    stale = {"expected_updated_at": "2020-01-01T00:00:00.000000+00:00"}

    assert refusal(api.post("/runs", json={"definition_id": str(agent.id)})) == (400, "invalid_key")
    assert refusal(api.post("/runs")) == INVALID
    assert refusal(api.patch(f"/definitions/{agent.id}/draft", json=stale)) == (409, "stale")
    assert refusal(api.post("/policies", json={**RULE, "action": "crm.fly"})) == (400, "unknown_action")
    assert refusal(api.patch("/tools/crm.fly", json={"enabled": False})) == (404, "not_found")
    assert refusal(api.post("/tokens", json={"name": "A", "expires_at": "2020-01-01T00:00:00Z"})) == INVALID
    assert refusal(api.get("/policies?action=%00")) == INVALID
    assert refusal(api.get("/runs?cursor=%ff")) == (400, "invalid_cursor")
    assert refusal(api.get(f"/runs?root_only=true&parent_run_id={agent.id}")) == MALFORMED
    assert refusal(api.get("/runs?" + "a=1&" * 1001)) == MALFORMED
    assert refusal(api.get("/definitions?" + "a=1&" * 1001)) == MALFORMED


@pytest.mark.parametrize("path", ["/api", "/api/v1/crm/nothing", f"{PREFIX}/runs/", "/auth/v1/signup"])
def test_an_unknown_route_says_so(connect, live_url, path):
    for method in "GET", "POST":
        assert refusal(connect().request(method, live_url + path)) == (404, "unknown_route")


@pytest.mark.parametrize("path", ["/runs", "/definitions", "/openapi.json"])
def test_a_wrong_method_names_the_right_ones(connect, path):
    response = connect().put(path)

    assert refusal(response) == (405, "method_not_allowed")
    assert "GET" in response.headers["Allow"]


@pytest.mark.parametrize(
    ("header", "sent"),
    [
        (("Content-Length", "5000000000"), b""),
        (("Transfer-Encoding", "chunked"), b"%x\r\n%b\r\n" % (1_100_000, b" " * 1_100_000)),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_before_it_ends(live_url, header, sent):
    connection = http.client.HTTPConnection(urlsplit(live_url).netloc, timeout=60)
    connection.putrequest("POST", f"{PREFIX}/runs")
    connection.putheader(*header)
    connection.endheaders(sent)

    response = connection.getresponse()

    assert (response.status, json.load(response)["context"]["code"]) == TOO_LARGE
    connection.close()


def test_a_browser_that_sends_too_much_gets_a_page(connect, live_url):
    response = connect().post(f"{live_url}/admin/login/", content=b" " * 1_100_000, headers={"Accept": "text/html"})

    assert (response.status_code, response.headers["Content-Type"]) == (413, "text/html; charset=utf-8")
    assert "at most 1.0\xa0MB" in response.text
