"""Finds every page and every route that reads, so that a new one is timed with no entry here."""

import re
from collections.abc import Collection
from html import unescape
from typing import Any
from urllib.parse import urljoin

from django.urls import Resolver404, resolve, reverse

from agentic.console import urls  # noqa: F401 (importing it registers the pages)
from agentic.console.site import site
from benchmarks.ours.web import API, Caller

# Streams never end, and the others are for vendors and recipients.
_NO_READS = ("/stream", "/nylas/webhook", "/unsubscribe/{token}")


def page_addresses(browser: Any) -> dict[str, str]:
    """One for each GET route. A route that takes ids gets them from a link to it."""
    routes = {route.name: route for route in site.routes if "GET" in route.methods}
    found = {name: reverse(f"admin:{name}") for name, route in routes.items() if "<" not in route.path}
    # Failed runs come first, so that the run that is timed is one with spans.
    for address in (queue := [f"{found['runs']}?status=failed", *found.values()]):
        for link in re.findall(r'(?:href|hx-get)="([^"#?]+)', browser.get(address).text):
            try:
                name = resolve(path := urljoin(address, unescape(link))).url_name
            except Resolver404:
                continue
            # Every definition is opened, since each kind links to pages of its own.
            if name in routes and path not in queue and (name not in found or name == "definition"):
                found.setdefault(name, path)
                queue.append(path)
    _own_up(routes.keys() - found.keys())
    return found


def api_addresses(caller: Caller) -> dict[str, str]:
    """One for each GET route of the OpenAPI document. An id is that of the first item in the list above it."""
    paths = caller.get(f"{API}/openapi.json").json()["paths"]
    routes = sorted(path for path, operations in paths.items() if "get" in operations and not path.endswith(_NO_READS))
    found = {}
    for route in routes:
        address = route
        while (blank := re.search("/{.*?}", address)) and (first := _first_id(caller, address[: blank.start()])):
            address = address.replace(blank[0], f"/{first}")
        # Such as the schedule of a search that has none.
        if not blank and caller.exists(address):
            found[route] = address
    _own_up(routes - found.keys())
    return found


def _first_id(caller: Caller, address: str) -> str | None:
    listed = caller.get(address).json() if caller.exists(address) else {}
    items = next((value for value in listed.values() if isinstance(value, list) and value), [{}])
    return items[0].get("id") or next(iter(items[0].values()), None)


def _own_up(unreached: Collection[str]) -> None:
    if unreached:
        print(f"Not timed, since nothing leads there: {', '.join(sorted(unreached))}", flush=True)
