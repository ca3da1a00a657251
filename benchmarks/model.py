"""The model that every stack calls over HTTP. It answers at once, unless a run's input asks for a delay."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import orjson

from agencycore.scripted import Call, Failure, Prompt, Reply, ScriptedModel, demo_script
from benchmarks.works import ANSWER, TOOL_CALLS


def _front_door(prompt: Prompt) -> Reply:
    if not (text := prompt.user_messages[-1]).startswith("Start"):
        return Reply("Within 30 days [1].")
    first = next(name for name in prompt.tools["delegate"]["properties"]["target"]["enum"] if "." not in name)
    return Reply(calls=[Call("delegate", {"target": first, "input": {"request": text}})])


def _script(prompt: Prompt) -> Reply | Failure:
    if "clarify" in prompt.tools:
        return _front_door(prompt)
    if prompt.output_schema or not prompt.tools:  # The products' own agents, and summaries of chats.
        return demo_script(prompt)
    request = prompt.user_messages[0]
    asked = orjson.loads(request) if request.startswith("{") else {}
    delay = asked.get("seconds_a_turn", 0)
    if prompt.turn == asked.get("calls", TOOL_CALLS):
        return Reply(ANSWER, delay=delay)
    [tool] = prompt.tools
    return Reply(calls=[Call(tool, {"number": prompt.turn})], delay=delay)


@contextmanager
def serve() -> Iterator[Callable[[], dict[str, str]]]:
    with ScriptedModel(_script) as model:
        yield lambda: model.environment
