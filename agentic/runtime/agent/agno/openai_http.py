"""Requests to OpenAI. Its SDK reads the answers, but building a request there costs as much as the rest of a turn."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from typing import Any

import httpx2
import openai

from agentic.contracts.values import encode
from agentic.runtime.agent.agno.wire import watch


class Endpoint:
    def __init__(self, path: str, api_key: str, base_url: str | None) -> None:
        self._http = openai.DefaultHttpxClient(event_hooks={"response": [watch]})
        self._sdk = sdk = openai.OpenAI(api_key=api_key, base_url=base_url, http_client=self._http)
        folder, mark, query = sdk.base_url.raw_path.partition(b"?")
        self._url = sdk.base_url.copy_with(raw_path=folder + path.encode() + mark + query)
        self._headers = httpx2.Headers()
        for name, value in (*sdk.auth_headers.items(), *sdk.default_headers.items()):
            # The SDK's own headers describe this machine to the vendor.
            if isinstance(value, str) and not name.startswith("X-Stainless"):
                self._headers[name] = value

    def stream(self, timeout: float, event_type: Any, **body: Any) -> Iterator[Any]:
        """Asks once. Retries are the run's, so that they are durable."""
        timeouts = {"timeout": httpx2.Timeout(timeout).as_dict()}
        content = encode({**body, "stream": True})
        request = httpx2.Request("POST", self._url, headers=self._headers, content=content, extensions=timeouts)
        with closing(self._http.send(request, stream=True)) as response:
            if not response.is_success:
                raise _refusal(response)
            yield from openai.Stream(cast_to=event_type, response=response, client=self._sdk)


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
