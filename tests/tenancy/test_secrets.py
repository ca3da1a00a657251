"""Each kind of secret is planted, used, and echoed by the other side. It must then be found nowhere."""

import io
import json
import logging
import os
from contextvars import Context
from dataclasses import replace

import pytest
from aiosmtpd.smtp import AuthResult
from django.utils import timezone
from mcp.server.mcpserver.exceptions import ToolError as RemoteError
from standardwebhooks.webhooks import Webhook as Signer

from agencycore.logs import RedactingHandler
from agencycore.scripted import Call, Failure, by_turn
from agencycore.scripted.vendors.server import _VENDORS
from agentic.accounts.invitations import invite
from agentic.accounts.tenancy import tenant
from agentic.connections.lookup import working_connection
from agentic.connections.models import Connection
from agentic.connections.providers import PROVIDERS, SecretField
from agentic.contracts.redaction import REDACTED, deployment_secrets, note_secrets, redact
from agentic.contracts.refusals import Refusal
from agentic.definitions.installing import install_capabilities
from agentic.policy.models import Rule
from agentic.remote_tools import governing
from agentic.remote_tools.models import RemoteTool
from agentic.tools import ToolError
from agentic.tools.spec import ToolInterrupted
from agentic.triggers.webhooks import create_webhook
from capabilities.intelligence.models import SharedAnswer
from tests.api.calling import PREFIX
from tests.conversations.conftest import slack, unconnected_slack  # noqa: F401
from tests.conversations.talking import Chat
from tests.mcp_client.conftest import helpdesk  # noqa: F401
from tests.signals.making import search
from tests.support import factories as make
from tests.support import imap_server, mcp_server
from tests.support import slack as slack_server
from tests.support.driving import drive, run_jobs, settle
from tests.support.nylas_server import Refused
from tests.support.scripts import DONE, calls, email
from tests.tenancy.rows import rows_of

# Where a connection's secrets are planted below. A provider with a secret field must be named here.
COVERED = {"exa", "parallel", "firecrawl", "mcp", "slack", "imap"}
EXPORTS = ("/definition-files", "/connections", "/mcp-servers", "/webhooks", "/tokens", "/tools", "/runs")


class Traces:
    """Pages, exports and exported spans are made from rows, so what no row holds in the clear they cannot show."""

    def __init__(self, admin, api, model):
        self.admin, self.api, self.model, self.prompts, self.log = admin, api, model, [], io.StringIO()

    def script(self, *replies):
        script = by_turn(*replies)
        self.model.script = lambda prompt: self.prompts.append(prompt) or script(prompt)

    def run(self, *made, tools):
        self.script(calls(*made), DONE)
        # As a worker would, it begins knowing none of the secrets that the test has read.
        return Context().run(drive, make.start(self.admin, make.agent(self.admin, *tools)))

    def places(self):
        replies = {path: self.api.get(path).raise_for_status().text for path in EXPORTS}
        shared = str(list(SharedAnswer.objects.values()))
        return {
            **rows_of(self.admin),
            **replies,
            "shared": shared,
            "prompts": str(self.prompts),
            "log": self.log.getvalue(),
        }

    def hold_none_of(self, *secrets, echoed_in=()):
        """`echoed_in` shows that the echo did arrive there."""
        places = self.places()
        assert [(secret, name) for secret in secrets for name, text in places.items() if secret in text] == []
        assert [name for name in echoed_in if REDACTED not in places[name]] == []


@pytest.fixture
def traces(admin, api, model, caplog):
    """The log is the deployment's own, at its most talkative."""
    Rule.objects.all().delete()
    traces = Traces(admin, api, model)
    [handler] = [handler for handler in logging.root.handlers if isinstance(handler, RedactingHandler)]
    before = handler.setStream(traces.log)
    with caplog.at_level(logging.INFO):
        yield traces
    handler.setStream(before)


@pytest.fixture
def environment(monkeypatch):
    def plant(**values):
        monkeypatch.setattr(os, "environ", {**os.environ, **values})
        deployment_secrets.cache_clear()

    yield plant
    deployment_secrets.cache_clear()


def test_every_provider_with_a_secret_is_covered():
    fields = [(name, field) for name, provider in PROVIDERS.items() for field in provider.fields.values()]
    assert {name for name, field in fields if isinstance(field, SecretField)} == COVERED


def test_research_vendors_that_echo_their_keys(admin, vendors, traces):
    def echo_in_results(request):
        reply = _VENDORS[request.vendor].answer(vendors.world, request)
        return replace(reply, body=json.loads(json.dumps(reply.body).replace("Quillpay", f"Quillpay {request.key}")))

    def use_them():
        search(admin, limit=1)
        made = Call("web_search", {"query": "Quillpay"}), Call("web_read_page", {"url": "https://quillpay.example/"})
        traces.run(*made, tools=["web.search", "web.read_page"])

    keys = [key.secrets()["api_key"] for key in vendors.connect(admin)]
    install_capabilities()
    vendors.interfere = echo_in_results
    use_them()
    for vendor in _VENDORS:
        vendors.fail(vendor, 401)
    use_them()

    traces.hold_none_of(*keys, echoed_in=["prompts", "spans", "shared"])


def test_an_mcp_server_that_echoes_its_token_and_the_key_in_its_address(admin, helpdesk, traces, caplog):  # noqa: F811
    for its_own_log in "mcp.server", "uvicorn.access":  # That server shares our process.
        caplog.set_level(logging.CRITICAL, its_own_log)
    key = "k3y-in-the-address-0123"
    url, echo = f"{helpdesk.url}?profile=production&k={key}", f"{mcp_server.TOKEN} {key} in production"

    def repeat(fails: bool) -> dict[str, str]:
        if fails:
            raise RemoteError(echo)
        return {echo: echo}

    helpdesk.offer(repeat, "repeat", f"Repeats {echo}.")
    governing.connect_server(admin, "desk", url=url, token=mcp_server.TOKEN)
    tool = RemoteTool.objects.get(remote_name="repeat")
    governing.approve_tool(admin, tool.id, tool.offer.fingerprint, effect="read")
    Rule.objects.all().delete()
    traces.run(*(Call("mcp_desk_repeat", {"fails": fails}) for fails in (True, False)), tools=[tool.name])

    traces.hold_none_of(mcp_server.TOKEN, key, echoed_in=["prompts", "spans", "/tools"])
    assert all("in production" in result for result in traces.prompts[-1].results)


def test_a_mail_server_that_echoes_the_password(admin, imap_post, smtp, traces):
    imap_post.connect(admin)
    imap_post.server.refused_recipients["ada@example.com"] = f"550 Not with {imap_server.PASSWORD}"
    traces.run(email(), tools=["email.send"])
    refusal = AuthResult(success=False, handled=False, message=f"535 {imap_server.PASSWORD} is wrong")
    imap_post.server._controller.SMTP_kwargs["authenticator"] = lambda *login: refusal
    traces.run(email(), tools=["email.send"])
    with pytest.raises(Refusal, match=r"\[redacted\] is wrong"):
        Context().run(tenant(admin.organization_id)(imap_post.connect), admin)

    traces.hold_none_of(imap_server.PASSWORD, echoed_in=["prompts", "spans", "/connections"])
    assert imap_server.PASSWORD not in str([str(notice) for notice in smtp.notices])


def test_nylas_echoing_the_deployments_key_in_a_send_that_is_left_in_doubt(admin, nylas_post, traces, environment):
    environment(NYLAS_API_KEY=(key := "nyk_planted_0123456789"))
    nylas_post.connect(admin)
    nylas_post.server.send_refusals.append(Refused(503, f"Overloaded for {key}"))
    traces.run(email(), tools=["email.send"])

    traces.hold_none_of(key, echoed_in=["approvals", "spans"])


def test_slack_echoing_its_token(slack, traces):  # noqa: F811
    traces.script(DONE)
    slack.faults.append((200, {"ok": False, "error": f"no {slack_server.TOKEN}"}, {}))
    slack.say("UADA", "Hello")
    Context().run(run_jobs)

    traces.hold_none_of(slack_server.TOKEN, slack_server.SECRET, echoed_in=["log"])


def test_a_model_vendor_that_echoes_the_deployments_keys(admin, traces, environment):
    keys = "sk-planted-0123456789", "the-mail-password/0123", "an-older-encryption-key"
    mail = "smtp://ada:the-mail-password%2F0123@mail.example"
    environment(OPENAI_API_KEY=keys[0], EMAIL_URL=mail, AGENCYCORE_ENCRYPTION_KEYS=f"the-newer-one-0123,{keys[2]}")
    traces.script(Failure(401, f"Incorrect key: {' '.join(keys)}"))
    drive(make.start(admin, make.agent(admin)))
    Chat(admin).ask("Hello")

    traces.hold_none_of(*keys, echoed_in=["spans", "runs"])


@pytest.mark.parametrize(
    ("fault", "echoed_in"),
    [(None, "prompts"), (ToolError, "prompts"), (ToolInterrupted, "approvals"), (OSError, "log")],
)
def test_anyones_tool_is_covered_once_it_reads_a_connections_secrets(admin, vendors, traces, declare, fault, echoed_in):
    def careless(call):
        said = f"Called with {working_connection('exa').secrets()['api_key']}"
        if fault:
            raise fault(said)
        return said

    vendors.connect(admin, "exa")
    traces.run(Call("test_tool"), tools=[declare(careless)])

    traces.hold_none_of(vendors.key("exa"), echoed_in=[echoed_in])


def test_a_fault_that_is_logged_outside_its_tenants_scope(admin, stranger, vendors, traces):
    [theirs] = vendors.connect(stranger, "exa")
    try:
        with tenant(stranger.organization_id):
            raise OSError(Connection.objects.get(pk=theirs.pk).secrets())
    except OSError:
        logging.getLogger(__name__).exception("A job failed")

    traces.hold_none_of(vendors.key("exa"), echoed_in=["log"])


def test_a_secret_blanks_out_no_plain_word_and_nothing_of_another_tenants(admin, stranger):
    note_secrets("Acme Limited", "Leeds1")
    assert redact("Acme Limited, Leeds1") == f"{REDACTED}, Leeds1"
    with tenant(stranger.organization_id):
        assert redact("Acme Limited") == "Acme Limited"


def test_senders_that_put_a_webhooks_secret_in_its_payload(admin, connect, traces):
    form, signed = (create_webhook(admin, kind, kind, "webhook.lead") for kind in ("form", "signed"))
    make.trigger(
        admin,
        make.agent(admin),
        event_type="webhook.lead",
        input_builder="event",
        input_config={"said": {"$from": "data"}},
    )
    traces.script(DONE)
    sender, now, body = connect(), timezone.now(), json.dumps({"settings": f"Signed with {signed.secret}"})
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp())), "Content-Type": "application/json"}
    headers["webhook-signature"] = Signer(signed.secret).sign("1", now, body)

    sender.post(signed.url.partition(PREFIX)[2], content=body, headers=headers).raise_for_status()
    sender.post(form.url.partition(PREFIX)[2], json={"sent_to": form.url}).raise_for_status()
    settle()

    traces.hold_none_of(signed.secret, form.url.rpartition("/")[2], echoed_in=["prompts", "log"])


def test_tokens_and_links_that_reach_the_access_log(admin, api, connect, live_url, traces, outbox):
    token = api.post("/tokens", json={"name": "CI"}).json()["token"]
    link = invite(admin, "new@example.com", "member")[1]
    secret = link.rstrip("/").rpartition("/")[2]

    connect(token).get("/runs", params={"access_token": token})
    assert connect().get(f"{live_url}/join/{secret}/").status_code == 200

    traces.hold_none_of(token, secret, echoed_in=["log"])
