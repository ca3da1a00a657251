"""Servers that call themselves OpenAI-compatible, and nearly are."""

import json
import time
from contextlib import suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from agentic.observability.models import Usage
from agentic.observability.price_list import set_price
from capabilities.crm.models import Company
from tests.support import factories as make
from tests.support.driving import drive

DONE = "data: [DONE]\n\n"


def chunk(finish=None, usage=None, **delta):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': finish}], 'usage': usage})}\n\n"


def create(call_id, arguments):
    return chunk(tool_calls=[{"id": call_id, "function": {"name": "crm_create_company", "arguments": arguments}}])


@pytest.fixture
def run_against(admin, settings):
    """Takes the pieces of each answer, in turn."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            answer = answers.pop(0)
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if isinstance(answer, dict) else "text/event-stream")
            self.end_headers()
            with suppress(OSError):
                for piece in [json.dumps(answer)] if isinstance(answer, dict) else answer:
                    self.wfile.write(piece.encode())

    def run(*given, **config):
        answers.extend(given)
        return drive(make.start(admin, make.agent(admin, "crm.create_company", **config)))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        settings.MODEL_PROVIDERS = {"openai": {"api_key": "k", "base_url": f"http://127.0.0.1:{server.server_port}"}}
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield run
        server.shutdown()


def test_calls_with_no_index_arguments_as_an_object_and_no_finish_reason(run_against):
    run = run_against([create("a", '{"name": "A"}'), create("b", {"name": "B"}), DONE], [chunk(content="Done."), DONE])
    assert (run.status, sorted(Company.objects.values_list("name", flat=True))) == ("succeeded", ["A", "B"])


def test_an_answer_that_ends_in_error_is_not_used(run_against):
    assert run_against([chunk(content="Half an ans"), chunk("error"), DONE]).waiting_on == "delay"


def test_a_server_that_does_not_stream_is_named_and_asked_once(run_against):
    run = run_against({"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]})
    assert ("did not stream" in run.error["message"], Usage.objects.get().estimated) == (True, True)


@pytest.mark.parametrize("own_price", [False, True])
def test_impossible_counts_do_not_lower_the_bill(admin, run_against, own_price):
    if own_price:
        set_price(admin, "openai:gpt-4o-mini", Decimal(3), Decimal(15), Decimal("0.3"))
    usage = {"prompt_tokens": 10, "completion_tokens": -5, "prompt_tokens_details": {"cached_tokens": 5000}}
    assert run_against([chunk("stop", usage, content="Hi."), DONE]).status == "succeeded"
    assert (Usage.objects.get().input_tokens, Usage.objects.get().cost_cents > 0) == (5010, True)


def test_keep_alive_comments_do_not_outlast_the_time_limit(run_against):
    sent = []
    comments = (time.sleep(0.05) or sent.append(1) or ": working\n\n" for _ in range(400))
    assert run_against(comments, limits={"max_seconds": 0.5}).error["code"] == "time_limit_exceeded"
    assert len(sent) < 400
