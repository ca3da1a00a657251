"""A Slack workspace on a loopback port: the Web API that the official SDK calls, and signed requests to us."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread
from urllib.parse import parse_qsl, urlencode

import httpx
from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

TOKEN, SECRET, BOT = "xoxb-made-up", "a made-up signing secret", "UBOT"


class Slack(ThreadingHTTPServer):
    """`posts` is what people see. Each of `faults` is the status, body and headers of the next reply.

    Each of `mishaps` is the same, for a post that was made all the same, or None to hang up after it.
    """

    def __init__(self, address):
        super().__init__(("127.0.0.1", 0), _Api)
        self.url, self.address = f"http://127.0.0.1:{self.server_port}/api/", address
        self.scopes = "app_mentions:read,chat:write,im:history"
        self.posts, self.faults, self.calls, self._clock = [], [], 0, count(1)
        self.mishaps = []
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def new_ts(self):
        return f"{int(time.time())}.{next(self._clock):06}"

    def answer(self, method, given):
        if method == "auth.test":
            return {"ok": True, "team": "Example Co", "team_id": "T1", "user_id": BOT}
        if method.startswith("conversations."):
            return self._history(method, given)
        if method == "chat.postEphemeral" and given["channel"][0] == "U":
            return {"ok": False, "error": "channel_not_found"}
        for block in Block.parse_all(given["blocks"]):
            block.validate_json()  # The SDK knows Slack's limits on each block.
        if method == "chat.update":
            [post] = [post for post in self.posts if (post["channel"], post["ts"]) == (given["channel"], given["ts"])]
            post.update(given)
            return {"ok": True}
        # A post to a user goes to their direct messages, which have an id of their own.
        channel = given["channel"].replace("U", "D", 1) if given["channel"][0] == "U" else given["channel"]
        self.posts.append({**given, "channel": channel, "ts": self.new_ts(), "method": method})
        return {"ok": True, "channel": channel, "ts": self.posts[-1]["ts"]}

    def _history(self, method, given):
        """The scope `im:history` opens direct messages alone. A page may be shorter than its limit."""
        if given["channel"][0] != "D":
            return {"ok": False, "error": "missing_scope" if given["channel"][0] == "C" else "channel_not_found"}
        thread = given["ts"] if method == "conversations.replies" else None
        kept = [post for post in self.posts if post["method"] == "chat.postMessage" and post["ts"] > given["oldest"]]
        there = [post for post in kept if (post["channel"], post.get("thread_ts")) == (given["channel"], thread)]
        start = int(given.get("cursor", 0))
        more = {"next_cursor": str(start + 1) if there[start + 1 :] else ""}
        return {"ok": True, "messages": there[start : start + 1], "response_metadata": more}

    def send(self, route, body, secret=SECRET, age=0, **headers):
        timestamp = str(int(time.time()) - age)
        signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
        kind = "application/json" if route == "events" else "application/x-www-form-urlencoded"
        headers = {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature, **headers}
        return httpx.post(
            f"{self.address}/{route}",
            content=body,
            headers={"Content-Type": kind, **headers},
            trust_env=False,
            verify=False,
        )

    def event(self, user, text, channel=None, envelope=(), **fields):
        """The body of a direct message, or of a mention in a channel."""
        direct = {"type": "message", "channel_type": "im", "channel": user.replace("U", "D", 1), "text": text}
        mention = {"type": "app_mention", "channel": channel, "text": f"<@{BOT}> {text}"}
        event = {**(mention if channel else direct), "user": user, "ts": self.new_ts(), **fields}
        return json.dumps({"type": "event_callback", "team_id": "T1", "event": event, **dict(envelope)})

    def say(self, *arguments, **fields):
        body = self.event(*arguments, **fields)
        assert self.send("events", body).status_code == 200
        return json.loads(body)["event"]["ts"]

    def press(self, user, post, label):
        [button] = [button for button in buttons(post) if button["text"]["text"] == label]
        payload = {
            "type": "block_actions",
            "user": {"id": user},
            "channel": {"id": post["channel"]},
            "message": {"ts": post["ts"]},
            "actions": [{**button, "action_ts": self.new_ts()}],
        }
        assert self.send("actions", urlencode({"payload": json.dumps(payload)})).status_code == 200


def buttons(post):
    return [button for block in post["blocks"] for button in block.get("elements", ())]


def shown(post):
    return "\n".join(block["text"]["text"] for block in post["blocks"] if "text" in block)


class _Api(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        slack.calls += 1
        if slack.faults:
            status, reply, headers = slack.faults.pop(0)
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, reply, headers = 200, {"ok": False, "error": "invalid_auth"}, {}
        else:
            method, _, query = self.path.removeprefix("/api/").partition("?")
            given = json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode() or query))
            status, reply, headers = 200, slack.answer(method, given), {"X-OAuth-Scopes": slack.scopes}
            if method == "chat.postMessage" and slack.mishaps:
                if not (mishap := slack.mishaps.pop(0)):
                    return
                status, reply, headers = mishap
        self.send_response(status)
        for name, value in {"Content-Type": "application/json; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
