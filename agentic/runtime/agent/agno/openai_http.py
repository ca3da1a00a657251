"""Requests to OpenAI. Its SDK reads the answers, but building a request there costs as much as the rest of a turn."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

import httpx2
import openai

from agentic.contracts.values import encode
from agentic.runtime.agent.agno.wire import watch

MOST_IDLE_CONNECTIONS = 100
_PLAIN_JSON: Any = object


class Endpoint:
    def __init__(self, path: str, api_key: str, base_url: str | None) -> None:
        hooks = {"response": [watch]}
        self._new_client = partial(openai.DefaultHttpxClient, verify=httpx2.create_ssl_context(), event_hooks=hooks)
        # A client for each connection, since a shared one polls all of its idle connections twice in every request.
        self._idle = deque[httpx2.Client]([self._new_client()], maxlen=MOST_IDLE_CONNECTIONS)
        self._sdk = sdk = openai.OpenAI(api_key=api_key, base_url=base_url, http_client=self._idle[0])
        folder, mark, query = sdk.base_url.raw_path.partition(b"?")
        self._url = sdk.base_url.copy_with(raw_path=folder + path.encode() + mark + query)
        self._headers = httpx2.Headers()
        for name, value in (*sdk.auth_headers.items(), *sdk.default_headers.items()):
            # The SDK's own headers describe this machine to the vendor.
            if isinstance(value, str) and not name.startswith("X-Stainless"):
                self._headers[name] = value

    def stream(self, timeout: float, **body: Any) -> Iterator[dict[str, Any]]:
        """Asks once. Retries are the run's, so that they are durable."""
        timeouts = {"timeout": httpx2.Timeout(timeout).as_dict()}
        content = encode({**body, "stream": True})
        request = httpx2.Request("POST", self._url, headers=self._headers, content=content, extensions=timeouts)
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._new_client()
        try:
            with closing(client.send(request, stream=True)) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield from openai.Stream(cast_to=_PLAIN_JSON, response=response, client=self._sdk)
        finally:
            self._idle.append(client)


# Shared, since a new client costs far more than a turn.
endpoint = lru_cache(maxsize=8)(Endpoint)


def _refusal(response: httpx2.Response) -> openai.APIStatusError:
    response.read()
    try:
        message = response.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):
        message = None
    said = message or response.text.strip() or response.reason_phrase
    return openai.APIStatusError(str(said), response=response, body=response.text)
