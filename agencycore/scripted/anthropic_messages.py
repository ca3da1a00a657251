"""Anthropic's Messages format."""

import hashlib
import re
from collections.abc import Iterator

import orjson

from . import rules, wire
from .script import Call, Failure, Json, Prompt, Reply

OVERLOADED = Failure(529, "Overloaded")
STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}
ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
TOOL_KEYS = {
    "allowed_callers",
    "cache_control",
    "defer_loading",
    "description",
    "eager_input_streaming",
    "input_examples",
    "input_schema",
    "name",
    "strict",
    "type",
}
BLOCK_KEYS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input", "caller", "toolset_name"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}
PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
THINKS_UNASKED = re.compile(r"claude-[a-z]+-[5-9]")


def has_key(headers: wire.Headers) -> bool:
    return bool(headers.get(b"x-api-key")) or wire.has_bearer_token(headers)


def read(body: Json, headers: wire.Headers) -> Prompt:
    rules.require(body["max_tokens"] >= 1, "'max_tokens' must be at least 1.")
    messages = body["messages"]
    rules.require(messages and messages[0]["role"] == "user", "The first message must have the user role.")
    _check_thinking(body, headers)
    system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
    history = [part for message in system + messages for part in _read_message(message)]
    rules.require_unique_ids(call for message in history for call in message.calls)
    tools = [_read_tool(tool) for tool in rules.optional_array(body, "tools")]
    # Agno still sends `output_format`, the name this field had in beta.
    wanted = (body.get("output_config") or {}).get("format") or body.get("output_format")
    return rules.build_prompt("anthropic", body, history, tools, wanted["schema"] if wanted else None)


def _check_thinking(body: Json, headers: wire.Headers) -> None:
    binding = body.get("thinking", {}).get("block_binding", {})
    has_beta = b"thinking-binding-controls-2026-08-01" in headers.get(b"anthropic-beta", b"")
    rules.require(has_beta or not binding, "'block_binding' needs its beta header.")
    rules.require("thinking" not in body or THINKS_UNASKED.match(body["model"]), "This model has no adaptive thinking.")
    if binding.get("prefix_mismatch_behavior") != "drop_block":
        for position, message in enumerate(body["messages"]):
            match message["content"]:
                case [{"type": "thinking", "signature": signature}, *_]:
                    rules.require(signature == _signature(body, position), "Thinking is bound to another conversation.")


def _signature(body: Json, position: int) -> str:
    before = [body.get("system"), body.get("tools"), body["messages"][:position]]
    return hashlib.sha256(orjson.dumps(before)).hexdigest()


def _thinking(prompt: Prompt) -> list[Json]:
    if not THINKS_UNASKED.match(prompt.model):
        return []
    return [{"type": "thinking", "thinking": "", "signature": _signature(prompt.body, len(prompt.body["messages"]))}]


def _read_message(message: Json) -> Iterator[rules.Message]:
    role, content = message["role"], message["content"]
    rules.require(role in ("system", "user", "assistant"), f"Unknown role {role!r}.")
    rules.require(content, "A message's content must not be empty.")
    blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    results: list[Json] = []
    others: list[Json] = []
    for block in blocks:
        rules.require_known_keys(block, {"type", "cache_control", *BLOCK_KEYS[block["type"]]})
        rules.require(block["type"] != "text" or block["text"].strip(), "Text blocks must not be empty.")
        if block["type"] == "tool_result":
            rules.require(role == "user" and not others, "Tool results must come first in a user message.")
            results.append(block)
        else:
            others.append(block)
    for result in results:
        yield rules.Message("tool", rules.text_of(result.get("content")), call_id=result["tool_use_id"])
    if others:
        uses = [block for block in others if block["type"] == "tool_use"]
        calls = [rules.past_call(use["name"], use["input"], use["id"]) for use in uses]
        yield rules.Message(role, rules.text_of(others), calls)


def _read_tool(tool: Json) -> tuple[str, Json]:
    rules.require_known_keys(tool, TOOL_KEYS)
    rules.require_plain_object(schema := tool["input_schema"])
    rules.require(all(map(PROPERTY_NAME.fullmatch, schema.get("properties", ()))), "A property's name is not allowed.")
    is_current = not any(isinstance(array.get("items"), list) for array in rules.arrays_in(schema))
    rules.require(is_current, "The schema must match JSON Schema draft 2020-12.")
    return tool["name"], schema


def whole(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> Json:
    content = _thinking(prompt) + ([{"type": "text", "text": reply.text}] if reply.text else [])
    content += [_tool_use(call, wire.json_or_text(call.argument_text)) for call in reply.calls]
    return _message(prompt, content, None if reply.breaks else _stop_reason(reply), _usage(reply, tokens))


def stream(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> wire.Stream:
    opening = _message(prompt, [], None, _usage(reply, tokens._replace(output=min(tokens.output, 1))))
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, (block, deltas) in enumerate(_streamed_blocks(prompt, reply)):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": _stop_reason(reply), "stop_sequence": None}
    ending = [
        event({"type": "message_delta", "delta": stop, "usage": _usage(reply, tokens)}),
        event({"type": "message_stop"}),
    ]
    return wire.Stream([event(data) for data in events], ending)


def error(failure: Failure) -> Json:
    general = "api_error" if failure.status >= 500 else "invalid_request_error"
    kind = failure.code or ERROR_TYPES.get(failure.status, general)
    detail = {"type": kind, "message": failure.message}
    return {"type": "error", "error": detail, "request_id": wire.fresh_id("req_")}


def event(data: Json) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (data["type"].encode(), orjson.dumps(data))


def _streamed_blocks(prompt: Prompt, reply: Reply) -> Iterator[tuple[Json, list[Json]]]:
    for block in _thinking(prompt):
        yield {**block, "signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
    if reply.text:
        deltas = [{"type": "text_delta", "text": text} for text in wire.text_deltas(reply)]
        yield {"type": "text", "text": ""}, deltas
    for call in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": text} for text in wire.argument_deltas(call)]
        yield _tool_use(call, {}), deltas


def _message(prompt: Prompt, content: list[Json], stop_reason: str | None, usage: Json) -> Json:
    return {
        "id": wire.fresh_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": prompt.model,
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": usage,
    }


def _tool_use(call: Call, arguments: object) -> Json:
    call_id = call.id or wire.fresh_id("toolu_")
    return {"type": "tool_use", "id": call_id, "name": call.name, "input": arguments}


def _stop_reason(reply: Reply) -> str:
    if reply.finish:
        return STOP_REASONS[reply.finish]
    return "tool_use" if reply.calls else "end_turn"


def _usage(reply: Reply, tokens: wire.Tokens) -> Json:
    if reply.usage == "none":
        # The SDK cannot assemble a message without usage, so zeros stand for a server that counts nothing.
        return {"input_tokens": 0, "output_tokens": 0}
    return {
        "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
    }
