"""Connections as people reach them: the pages, the CLI, Nylas's calls and the operator's commands."""

import gzip
import hmac
import json
from datetime import timedelta
from io import StringIO
from urllib.parse import urlsplit

import httpx2
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from agencycore.diagnosis import stored_secrets
from agentic.accounts.encryption import decrypt
from agentic.accounts.models import Member
from agentic.accounts.tenancy import tenant
from agentic.connections import connecting
from agentic.connections.models import Connection
from agentic.connections.upkeep import revoke_leavers_connections
from agentic.events.models import PlatformEvent
from agentic.triggers.webhooks import create_webhook, rotate_webhook
from tests.api.calling import access_token
from tests.console.visitor import Visitor
from tests.support import factories as make
from tests.support import letters
from tests.support.driving import run_jobs
from tests.support.imap_server import PASSWORD
from tests.support.nylas_server import WEBHOOK_SECRET

ADD = "/admin/connections/add/{}/"


def test_a_member_connects_a_mailbox_and_sets_only_its_time_zone(admin, imap_post):
    member = make.member(admin)
    visitor, values = Visitor(member), imap_post.values(member.user.email.upper())
    values |= {"imap_port": imap_post.imap.starttls_port, "imap_encryption": "starttls"}
    page = visitor.press(ADD.format("imap"), "Connect", **values, time_zone="Asia/Tokyo")
    assert f"{member.user.email} is connected" in page.text
    assert PASSWORD not in page.html + visitor.open(ADD.format("imap")).html + str(list(Connection.objects.values()))

    visitor.press(page, "Save", time_zone="Europe/Paris", send_window_start="00:00", **{"email.messages_day": 1})
    mailbox = Connection.objects.get()
    assert (mailbox.time_zone, mailbox.send_window_start, mailbox.budget_overrides) == ("Europe/Paris", None, {})
    assert "0 of 3 sent" in Visitor(admin).press(page.path, "Save", **{"email.messages_day": 3}).text

    other = visitor.press(ADD.format("imap"), "Connect", **values | {"address": "other@acme.example"})
    assert "Revoke that connection first" in other.text
    assert "Nothing is connected yet" in visitor.press(visitor.press(page.path, "Revoke"), "Remove").text


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"password": "wrong"}, "did not accept the user name and password"),
        ({"password": "pässword"}, "Use an app password"),
        ({"imap_host": "127.0.0.1"}, "The certificate of 127.0.0.1 (IMAP) is not trusted"),
        ({"smtp_host": "127.0.0.1"}, "The certificate of 127.0.0.1 (SMTP) is not trusted"),
        ({"smtp_encryption": "tls"}, "Check its port and encryption"),
        ({"smtp_host": "smtp://localhost"}, "Give only the server's name"),
        ({"closed": True}, "is on a private network"),
        ({"plain": True}, "No encrypted connection"),
    ],
)
def test_a_mailbox_that_does_not_work_is_not_connected(admin, imap_post, smtp, settings, typed, told):
    if "closed" in typed:
        settings.PRIVATE_NETWORKS = []
    values = imap_post.values(admin.user.email) | ({"smtp_port": smtp.port} if "plain" in typed else typed)
    assert told in Visitor(admin).press(ADD.format("imap"), "Connect", **values).text
    assert not Connection.objects.exists()


def test_only_the_member_who_began_a_sign_in_can_finish_it(admin, nylas_post, clock):
    def sign_in():
        [vendor] = visitor.press(ADD.format("nylas"), "Sign in", time_zone="Asia/Tokyo").links
        assert vendor.startswith(nylas_post.server.url)
        back = urlsplit(httpx2.get(vendor, trust_env=False).headers["Location"])
        return f"{back.path}?{back.query}"

    visitor, nylas_post.server.signs_in_as = Visitor(admin), "sam@us.example"
    back = sign_in()
    assert "begun by someone else" in Visitor(make.member(admin)).open(back).text
    clock.shift(timedelta(minutes=31))
    assert ("took too long" in visitor.open(back).text, Connection.objects.count()) == (True, 0)

    assert "sam@us.example is connected" in visitor.open(back := sign_in()).text
    assert "Nylas answered 400" in visitor.open(back).text
    assert list(Connection.objects.values_list("owner", "time_zone")) == [(admin.user_id, "Asia/Tokyo")]


def test_a_grant_is_deleted_with_its_last_connection(admin, stranger, nylas_post):
    ours = nylas_post.connect(admin, "sam@us.example")
    with tenant(stranger.organization_id):
        leaver = make.member(stranger)
        nylas_post.connect(leaver, "sam@us.example")
    connecting.revoke(admin, ours.id)
    run_jobs()
    assert nylas_post.server.grants
    with tenant(stranger.organization_id):
        Member.objects.filter(pk=leaver.pk).delete()
    assert revoke_leavers_connections()
    run_jobs()
    assert not nylas_post.server.grants


def test_nylas_notifications(admin, nylas_post, send, connect, clock):
    def notify(kind, secret=WEBHOOK_SECRET, pack=bytes, **about):
        body = json.dumps({"type": kind, "data": {"object": {"grant_id": mailbox.external_id, **about}}}).encode()
        body = pack(body)
        headers = {"X-Nylas-Signature": hmac.new(secret.encode(), body, "sha256").hexdigest()}
        status = nylas.post("/nylas/webhook", content=body, headers=headers).status_code
        run_jobs()
        return status, PlatformEvent.objects.count()

    mailbox, nylas = nylas_post.connect(admin), connect()
    challenge = nylas.get("/nylas/webhook", params={"challenge": "<b>x"})
    assert (challenge.text, challenge.headers["Content-Type"]) == ("<b>x", "text/plain")
    send()
    clock.shift(timedelta(hours=5))
    run_jobs()
    hours_late = timezone.now() - timedelta(hours=4)
    late = nylas_post.server.deliver(admin.user.email, letters.reply(nylas_post.server.messages[0]), date=hours_late)
    assert notify("message.created", "forged", **late) == (401, 0)
    assert [notify("message.created", pack=pack, **late) for pack in (gzip.compress, bytes)] == [(200, 1)] * 2

    nylas_post.server.grant_of(admin.user.email)["status"] = "invalid"
    notify("grant.expired")
    assert Connection.objects.get().status == "needs_reauth"


def test_the_cli(admin, nylas_post, send, say, ac, live_url, settings):
    mailbox = nylas_post.connect(admin)
    send()

    def shown():
        return ac.json("agentic connections get", mailbox.id)

    def budget(*flags, **options):
        where = ["--connection", mailbox.id, "--class", "email.messages", "--window", "day"]
        return say("limits set-budget", *where, *flags, **options)

    def day():
        line = ac.json("agentic limits budgets")["items"][0]["budgets"][0]
        return line["override"], line["cap"], line["used"]

    assert admin.user.email in say("connections list")
    assert admin.user.email not in say("connections list", "--provider", "imap")
    assert str(admin.user_id) in say("connections get", mailbox.id)
    assert "linkedin" in say("connections providers")
    offered = {item["provider"]: item["available"] for item in ac.json("agentic connections providers")["items"]}
    assert (offered["linkedin"], offered["nylas"]) == (False, True)
    assert ADD.format("imap") in say("connections link", "--provider", "imap")
    assert "not available" in say("connections link", "--provider", "linkedin", exit_code=1)
    assert ADD.format("nylas") in say("connections reconnect", mailbox.id)

    assert "06:30" in say("connections set-window", mailbox.id, "--start", "06:30", "--end", "22:00")
    say("connections set-window", mailbox.id, "--start", "22:00", "--end", "06:00", exit_code=2)
    assert shown()["send_window_start"] == "06:30:00"
    say("connections set-window", mailbox.id, "--clear")
    assert shown()["send_window_start"] is None

    assert ("email.messages" in say("limits budgets"), day()) == (True, (None, 100, 1))
    assert ("37" in budget("--max", 37), day()) == (True, (37, 37, 1))
    assert "above the platform" in budget("--max", 201, exit_code=2)
    budget("--clear")
    assert day() == (None, 100, 1)

    assert "revoked" in say("connections revoke", mailbox.id)
    say("connections reconnect", mailbox.id, exit_code=5)
    assert (shown()["status"], ac.json("agentic limits budgets")["items"]) == ("revoked", [])


def test_a_connection_is_its_owners_and_the_admins_business(admin, stranger, nylas_post, connect):
    owner = make.member(admin)
    path = f"/connections/{nylas_post.connect(owner).id}"

    def statuses(member):
        client = connect(member and access_token(member))
        return [
            r.status_code for r in (client.get(path), client.post(f"{path}/reconnect"), client.post(f"{path}/revoke"))
        ]

    assert [statuses(who) for who in (None, stranger, make.member(admin))] == [[401] * 3, [404] * 3, [404] * 3]
    assert connect(access_token(make.member(admin))).get("/connections").json() == {"items": []}
    assert (statuses(admin), statuses(owner)) == ([200, 403, 200], [200, 409, 200])


def test_every_secret_outlives_its_key(admin, imap_post, settings, send):
    def complaints():
        return " ".join(finding.text for finding in stored_secrets())

    imap_post.connect(admin)
    first = create_webhook(admin, "Shop", "signed", "webhook.shop")
    second = rotate_webhook(admin, first.webhook.id, keep_previous=True)
    [old], new = settings.ENCRYPTION_KEYS, "a newer key"
    try:
        settings.ENCRYPTION_KEYS = [new]
        assert "No key decrypts" in complaints()
        with pytest.raises(CommandError, match="Put the old key back"):
            call_command("rotate_keys", stdout=StringIO())
        settings.ENCRYPTION_KEYS = [new, old]
        assert "Run the rotate_keys command" in complaints()
        call_command("rotate_keys", stdout=StringIO())

        settings.ENCRYPTION_KEYS = [new]
        second.webhook.refresh_from_db()
        assert [decrypt(second.webhook.previous_secret), decrypt(second.webhook.secret)] == [
            first.secret,
            second.secret,
        ]
        assert (complaints(), send().status) == ("", "succeeded")
    finally:  # Other tests' rows are in the same database.
        settings.ENCRYPTION_KEYS = [old, new]
        call_command("rotate_keys", stdout=StringIO())
