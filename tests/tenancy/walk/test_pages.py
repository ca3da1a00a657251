"""Every console page, as every caller. A new page joins by being registered, and counts as one for admins."""

import pytest

from agentic.console.site import site
from tests.areas import gathered
from tests.console.test_every_page import PAGES, address, crawl
from tests.console.visitor import Visitor
from tests.tenancy.rows import rows_of

FOR_VIEWERS = gathered("FOR_VIEWERS")
OPEN_TO = {
    "viewer": FOR_VIEWERS,
    "member": FOR_VIEWERS | gathered("FOR_MEMBERS"),
    "admin": {route.name for route in site.routes},
}
POSTS = [route for route in site.routes if "POST" in route.methods]
# The pages that need no seat.
ENTRANCES = (
    *("/admin/login/", "/admin/reset/", "/admin/reset/{user}/{guess}/", "/join/{guess}/"),
    *("/admin/switch/", "/admin/logout/"),
)
MARK = "hush-hush"


@pytest.fixture
def ids(admin, furnish):
    return furnish(admin, MARK)


def test_every_route_needs_a_login(admin, ids):
    nobody, before = Visitor(), rows_of(admin)
    for route in site.routes:
        for response in nobody.client.get(address(route, ids)), nobody.post(address(route, ids), **ids):
            assert response.url.startswith("/admin/login/?next="), route.name
    assert rows_of(admin) == before


@pytest.mark.parametrize("role", OPEN_TO)
def test_a_role_reaches_only_its_own_routes(admin, callers, ids, role):
    visitor, allowed, before = Visitor(callers[role]), OPEN_TO[role], rows_of(admin)
    opened = {route.name for route in PAGES if visitor.open(address(route, ids)).status == 200}
    assert opened == allowed & {route.name for route in PAGES}
    for route in POSTS:
        if route.name not in allowed:
            assert visitor.post(address(route, ids), **ids).status_code == 403, route.name
    assert rows_of(admin) == before

    if role == "admin":
        answers = {route.name: visitor.post(address(route, ids), **ids).status_code for route in POSTS}
        assert {name: status for name, status in answers.items() if status not in (200, 302, 400, 404)} == {}
    else:
        assert {link: page.status for link, page in crawl(visitor).items() if page.status != 200} == {}


def test_another_organization_neither_sees_nor_reaches_anything(admin, stranger, ids):
    visitor, before = Visitor(stranger), rows_of(admin)
    for route in PAGES:
        for query in ("", "?q=hush"):
            page = visitor.open(address(route, ids) + query)
            assert page.status == (404 if "<uuid:" in route.path else 200), route.name
            assert MARK not in page.html, route.name
            assert admin.user.email not in page.html, route.name
    for route in POSTS:
        response = visitor.post(address(route, ids), **ids)
        assert response.status_code == 404 or not ("<uuid:" in route.path or route.name == "token_revoke"), route.name
        assert MARK.encode() not in response.getvalue(), route.name
    assert rows_of(admin) == before
    assert MARK not in str(rows_of(stranger))


def test_the_entrances_show_and_change_nothing_without_their_proof(admin, callers):
    before = rows_of(admin)
    for name, member in callers.items():
        visitor = Visitor(member)
        for entrance in ENTRANCES:
            link = entrance.format(user="MQ", guess="a-guess") + f"?to={admin.organization_id}"
            for response in visitor.client.get(link), visitor.post(link):
                assert response.status_code in (200, 302, 404, 405), link
                assert name not in ("anonymous", "stranger") or admin.organization.name not in response.text, link
    assert Visitor(callers["stranger"]).post(f"/admin/switch/?to={admin.organization_id}").status_code == 404
    assert rows_of(admin) == before
