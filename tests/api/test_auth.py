from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.utils import timezone

from agentic.accounts import tokens
from agentic.accounts.members import remove_member, seat
from agentic.accounts.models import Token
from agentic.api.routes import health
from agentic.contracts.refusals import Reason
from tests.api.calling import access_token, approval_on, ids, refusal
from tests.support import factories
from tests.support.factories import PASSWORD
from tests.support.refusals import refused


@pytest.fixture
def grant(connect, live_url):
    anyone = connect("the anon key")
    return lambda kind="password", **body: anyone.post(f"{live_url}/auth/v1/token?grant_type={kind}", json=body)


def test_a_refresh_token_gives_a_new_pair_but_opens_no_route(grant, connect, admin):
    first = grant(email=admin.user.email.upper(), password=PASSWORD).json()
    second = grant("refresh_token", refresh_token=first["refresh_token"]).json()

    assert second["refresh_token"] != first["refresh_token"]
    assert connect(second["access_token"]).get("/tools").status_code == 200
    assert connect(second["refresh_token"]).get("/tools").status_code == 401
    assert grant("refresh_token", refresh_token=second["access_token"]).status_code == 400


def test_an_unknown_address_reads_like_a_wrong_password(grant, admin):
    wrong, unknown = grant(email=admin.user.email, password="x"), grant(email="nobody@example.com", password="x")

    assert (wrong.status_code, wrong.json()["error_code"]) == (400, "unauthenticated")
    assert unknown.json() == wrong.json()
    assert grant().status_code == 400


def test_too_many_failures_lock_the_login(grant, admin, stranger, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        grant(email=admin.user.email, password="x")

    locked = grant(email=admin.user.email, password=PASSWORD)

    assert (locked.status_code, locked.json()["error_code"]) == (429, "throttled")
    assert grant(email=stranger.user.email, password=PASSWORD).status_code == 200


def test_a_login_can_choose_only_among_its_own_organizations(grant, admin, stranger):
    seat(admin.organization, stranger.user, "member")
    ours, theirs = str(admin.organization_id), str(stranger.organization_id)

    assert grant(email=stranger.user.email, password=PASSWORD).json()["organization_id"] == theirs
    assert grant(email=stranger.user.email, password=PASSWORD, organization_id=ours).json()["organization_id"] == ours
    assert grant(email=admin.user.email, password=PASSWORD, organization_id=theirs).json()["error_code"] == "forbidden"


def test_a_removed_member_loses_both_token_and_login(grant, connect, admin):
    member = factories.member(admin)
    theirs = connect(access_token(member))
    remove_member(admin, member.id)

    assert refusal(theirs.get("/runs")) == (401, "unauthenticated")
    assert grant(email=member.user.email, password=PASSWORD).status_code == 400


@pytest.mark.parametrize("path", ["/runs", "/definitions"])
def test_a_browser_session_is_not_a_credential(connect, client, admin, path):
    client.force_login(admin.user, "django.contrib.auth.backends.ModelBackend")

    response = connect().get(path, headers={"Cookie": f"sessionid={client.cookies['sessionid'].value}"})

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_an_api_token_is_shown_once_and_works_until_revoked(api, connect):
    issued = api.post("/tokens", json={"name": "CI"}).json()
    program = connect(issued["token"])

    assert ids(program.get("/tokens")) == [issued["id"]]
    assert issued["token"] not in api.get("/tokens").text
    assert api.delete(f"/tokens/{issued['id']}").status_code == 204
    assert program.get("/tokens").status_code == 401
    assert ids(api.get("/tokens")) == []


def test_an_api_token_cannot_mint_more_than_it_has(connect, admin):
    soon = timezone.now() + timedelta(days=1)
    program = connect(tokens.create_api_token(admin, "CI", expires_at=soon)[1])

    def mint(**fields):
        return program.post("/tokens", json={"name": "Next", **fields}).status_code

    assert mint(expires_at=soon.isoformat(), can_decide=True) == 403
    assert mint(expires_at=(soon + timedelta(seconds=1)).isoformat()) == 403
    assert mint() == 403
    assert Token.objects.count() == 1
    assert mint(expires_at=soon.isoformat()) == 201


def test_revoking_an_api_token_ends_those_that_it_made_and_no_other(api, connect, admin):
    def mint(maker):
        issued = maker.post("/tokens", json={"name": "Next"}).json()
        return issued["id"], connect(issued["token"])

    _, first = mint(api)
    (stolen_id, stolen), (_, sibling) = mint(first), mint(first)
    _, child = mint(stolen)
    _, grandchild = mint(child)
    as_authenticated = Token.objects.get(pk=stolen_id)

    api.delete(f"/tokens/{stolen_id}")

    callers = first, sibling, stolen, child, grandchild
    assert [caller.get("/tokens").status_code for caller in callers] == [200, 200, 401, 401, 401]
    with refused(Reason.UNAUTHENTICATED):
        tokens.create_api_token(admin, "Asked for a moment before", made_by=as_authenticated)


@pytest.mark.parametrize("verb", ["approve", "reject"])
@pytest.mark.parametrize("can_decide", [True, False])
def test_an_api_token_decides_only_if_it_was_given_that_right(api, connect, run, verb, can_decide):
    approval = approval_on(run)
    program = connect(api.post("/tokens", json={"name": "Bot", "can_decide": can_decide}).json()["token"])

    assert program.post(f"/approvals/{approval.id}/{verb}").status_code == (200 if can_decide else 403)
    approval.refresh_from_db()
    assert (approval.status != "pending") == can_decide


@pytest.mark.parametrize(
    ("error", "expected"), [(OperationalError, (503, "database_unavailable")), (KeyError, (500, "internal_error"))]
)
def test_a_failure_is_answered_in_json(connect, live_url, monkeypatch, error, expected):
    monkeypatch.setattr(health, "connection", Mock(cursor=Mock(side_effect=error)))

    assert refusal(connect().get(f"{live_url}/health")) == expected
