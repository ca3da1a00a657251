"""The tools that runs can call: those that apps declare in a `tools` module, and the current tenant's own."""

import inspect
import re
from collections import ChainMap
from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from agentic.tools.spec import Arguments, Effect, ToolInvocation, ToolSpec, wire_name

Handler = TypeVar("Handler", bound=Callable[..., Any])

DECLARED: dict[str, ToolSpec] = {}
# An app may append a map whose tools depend on the tenant in scope. A declared name never reaches it.
TOOLS = ChainMap(DECLARED)
REMOTE_PREFIX = "mcp."

_NAME = re.compile(r"(?!run\.|mcp[._])(?=.{3,64}$)[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)+")


def tool(
    name: str,
    *,
    effect: Effect,
    repeatable: bool | None = None,
    local: bool = False,
    paid: bool = False,
    private: bool = False,
    title: str = "",
    role: str = "member",
    timeout_seconds: float = settings.STATEMENT_SECONDS,
    summary: Callable[[Any], str] | None = None,
    preview: Callable[[Any], str] | None = None,
    if_happened: Callable[[ToolInvocation, Any], Any] | None = None,
    claims_late: bool = False,
    complete: Callable[[UUID, Any], Arguments] | None = None,
    look_up: Callable[[ToolInvocation, Any], Any] | None = None,
    if_needless: Callable[[ToolInvocation, Any], Any] | None = None,
) -> Callable[[Handler], Handler]:
    """Declare `handler(call: ToolInvocation, arguments: SomeArguments)`. Models read its docstring.

    A `local` tool touches only this database, and commits together with its claim. A `repeatable` one may
    run again after an interruption. A `paid` one is stopped by cost ceilings.
    Spans, which every member reads, quote neither the arguments nor the result of a `private` one.
    `summary` and `preview` word its arguments for a reviewer.
    `if_happened` gives the result of an interrupted call that a person says did take effect.
    `look_up` gives it if the provider shows that it did, and otherwise None.
    `if_needless` gives the result of a call that is sure to do nothing, so that nobody is asked to approve it.
    One that `claims_late` makes its last checks in `with call.claim():`, and has had no effect before that.
    `complete(user_id, arguments)` adds what the caller does not choose, before rules and reviewers see them.
    """

    def register(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        arguments = hints.get(list(inspect.signature(handler).parameters)[-1])
        faults = {
            "needs a name like domain.verb, in lower case and outside `run.` and `mcp.`": not _NAME.fullmatch(name),
            "has the name of another tool": wire_name(name) in map(wire_name, DECLARED),
            "needs the effect read, write or send": effect not in ("read", "write", "send"),
            "needs the role member or admin": role not in ("member", "admin"),
            "must say whether it is repeatable": effect != "read" and repeatable is None,
            "needs a docstring": not handler.__doc__,
            "must be a plain function, not an async one": inspect.iscoroutinefunction(handler),
            "must take a subclass of Arguments": not (inspect.isclass(arguments) and issubclass(arguments, Arguments)),
        }
        for fault, found in faults.items():
            if found:
                raise ImproperlyConfigured(f"The tool {name!r} {fault}.")
        assert arguments
        DECLARED[name] = ToolSpec(
            name=name,
            title=title or handler.__name__.replace("_", " ").capitalize(),
            description=inspect.getdoc(handler) or "",
            effect=effect,
            handler=handler,
            arguments=arguments,
            returns=hints.get("return", Any),
            local=local,
            paid=paid,
            private=private,
            repeatable=effect == "read" or bool(repeatable),
            role=role,
            timeout_seconds=timeout_seconds,
            summary=summary,
            preview=preview,
            if_happened=if_happened,
            claims_late=claims_late,
            complete=complete,
            look_up=look_up,
            if_needless=if_needless,
        )
        return handler

    return register


def advice_if_remote(unknown: str) -> str | None:
    """A name that is merely alike would be the wrong advice for a tool that has yet to be approved."""
    advice = "Connect its server and approve the tool, under MCP servers."
    return advice if unknown.startswith(REMOTE_PREFIX) else None


def is_private(name: str) -> bool:
    """By a tool's own name, or by the one that models see."""
    spec = DECLARED.get(name) or next(
        (s for s in DECLARED.values() if s.private and wire_name(s.name) == wire_name(name)), None
    )
    return bool(spec and spec.private)
