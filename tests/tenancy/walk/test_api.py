"""Every API route, as every caller."""

import pytest

from agentic.accounts.models import outranks
from agentic.accounts.tenancy import tenant
from tests.api.calling import PREFIX, access_token, refusal
from tests.api.matrix import OPEN_ROUTES, ROUTES, STOPS_SHORT, filled, request_for
from tests.areas import FILE, core
from tests.tenancy.rows import rows_of

FORBIDDEN = {(403, "forbidden"), (403, "capability_unauthorized")}
NOT_FOUND = (404, "not_found")


@pytest.fixture
def call(callers, connect, live_url):
    client, tokens = connect(), {name: access_token(member) for name, member in callers.items() if member}

    def call(caller, method, path, body=None, **headers):
        url = live_url + ("" if path.startswith(("/api/", "/auth/", "/health", "/whoami")) else PREFIX) + path
        headers |= {"Idempotency-Key": caller} | (
            {"Authorization": f"Bearer {tokens[caller]}"} if caller in tokens else {}
        )
        content = {"files": {"file": ("names.csv", b"Name\nAda")}} if body == FILE else {"json": body}
        with client.stream(method, url, headers=headers, **content) as response:
            if response.headers.get("Content-Type") != "text/event-stream":
                response.read()
        return response

    return call


@pytest.mark.parametrize("route", ROUTES)
def test_who_may_call(route, call, admin, stranger):
    (needed, _), owned = ROUTES[route].ROUTES[route], ROUTES[route].owned(admin)
    method, path, body = request = request_for(route, owned)
    allowed = [role for role in ("viewer", "member", "admin") if outranks(role, needed.replace("owner", "admin"))]
    if "{capability}" in route:  # Its id is the same in every organization.
        with tenant(stranger.organization_id):
            ROUTES[route].owned(stranger)
    before = rows_of(admin)

    def is_served(response):
        return response.is_success or (route in STOPS_SHORT and refusal(response)[1] == STOPS_SHORT[route])

    assert refusal(call("anonymous", *request)) == (401, "unauthenticated")
    assert refusal(call("admin", *request, **{"X-Act-As-User": str(admin.user_id)})) in FORBIDDEN
    theirs = call("stranger", *request)
    if route == "POST /triggers":  # Their target is a bad field, as one that does not exist would be.
        assert [issue["code"] for issue in theirs.json()["context"]["issues"]] == ["unknown_definition"]
    elif any(value in f"{path} {body}" for value in owned.values()):
        assert refusal(theirs) == NOT_FOUND
    else:
        assert is_served(theirs), theirs.text
        assert not any(value in theirs.text for value in owned.values())
    for role in {"viewer", "member"}.difference(allowed):
        assert refusal(call(role, *request)) in FORBIDDEN | ({NOT_FOUND} if needed == "owner" else set())
    assert rows_of(admin) == before

    first, *others = (call(role, *request) for role in allowed)
    assert is_served(first), first.text
    for later in others:  # The first may have used the row up.
        assert is_served(later) or (method != "GET" and later.status_code in (404, 409)), later.text


def test_a_token_opens_nothing_more_on_a_route_that_takes_none(call, callers, admin):
    names = core.owned(admin) | {"organization": admin.organization_id}
    before = rows_of(admin)
    for route, status in OPEN_ROUTES.items():
        answers = {call(caller, *filled(route, names), {}).status_code for caller in callers}
        assert answers == {status}, route
    assert rows_of(admin) == before
