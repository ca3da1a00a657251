"""The model, a search vendor, a shop and a mail server. Each worker has its own, so the ledger knows who asked."""

import asyncio
import email
import json
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from agencycore.scripted import Failure, Reply, ScriptedModel
from agencycore.scripted.vendors import ScriptedVendors
from tests.chaos.app.tools import TIMEOUT_SECONDS
from tests.chaos.cases import clerk_calls
from tests.chaos.ledger import Entry, case_of
from tests.support.mail_server import MailServer

# Long enough for a fault to be aimed at a request.
LATENCY_SECONDS = 0.1
HANG_SECONDS = TIMEOUT_SECONDS + 1
BREAKS = {"cut stream": "disconnect", "stream ends early": "silently", "hang": "disconnect"}


class Outside(ExitStack):
    def __init__(self, ledger, worker):
        super().__init__()
        self._ledger, self._worker = ledger, worker
        self.in_hand = []
        # Once this is set, the model begins no answer to the next request, ever.
        self.will_stall = False
        model = self.enter_context(ScriptedModel(self._think))
        self._vendors = self.enter_context(ScriptedVendors())
        self._vendors.interfere = self._search
        mail = MailServer()
        mail.handle_DATA = self._take_mail
        self.enter_context(mail)
        shop = self.enter_context(_Shop(self._sell))
        self.callback(shop.shutdown)
        self.environment = {
            **model.environment,
            **dict.fromkeys(["EXA_BASE_URL", "PARALLEL_BASE_URL", "FIRECRAWL_API_URL"], self._vendors.url),
            "EMAIL_URL": f"smtp://127.0.0.1:{mail.port}",
            "CHAOS_SHOP_URL": f"http://127.0.0.1:{shop.server_port}",
        }

    @contextmanager
    def _holding(self, what):
        self.in_hand.append(what)
        try:
            yield
        finally:
            self.in_hand.remove(what)

    async def _think(self, prompt):
        label = json.loads(prompt.user_messages[0])["label"]
        request = self._ledger.request("model", label, self._worker)
        if self.will_stall:
            self.will_stall, request.answered = False, True  # A vendor charges for it all the same.
            with self._holding("stalled request"):
                await asyncio.Future()
        if prompt.turn == 1 and self._ledger.cases[case_of(label)].is_refused:
            return Failure(400)
        fault = self._ledger.roll("model", (label, prompt.turn), ["429", "500", *BREAKS])
        if fault in ("429", "500"):
            return Failure(int(fault), retry_after=0.5)
        with self._holding("model request"):
            await asyncio.sleep(HANG_SECONDS if fault == "hang" else LATENCY_SECONDS)
        request.answered = True
        # Asked again, it proposes something else.
        calls = clerk_calls(label, prompt.turn, f"Draft {request.serial}.")
        return Reply("Working.", calls, input_tokens=request.serial, breaks=BREAKS.get(fault))

    def _search(self, asked):
        label = asked.body["query"]
        request = self._ledger.request("search", label, self._worker)
        fault = self._ledger.roll("search", label, ["429", "500", "hang"], most=1)
        if fault in ("429", "500"):
            return self._vendors.failure(asked.vendor, int(fault), "Not now.")
        with self._holding("search"):
            time.sleep(HANG_SECONDS if fault else LATENCY_SECONDS)
        request.answered = True
        return None

    def _sell(self, entry):
        """The status to answer with, or None to hang up."""
        case = self._ledger.cases[case_of(entry.label)]
        if case.is_refused and entry.label == f"{case.number}.post":
            return 400
        fault = self._ledger.roll("shop", entry.label, ["429", "500", "500 after the effect", "cut", "hang"])
        if fault in ("429", "500"):
            return int(fault)
        self._ledger.take_effect(entry)
        with self._holding("outside effect"):
            time.sleep(HANG_SECONDS if fault == "hang" else LATENCY_SECONDS)
        return {"500 after the effect": 500, "cut": None}.get(fault, 200)

    async def _take_mail(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content)
        if message["Auto-Submitted"]:
            return "250 OK"
        fault = self._ledger.roll("mail", message["Subject"], ["451", "cut", "hang"])
        if fault == "451":
            return "451 Try again later"
        self._ledger.take_effect(Entry(message["Subject"], message.get_payload().strip()))
        with self._holding("email"):
            await asyncio.sleep(HANG_SECONDS if fault == "hang" else LATENCY_SECONDS)
        if fault == "cut" and server.transport:
            server.transport.abort()
        return "250 OK"


class _Shop(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, sell):
        super().__init__(("127.0.0.1", 0), _Counter)
        self.sell = sell
        Thread(target=self.serve_forever, daemon=True).start()


class _Counter(BaseHTTPRequestHandler):
    def do_POST(self):
        # A worker may die at any point of its request.
        with suppress(ConnectionError, json.JSONDecodeError):
            entry = Entry(**json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if status := self.server.sell(entry):
                self.send_response(status)
                self.end_headers()

    def log_message(self, *arguments):
        pass
