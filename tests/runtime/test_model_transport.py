"""The HTTP beneath a request to OpenAI, against servers and gateways with habits of their own."""

import gzip
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from agentic.runtime.agent.agno.runtime import AgnoRuntime
from agentic.runtime.agent.port import AgentExecutionRequest

HI = b'data: {"choices": [{"delta": {"content": "Hi."}}]}\n\n'
STOP = b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\n'
DONE = b"data: [DONE]\n\n"
ANSWERS = {
    "gpt-4o-mini": HI + DONE,
    "gpt-5": b'data: {"type": "response.output_text.delta", "delta": "Hi."}\n\n'
    b'data: {"type": "response.completed", "response": {"status": "completed", "output": []}}\n\n',
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, self.client_address, self.body))
        with suppress(OSError):
            self.server.answers.pop(0)(self)

    def log_message(self, *line):
        pass


def answer(*pieces, status=200, then=lambda: None, **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {**headers, "Transfer_Encoding": "chunked"}.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces))
        then()
        handler.wfile.write(b"0\r\n\r\n")

    return send


@pytest.fixture
def server(settings):
    def ask(*answers, path="/v1", model="gpt-4o-mini"):
        server.answers += answers
        url = f"http://127.0.0.1:{server.server_port}{path}"
        settings.MODEL_PROVIDERS = {"openai": {"api_key": "k", "base_url": url}}
        request = AgentExecutionRequest(f"openai:{model}", "Greet.", "{}", [], [], None, timeout_seconds=60)
        return AgnoRuntime().take_turn(request).answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ask, server.answers, server.requests = ask, [], []
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("base", "asked"),
    [
        ("", "/chat/completions"),
        ("/team%2Fa/v1/", "/team%2Fa/v1/chat/completions"),
        ("/deployments/a?api-version=1", "/deployments/a/chat/completions?api-version=1"),
    ],
)
def test_a_base_url_keeps_its_path_and_query(server, base, asked):
    assert (server.ask(answer(HI, DONE), path=base).text, server.requests[0][0]) == ("Hi.", asked)


def test_the_sdks_variables_reach_the_headers(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Token t\nuser-agent: ours")
    server.ask(answer(HI, DONE))
    names = "OpenAI-Organization", "OpenAI-Project", "Authorization", "User-Agent"
    assert [server.requests[0][1].get_all(name) for name in names] == [["org"], ["project"], ["Token t"], ["ours"]]


def test_a_redirect_is_followed_to_a_compressed_answer(server):
    packed = answer(gzip.compress(HI + STOP + DONE), Content_Encoding="gzip")
    assert server.ask(answer(status=307, Location="/moved"), packed).text == "Hi."
    first, second = server.requests
    assert (second[0], second[1]["Authorization"], second[3]) == ("/moved", "Bearer k", first[3])


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"error": {"message": "No such model."}}, "404: No such model."),
        ({"error": {"message": None, "code": "no_model"}}, "no_model"),
        ({"error": "No such model."}, "No such model."),
        ([{"error": {"message": "No such model."}}], "No such model."),
        (b"<h1>No such page \xff</h1>", "No such page"),
        (b" ", "404: Not Found"),
    ],
)
def test_a_refusal_of_any_shape_is_told_and_logged(server, caplog, body, said):
    fault = server.ask(answer(body if isinstance(body, bytes) else json.dumps(body).encode(), status=404))
    assert (said in fault.failure.message, said in caplog.text, fault.retryable) == (True, True, False)


@pytest.mark.parametrize("model", ANSWERS)
def test_a_stream_that_stays_open_after_its_answer_holds_no_turn(server, model):
    answered, given_up = Event(), Event()
    turn = server.ask(answer(ANSWERS[model], then=lambda: answered.wait(20) or given_up.set()), model=model)
    assert (turn.text, given_up.is_set()) == ("Hi.", False)
    answered.set()
    assert server.ask(answer(ANSWERS[model]), model=model).text == "Hi."


@pytest.mark.parametrize("model", ANSWERS)
def test_one_that_ends_keeps_its_connection(server, model, monkeypatch):
    monkeypatch.setattr("agentic.runtime.agent.agno.wire.LINGER_SECONDS", 20)
    assert [server.ask(answer(ANSWERS[model]), model=model).text for _ in range(2)] == ["Hi.", "Hi."]
    assert server.requests[0][2] == server.requests[1][2]


def test_a_comment_after_the_end_does_not_hide_it(server):
    assert server.ask(answer(HI + DONE + b": bye\n\n")).text == "Hi."


def test_a_kept_connection_that_the_server_drops_is_a_passing_fault(server):
    server.ask(answer(HI, DONE))
    assert server.ask(lambda handler: setattr(handler, "close_connection", True)).retryable
    assert server.ask(answer(HI, DONE)).text == "Hi."
