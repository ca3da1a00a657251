"""OpenAI's Chat Completions format."""

import re
import time

import orjson

from . import rules, wire
from .script import Call, Failure, Json, Prompt, Reply

OVERLOADED = Failure(503, "The server is overloaded.", code="server_is_overloaded")
FINISH_REASONS = {"stop": "stop", "length": "length", "refusal": "content_filter"}
TOOLS_NEED_RESPONSES = re.compile(r"gpt-(5\.[6-9]|[6-9])")

has_key = wire.has_bearer_token


def read(body: Json, headers: wire.Headers) -> Prompt:
    rules.require(body.get("stream") or not body.get("stream_options"), "'stream_options' needs 'stream'.")
    history = [_read_message(message) for message in body["messages"]]
    tools = [_read_tool(tool) for tool in rules.optional_array(body, "tools")]
    rules.require(len(tools) <= 128, "'tools' holds at most 128.")
    rules.require(not (tools and TOOLS_NEED_RESPONSES.match(body["model"])), "For tools, use /v1/responses.")
    return rules.build_prompt("openai", body, history, tools, _output_schema(body))


def _read_message(message: Json) -> rules.Message:
    role = message["role"]
    rules.require(role in ("system", "developer", "user", "assistant", "tool"), f"Unknown role {role!r}.")
    calls = [_read_call(call) for call in rules.optional_array(message, "tool_calls")]
    content = message.get("content")
    rules.require(calls or content is not None, "A message without tool calls needs 'content'.")
    text, call_id = rules.text_of(content), message.get("tool_call_id")
    return rules.Message("system" if role == "developer" else role, text, calls, call_id)


def _read_call(call: Json) -> Call:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    rules.require(len(call["id"]) <= 40, "A tool call's id has at most 40 characters.")
    rules.require(call["type"] == "function", "A tool call's type must be 'function'.")
    rules.require(isinstance(arguments, str), "A tool call's arguments must be a string of JSON.")
    return rules.past_call(name, wire.json_or_text(arguments), call["id"])


def _read_tool(tool: Json) -> tuple[str, Json]:
    function = tool["function"]
    rules.require(tool["type"] == "function", "A tool's type must be 'function'.")
    rules.require_known_keys(tool, {"type", "function"})
    rules.require_known_keys(function, {"name", "description", "parameters", "strict"})
    return function["name"], parameters(function["parameters"]) if "parameters" in function else {}


def parameters(schema: Json) -> Json:
    rules.require_plain_object(schema, "enum", "not")
    rules.require("properties" in schema, "Object schema missing properties.")
    rules.require(all("items" in array for array in rules.arrays_in(schema)), "Array schema missing items.")
    return schema


def _output_schema(body: Json) -> Json | None:
    wanted = body.get("response_format") or {"type": "text"}
    if wanted["type"] == "json_schema":
        return dict(wanted["json_schema"]["schema"])
    return {"type": "object"} if wanted["type"] == "json_object" else None


def whole(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or (None if reply.calls else "")}
    if reply.calls:
        message["tool_calls"] = [_call(call, call.argument_text) for call in reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": None if reply.breaks else _finish(reply)}
    usage = {} if reply.usage == "none" else {"usage": _usage(tokens)}
    return {**_envelope(prompt, "chat.completion"), "choices": [choice], **usage}


def stream(prompt: Prompt, reply: Reply, tokens: wire.Tokens) -> wire.Stream:
    envelope = _envelope(prompt, "chat.completion.chunk")
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"content": text} for text in wire.text_deltas(reply)]
    for index, call in enumerate(reply.calls):
        head, tail = wire.argument_deltas(call)
        deltas.append({"tool_calls": [{"index": index, **_call(call, head)}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": tail}}]})

    def chunk(position: int, delta: Json, finish: str | None = None) -> bytes:
        data = {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        if reply.usage == "every_chunk":
            data["usage"] = _usage(tokens._replace(output=tokens.output * position // len(deltas)))
        return event(data)

    ending = [chunk(len(deltas), {}, _finish(reply))]
    if reply.usage != "none" and (prompt.body.get("stream_options") or {}).get("include_usage"):
        ending.append(event({**envelope, "choices": [], "usage": _usage(tokens)}))
    content = [chunk(position, delta) for position, delta in enumerate(deltas)]
    return wire.Stream(content, [*ending, b"data: [DONE]\n\n"])


def error(failure: Failure) -> Json:
    client_kind = "rate_limit_error" if failure.status == 429 else "invalid_request_error"
    kind = "server_error" if failure.status >= 500 else client_kind
    return {"error": {"message": failure.message, "type": kind, "param": None, "code": failure.code}}


def event(data: Json) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(data)


def _envelope(prompt: Prompt, kind: str) -> Json:
    created = int(time.time())
    return {"id": wire.fresh_id("chatcmpl-"), "object": kind, "created": created, "model": prompt.model}


def _call(call: Call, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id or wire.fresh_id("call_"), "type": "function", "function": function}


def _finish(reply: Reply) -> str:
    if reply.finish:
        return FINISH_REASONS[reply.finish]
    return "tool_calls" if reply.calls else "stop"


def _usage(tokens: wire.Tokens) -> Json:
    cache = {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write}
    return {
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        "prompt_tokens_details": cache,
    }
