import json
import os
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from agentic.tools import Arguments, ToolError, ToolInvocation, ToolUnavailable, tool
from agentic.tools.spec import ToolInterrupted

TIMEOUT_SECONDS = 4


class Entry(Arguments):
    label: str
    text: str


def _submit(entry, key=None):
    body = json.dumps({**entry.normalized(), "key": key}).encode()
    try:
        with urlopen(Request(os.environ["CHAOS_SHOP_URL"], body), timeout=60) as reply:
            return reply.read().decode()
    except HTTPError as error:
        if error.code == HTTPStatus.TOO_MANY_REQUESTS:
            raise ToolUnavailable("The shop is busy.", retry_after=0.5) from None
        if error.code == HTTPStatus.BAD_REQUEST:
            raise ToolError("The shop refused.") from None
        raise ToolInterrupted("The shop failed.") from None
    except OSError:
        raise ToolInterrupted("The shop hung up.") from None


@tool("shop.sync", effect="write", repeatable=True, timeout_seconds=TIMEOUT_SECONDS)
def sync(call: ToolInvocation, entry: Entry) -> str:
    """Write an entry under a key, by which the shop knows a repeat."""
    return _submit(entry, call.key)


@tool("shop.post", effect="write", repeatable=False, timeout_seconds=TIMEOUT_SECONDS)
def post(call: ToolInvocation, entry: Entry) -> str:
    """Write an entry each time."""
    return _submit(entry)


@tool("shop.charge", effect="send", repeatable=False, timeout_seconds=TIMEOUT_SECONDS)
def charge(call: ToolInvocation, entry: Entry) -> str:
    """Write an entry each time, once a person agrees."""
    return _submit(entry)
