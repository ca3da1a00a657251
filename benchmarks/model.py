"""The instant model that every stack calls over HTTP."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
    if prompt.turn == TOOL_CALLS:
        return Reply(ANSWER)
    [tool] = prompt.tools
    return Reply(calls=[Call(tool, {"number": prompt.turn})])


@contextmanager
def serve() -> Iterator[Callable[[], dict[str, str]]]:
    with ScriptedModel(_script) as model:
        yield lambda: model.environment
