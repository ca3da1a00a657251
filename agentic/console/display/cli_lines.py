"""Commands for the `ac` CLI that a person can paste into a shell."""

import json
import shlex
from typing import Any

from django.conf import settings

from agentic.accounts.models import Member
from agentic.definitions.models import Definition

_EXAMPLES: dict[str, Any] = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def login_line(member: Member) -> str:
    """Every URL is given, because the CLI would fill a missing one with its vendor's. The key picks the seat."""
    urls = ["--api-url", settings.PUBLIC_URL, "--supabase-url", settings.PUBLIC_URL]
    seat = ["--supabase-anon-key", str(member.organization_id), "--email", member.user.email]
    return shlex.join(["ac", "login", "--env", "local", *urls, *seat])


def start_line(published: Definition) -> str:
    schema = (published.published_config or {}).get("input_schema") or {"required": ["text"]}
    example = {name: _example(name, schema.get("properties", {}).get(name)) for name in schema.get("required", ())}
    return f"ac agentic runs start --definition {published.id} --input {shlex.quote(json.dumps(example))}"


def _example(name: str, schema: Any) -> Any:
    match schema:
        case {"examples": [first, *_]} | {"enum": [first, *_]} | {"default": first}:
            return first
        case {"format": "email"}:
            return "someone@example.com"
        case {"type": str(kind)} if kind in _EXAMPLES:
            return _EXAMPLES[kind]
    return f"Example {name}"
