import base64
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from agentic.events.models import PlatformEvent
from agentic.runs.models import Run
from agentic.triggers import deliveries
from tests.api.calling import refusal
from tests.support import factories

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data; boundary=edge"
LEAD = '{"name": "Zoë"}'


@pytest.fixture(autouse=True)
def public_url(settings, live_url):
    settings.PUBLIC_URL = live_url


@pytest.fixture
def sender(connect):
    return connect()


def create(api, kind, **fields):
    return api.post("/webhooks", json={"name": kind, "kind": kind, "event_type": "webhook.lead", **fields})


@pytest.fixture
def signed(api):
    return create(api, "signed").json()


@pytest.fixture
def form(api):
    return create(api, "form").json()


def signature(hook, body=LEAD, delivery_id=None, age=timedelta()):
    delivery_id, sent_at = delivery_id or factories.unique("msg"), timezone.now() - age
    return {
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Signer(hook["secret"]).sign(delivery_id, sent_at, body),
    }


def deliver(sender, hook):
    return sender.post(hook["url"], content=LEAD, headers=signature(hook) if hook["secret"] else {})


def test_a_signed_delivery_starts_one_run_however_often_it_comes(api, sender, admin, agent, signed):
    mapping = {"input_builder": "event", "input_config": {"who": "{{ data.name }}"}}
    trigger = {"name": "Leads", "kind": "event", "event_type": "webhook.lead", "target_definition_id": str(agent.id)}
    api.post(f"/triggers/{api.post('/triggers', json=trigger | mapping).json()['id']}/enable")

    replies = [sender.post(signed["url"], content=LEAD, headers=signature(signed, delivery_id="1")) for _ in range(2)]

    assert [(reply.status_code, reply.json()["outcome"]) for reply in replies] == [
        (200, "accepted"),
        (200, "duplicate"),
    ]
    assert Run.objects.get().input == {"who": "Zoë"}


def test_a_bad_signature_is_refused_before_the_body_is_read(sender, signed):
    for headers in (
        {},
        signature(signed, "another body"),
        signature(signed, "{", age=timedelta(minutes=6)),
        signature(signed, "{") | {"webhook-id": "another"},
        signature(signed, "{") | {"webhook-timestamp": "NaN"},
        signature(signed, "{") | {"webhook-signature": b"v1,\xff"},
    ):
        assert refusal(sender.post(signed["url"], content="{", headers=headers)) == (401, "unauthenticated")
    assert refusal(sender.post(signed["url"], content="{", headers=signature(signed, "{"))) == (400, "malformed")
    assert not PlatformEvent.objects.exists()


def test_each_kind_has_only_its_own_address(sender, signed, form):
    plain, _, token = form["url"].rpartition("/")

    for url in plain, f"{plain}/wrong", f"{plain}/%00é", f"{signed['url']}/{token}":
        assert refusal(sender.post(url, content=LEAD)) == (404, "not_found")


def test_reading_an_address_stores_nothing(sender, signed, form):
    for url in signed["url"], form["url"]:
        for method in "GET", "HEAD":
            assert sender.request(method, f"{url}?name=Ada", content=LEAD).status_code == 405
    assert not PlatformEvent.objects.exists()


def test_a_form_delivery_is_a_duplicate_only_by_its_key(sender, form):
    keys = {}, {}, {"Idempotency-Key": "1"}, {"Idempotency-Key": "1"}

    replies = [sender.post(f"{form['url']}?source=site", content=LEAD, headers=key) for key in keys]

    assert [reply.json()["outcome"] for reply in replies] == ["accepted", "accepted", "accepted", "duplicate"]
    assert {reply.status_code for reply in replies} == {200}


def part(name, content, filename=None):
    extra = f'; filename="{filename}"' if filename else ""
    return f'--edge\r\nContent-Disposition: form-data; name="{name}"{extra}\r\n\r\n{content}\r\n'.encode()


ZOE = {"name": "Zoë"}
READABLE = [
    *((label, LEAD.encode(), ZOE) for label in (JSON, "text/plain", FORM, "", "Application/JSON; charset=UTF-8")),
    (JSON, LEAD.encode("utf-8-sig"), ZOE),
    (f"{JSON}; charset=utf-8", f"\r\n{LEAD}".encode("utf-8-sig"), ZOE),
    (JSON, LEAD.encode("utf-16"), ZOE),
    ("text/plain; charset=ISO-8859-1", LEAD.encode("latin-1"), ZOE),
    (JSON, b"[1, 2]", {"items": [1, 2]}),
    (JSON, rb'{"a": "\u0000", "b": NaN}', {"a": "\ufffd", "b": None}),
    (FORM, b"name=Zo%C3%AB+B&tag=a&tag=b&note=\n", {"name": "Zoë B", "tag": ["a", "b"], "note": ""}),
    (f"{FORM}; charset=windows-1252", b"name=Zo%EB", ZOE),
    (
        MULTIPART,
        part("name", "Zoë") + part("tag", "a") + part("tag", "b") + part("cv", "%PDF", "cv.pdf") + b"--edge--\r\n",
        {**ZOE, "tag": ["a", "b"], "cv": "cv.pdf"},
    ),
]


def test_bodies_as_tools_send_them(sender, signed, form):
    for label, body, expected in READABLE:
        for url in form["url"], signed["url"]:
            reply = sender.post(url, content=body, headers={"Content-Type": label, **signature(signed, body)})
            assert reply.status_code == 200, (label, body, reply.text)
            assert PlatformEvent.objects.get(pk=reply.json()["id"]).data == expected, (label, body)


UNREADABLE = [
    *((JSON, body, 400, "JSON object or list") for body in (b"", b"null", b'"text"', b"name=Ada")),
    ("application/xml", b'<lead name="Ada"/>', 400, "JSON object or list"),
    (FORM, b"just words", 400, "JSON object or list"),
    (JSON, b'{"name": ', 400, "not valid JSON"),
    (JSON, LEAD.encode("latin-1"), 400, "charset"),
    (FORM, b"name=Zo%EB", 400, "charset"),
    (f"{JSON}; charset=hex", b"{}", 400, "charset"),
    ("multipart/form-data", part("name", "Ada"), 400, "boundary"),
    (MULTIPART, b"no parts", 400, "boundary"),
    (MULTIPART, part("tag", "a") * 1100, 400, "number of"),
    (MULTIPART, part("cv", "a", "cv.pdf") * 110, 400, "number of"),
    (JSON, b"[" * 100_000, 422, "nested"),
    (FORM, b"note=" + b"x" * 300_000, 413, "limit"),
]


def test_a_bad_body_is_told_what_is_wrong(sender, form):
    for label, body, status, hint in UNREADABLE:
        reply = sender.post(form["url"], content=body, headers={"Content-Type": label})
        assert (reply.status_code, hint in reply.json()["detail"]) == (status, True), (label, body[:50], reply.text)
    assert not PlatformEvent.objects.exists()


def test_a_secret_is_shown_once_and_the_last_payload_is_redacted(api, sender, signed, form):
    assert api.get(f"/webhooks/{form['id']}").json()["last_delivery"] is None
    deliver(sender, form)
    sender.post(form["url"], data={"name": "Ada", "password": "hunter2"})

    replies = [api.get(f"/webhooks{path}") for path in (f"/{form['id']}", f"/{signed['id']}", "")]

    assert replies[0].json()["last_delivery"]["data"] == {"name": "Ada", "password": "[redacted]"}
    assert [reply.json()["url"] for reply in replies[:2]] == [None, signed["url"]]
    assert not any("secret" in row for row in (replies[1].json(), *replies[2].json()["items"]))
    for secret in signed["secret"], form["url"].rpartition("/")[2]:
        assert not any(secret in reply.text for reply in replies)


@pytest.mark.parametrize("kind", ["signed", "form"])
def test_rotating_switching_and_deleting(api, sender, kind):
    def accepted(*hooks):
        return [deliver(sender, hook).is_success for hook in hooks]

    first = create(api, kind).json()
    path = f"/webhooks/{first['id']}"
    second = api.post(f"{path}/rotate", json={"keep_previous": True}).json()
    assert accepted(first, second) == [True, True]
    third = api.post(f"{path}/rotate").json()
    assert accepted(first, second, third) == [False, False, True]

    assert api.post(f"{path}/disable").json()["enabled"] is False
    assert accepted(third) == [False]
    api.post(f"{path}/enable")
    assert accepted(third) == [True]
    api.delete(path)
    assert accepted(third) == [False]


def test_a_sender_may_choose_the_signing_secret(api, sender):
    secret = f"whsec_{base64.b64encode(b'x' * 24).decode()}"

    assert deliver(sender, create(api, "signed", secret=secret).json() | {"secret": secret}).is_success
    assert refusal(create(api, "signed")) == (409, "duplicate_name")


def test_a_failure_keeps_a_forms_secret_out_of_the_log(sender, form, monkeypatch, caplog):
    monkeypatch.setattr(deliveries, "publish", Mock(side_effect=RuntimeError("Broken.")))

    assert refusal(deliver(sender, form)) == (500, "internal_error")
    assert "Broken." in caplog.text
    assert form["id"] in caplog.text
    assert form["url"].rpartition("/")[2] not in caplog.text


def test_a_flood_is_refused_for_a_minute_and_shuts_no_other_sender_out(sender, signed, form, clock, monkeypatch):
    monkeypatch.setattr(deliveries, "DELIVERIES_PER_MINUTE", 2)
    assert [sender.post(signed["url"], content=LEAD).status_code for _ in range(3)] == [401] * 3
    *taken, flooded = (deliver(sender, form) for _ in range(3))

    assert [response.status_code for response in [*taken, deliver(sender, signed)]] == [200] * 3
    assert (refusal(flooded), PlatformEvent.objects.count()) == ((429, "throttled"), 3)
    clock.shift(int(flooded.headers["Retry-After"]))
    assert deliver(sender, form).status_code == 200
