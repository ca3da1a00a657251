"""Whatever the web process serves is in one of the walks."""

import re

import pytest
from django.urls import get_resolver
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect as open_socket

from agentic.console.site import site
from tests.api.calling import PREFIX, access_token
from tests.api.matrix import OPEN_ROUTES, ROUTES, general
from tests.tenancy.walk.test_pages import ENTRANCES

WALKED = {general(route) for route in (*ROUTES, *OPEN_ROUTES)}
UNKNOWN_ROUTE = "/^(?:api(?:/|$)|auth/v1/)"


def patterns(resolver, above="/"):
    for entry in resolver.url_patterns:
        path = above + str(entry.pattern)
        yield from patterns(entry, path) if hasattr(entry, "url_patterns") else [path]


def test_every_url_is_walked():
    def plain(path):
        return re.sub("<.*?>", "{}", path).removeprefix(PREFIX)

    pages = [*(f"/{route.path}" for route in site.routes), *map(general, ENTRANCES)]
    walked = {*(route.split()[1] for route in WALKED), *map(plain, pages), UNKNOWN_ROUTE}
    assert set(map(plain, patterns(get_resolver()))) == walked


def test_every_method_of_the_api_is_walked(connect):
    paths = connect().get("/openapi.json").json()["paths"]
    served = {general(f"{method.upper()} {path.removeprefix(PREFIX)}") for path in paths for method in paths[path]}

    assert served == WALKED - {"GET /openapi.json", "GET /docs"}


def test_no_socket_opens(callers, live_url):
    """Live events are server-sent, so they pass the same doors as any request."""
    for member in callers.values():
        headers = {"Authorization": f"Bearer {access_token(member)}"} if member else {}
        for path in ("/admin/", "/mcp", f"{PREFIX}/runs"):
            with pytest.raises(InvalidStatus, match="403"):
                open_socket(live_url.replace("http", "ws") + path, additional_headers=headers, proxy=None)
