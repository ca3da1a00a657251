"""OpenAI's Responses format, as a reasoning model speaks it when it is to store nothing."""

import time

from . import openai_chat, rules, wire
from .script import Json, Prompt, Reply

OVERLOADED, has_key = openai_chat.OVERLOADED, openai_chat.has_key
error, event = openai_chat.error, openai_chat.event
INCOMPLETE = {"length": "max_output_tokens", "refusal": "content_filter"}


def read(body: Json, headers: wire.Headers) -> Prompt:
    history: list[rules.Message] = []
    has_reasoned = False
    for item in body["input"]:
        kind = item.get("type", "message")
        rules.require(None not in item.values(), "An item's fields must not be null.")
        if kind == "reasoning":
            rules.require(item.get("encrypted_content"), "Items are not stored, so reasoning needs its content.")
            history.append(rules.Message("assistant", ""))
            has_reasoned = True
            continue
        rules.require(has_reasoned or "id" not in item, "An item with an id needs the reasoning that led to it.")
        message = _read_item(kind, item)
        if message.role != "assistant":
            has_reasoned = False
        elif history and history[-1].role == "assistant":  # One turn is several items.
            earlier = history.pop()
            message = rules.Message("assistant", earlier.text + message.text, [*earlier.calls, *message.calls])
        history.append(message)
    tools = [_read_tool(tool) for tool in body.get("tools", ())]
    wanted = body.get("text", {}).get("format", {})
    return rules.build_prompt("openai", body, history, tools, wanted.get("schema"))


def _read_item(kind: str, item: Json) -> rules.Message:
    if kind == "function_call":
        call = rules.past_call(item["name"], wire.json_or_text(item["arguments"]), item["call_id"])
        return rules.Message("assistant", "", [call])
    if kind == "function_call_output":
        return rules.Message("tool", item["output"], call_id=item["call_id"])
    return rules.Message("system" if item["role"] == "developer" else item["role"], rules.text_of(item["content"]))


def _read_tool(tool: Json) -> tuple[str, Json]:
    rules.require_known_keys(tool, {"type", "name", "description", "parameters", "strict"})
    rules.require(tool["strict"] is False, "Strict mode needs closed objects whose properties are all required.")
    return tool["name"], openai_chat.parameters(tool["parameters"])


def whole(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> Json:
    reason = INCOMPLETE.get(reply.finish or "")
    usage = {
        "input_tokens": tokens.input,
        "output_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return {
        "id": wire.fresh_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": prompt.model,
        "status": "failed" if reply.fails_with else "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": reply.fails_with and {"code": reply.fails_with, "message": "The response failed."},
        "output": _output(prompt, reply),
        "usage": None if reply.usage == "none" else usage,
    }


def _output(prompt: Prompt, reply: Reply) -> list[Json]:
    is_included = "reasoning.encrypted_content" in prompt.body.get("include", ())
    hidden = wire.fresh_id("") if is_included else None
    items: list[Json] = [{"type": "reasoning", "id": wire.fresh_id("rs_"), "summary": [], "encrypted_content": hidden}]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        phase = "commentary" if reply.calls else "final_answer"
        items.append(
            {"type": "message", "id": wire.fresh_id("msg_"), "role": "assistant", "phase": phase, "content": content}
        )
    for call in reply.calls:
        ids = {"id": wire.fresh_id("fc_"), "call_id": call.id or wire.fresh_id("call_")}
        items.append({"type": "function_call", **ids, "name": call.name, "arguments": call.argument_text})
    return items


def stream(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> wire.Stream:
    response = whole(prompt, reply, tokens)
    opening: Json = {**response, "status": "in_progress", "output": [], "usage": None}
    events: list[Json] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(response["output"]):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            events += [{"type": "response.output_text.delta", "delta": text} for text in wire.text_deltas(reply)]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    ending = {"type": f"response.{response['status']}", "response": response}
    return wire.Stream([event(data) for data in events], [event(ending)])
