"""Nylas's API on loopback, as its SDK and manual describe it. `faults` lists the requests that were malformed."""

import base64
import email
import email.policy
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from django.utils import timezone

API_KEY, CLIENT_ID, WEBHOOK_SECRET = "nyk_test", "client-test", "webhook-test"


def _parse(content):
    return email.message_from_bytes(content, policy=email.policy.default)


class Refused(Exception):
    def __init__(self, status, kind, headers=None):
        self.reply = status, {"request_id": "r", "error": {"type": kind, "message": kind}}, headers or {}


class NylasServer:
    def __init__(self):
        self.messages, self.faults = [], []  # What was sent, as its recipients get it.
        self.grants, self._codes, self._keys = {}, {}, {}
        self.signs_in_as = ""
        self.provider, self.page_size = "google", 200
        self.rewrites_ids = False
        self.send_refusals = []  # Each is raised in the place of one send.
        self.hangs_up, self.keeps_copies = False, True
        self.acknowledging = Event()
        self.acknowledging.set()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.nylas, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.acknowledging.set()
        self._server.shutdown()
        self._server.server_close()

    def grant_of(self, address):
        return next((grant for grant in self.grants.values() if grant["email"] == address), None)

    def sign_in(self, address, return_url):
        """The code that the hosted page hands back."""
        grant = self.grant_of(address) or {"id": str(uuid4()), "email": address, "mail": {}}
        self.grants[grant["id"]], grant["status"], code = grant, "valid", uuid4().hex
        self._codes[code] = grant, return_url
        return code

    def deliver(self, address, content, folder="INBOX", date=None):
        message = {"id": uuid4().hex, "date": int((date or timezone.now()).timestamp()), "folders": [folder.upper()]}
        self.grant_of(address)["mail"][message["id"]] = message | {"content": content}
        return message

    def _require(self, condition, fault):
        if not condition:
            self.faults.append(fault)
            raise Refused(400, "invalid_request_error")

    def answer(self, method, path, query, headers, body):
        if (method, path) == ("GET", "/v3/connect/auth"):
            self._require(query["client_id"] == CLIENT_ID and query["response_type"] == "code", "sign-in")
            back = {"code": self.sign_in(self.signs_in_as, query["redirect_uri"]), "state": query["state"]}
            return 302, {}, {"Location": f"{query['redirect_uri']}?{urlencode(back)}"}
        if (method, path) == ("POST", "/v3/connect/token"):
            return self._exchange(json.loads(body))
        if headers["Authorization"] != f"Bearer {API_KEY}":
            raise Refused(401, "token.unauthorized_access")
        self._require(match := re.fullmatch(r"/v3/grants/([^/]+)(/.*)?", path), path)
        if not (grant := self.grants.get(match[1])):
            raise Refused(404, "grant.not_found")
        if match[2] and grant["status"] != "valid":
            raise Refused(401, "grant.invalid_authentication")
        return 200, {"request_id": "r", **self._on_grant(grant, method, match[2], query, headers, body)}, {}

    def _exchange(self, form):
        grant, return_url = self._codes.pop(form["code"], (None, None))
        if (form["redirect_uri"], form["client_id"], form["client_secret"]) != (return_url, CLIENT_ID, API_KEY):
            error = {"error": "invalid_grant", "error_code": 45004, "error_description": "Bad code", "error_uri": ""}
            return 400, error, {}
        return 200, {"access_token": "t", "grant_id": grant["id"], "email": grant["email"], "expires_in": 3600}, {}

    def _on_grant(self, grant, method, path, query, headers, body):
        match method, path:
            case "GET", None:
                return {"data": {"id": grant["id"], "provider": self.provider, "grant_status": grant["status"]}}
            case "DELETE", None:
                del self.grants[grant["id"]]
                return {}
            case "GET", "/folders":
                folders = [
                    {"id": name.upper(), "name": name, "attributes": [f"\\{name}"]} for name in ("Sent", "Drafts")
                ]
                return {"data": [folder | {"grant_id": grant["id"]} for folder in folders]}
            case "GET", "/messages":
                self._require(set(query) <= {"limit", "page_token", "received_after", "select", "in"}, query)
                self._require(int(query.get("limit", 50)) <= 200, query)
                mail = [m for m in reversed(grant["mail"].copy().values()) if m["date"] > int(query["received_after"])]
                mail = [message for message in mail if self._is_listed(message, query.get("in"))]
                start = int(query.get("page_token", 0))
                end = start + min(int(query.get("limit", 50)), self.page_size)
                more = {"next_cursor": str(end)} if end < len(mail) else {}
                return {"data": [self._shown(grant, message, query) for message in mail[start:end]], **more}
            case "POST", "/messages/send":
                return {"data": self._send(grant, query, headers, body)}
        self._require(method == "GET" and path.startswith("/messages/"), path)
        if not (message := grant["mail"].get(path.removeprefix("/messages/"))):
            raise Refused(404, "api.not_found_error")
        return {"data": self._shown(grant, message, query)}

    def _is_listed(self, message, folder):
        is_hidden = self.provider == "google" and {"SPAM", "TRASH"} & set(message["folders"])
        return folder in message["folders"] if folder else not is_hidden

    def _shown(self, grant, message, query):
        shown = {"id": message["id"], "grant_id": grant["id"], "object": "message"}
        if query.get("fields") == "raw_mime":
            return shown | {"raw_mime": base64.urlsafe_b64encode(message["content"]).decode().rstrip("=")}
        shown |= {"date": message["date"], "folders": message["folders"]}
        if query.get("fields") == "include_headers":
            headers = email.message_from_string(message["content"].decode(errors="replace")).items()
            if self.provider in ("imap", "ews"):
                headers = [("Mime-Version", "1.0")]
            shown["headers"] = [{"name": name, "value": value} for name, value in headers]
        return {name: shown[name] for name in query["select"].split(",")} if "select" in query else shown

    def _send(self, grant, query, headers, body):
        self._require(query == {"type": "mime"}, query)
        boundary = headers["Content-Type"].partition("multipart/form-data; boundary=")[2].encode()
        about, _, content = body.partition(b"\r\n\r\n")
        self._require(boundary and b'name="mime"' in about, "form")
        content = content.rpartition(b"\r\n--" + boundary)[0]
        self._require(_parse(content)["From"].addresses[0].addr_spec == grant["email"], "sender")
        now, key = timezone.now(), (grant["id"], headers["Idempotency-Key"] or uuid4())
        if key not in self._keys or (now - self._keys[key][0]).total_seconds() >= 3600:
            self._keys[key] = now, content, self.send_refusals.pop(0) if self.send_refusals else None
        first_at, first_content, refusal = self._keys[key]
        if content != first_content:
            raise Refused(409, "api.invalid_idempotent_request")
        if refusal:  # For an hour, a key gets the answer that it got first, even an error.
            raise refusal
        if first_at is not now:
            return {"grant_id": grant["id"]}
        if self.rewrites_ids:
            content = re.sub(rb"(?m)^Message-ID:\s+\S+", f"Message-ID: <{uuid4()}@provider.example>".encode(), content)
        self.messages.append(_parse(content))
        if self.keeps_copies:
            self.deliver(grant["email"], content, "Sent")
        self.acknowledging.wait()
        if self.hangs_up:
            raise Refused(504, "api.timeout")
        return {"grant_id": grant["id"]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            answer = self.server.nylas.answer(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        except Refused as refused:
            answer = refused.reply
        status, content, headers = answer[0], json.dumps(answer[1]).encode(), answer[2]
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
