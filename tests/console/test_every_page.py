"""What must hold on every route. A new page joins these tests by being registered."""

import re
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agentic.console import urls  # noqa: F401 (importing it registers the pages)
from agentic.console.site import site
from tests.console.visitor import Visitor
from tests.support import factories
from tests.tenancy.rows import rows_of

PAGES = [route for route in site.routes if "GET" in route.methods]
COMMANDS = [route for route in site.routes if route not in PAGES]
MARKUP = "<img src=x onerror=alert(1)>\"'{{7*7}}"


def address(route, ids):
    return reverse(f"admin:{route.name}", kwargs={name: ids[name] for name in re.findall(r":(\w+)>", route.path)})


def crawl(visitor):
    """Every page that links lead to, by address. A list's filters are followed one at a time."""
    pages, queue = {}, ["/admin/"]
    for link in queue:
        if link.startswith("/") and link not in pages and "#" not in link and "&" not in link:
            pages[link] = visitor.open(link)
            queue += pages[link].links
    return pages


def test_following_every_link_changes_nothing_and_text_stays_text(admin, visitor, furnish):
    ids = furnish(admin, MARKUP)
    before = rows_of(admin)
    pages = crawl(visitor)
    assert {address(route, ids) for route in PAGES} - pages.keys() == {"/"}
    for link, page in pages.items():
        assert (page.status, "<img src=x" in page.html) == (200, False), link
    assert MARKUP in pages["/inbox/"].text

    for link in ("/admin/logout/", *(address(route, ids) for route in COMMANDS)):
        assert visitor.client.get(link, ids).status_code == 405, link
    for route in PAGES:
        assert visitor.open(f"{address(route, ids)}?decision=approve&publish=&name=x").status in (200, 400)
    assert rows_of(admin) == before
    assert visitor.open("/admin/").path == "/admin/"


def test_a_post_needs_its_csrf_token(admin, visitor, furnish):
    ids = furnish(admin, "ours")
    for link in ("/admin/login/", "/admin/logout/", *(address(route, ids) for route in site.routes)):
        response = visitor.client.post(link, {"decision": "approve"})
        assert (response.status_code, "out of date" in response.text) == (403, True), link


def test_queries_do_not_grow_with_rows_and_load_no_snapshot(admin, visitor, furnish):
    def count_queries():
        counts = {}
        for route in PAGES:
            with CaptureQueriesContext(connection) as queries:
                visitor.client.get(address(route, ids))
            assert not any("snapshot" in query["sql"] for query in queries), route.name
            counts[route.name] = len(queries)
        return counts

    ids = furnish(admin, "first")
    few = count_queries()
    furnish(admin, "second")
    assert count_queries() == few
    assert (few["inbox"], few["runs"]) == (5, 7)


@pytest.mark.parametrize("query", ["p=0", "p=x", f"p={10**30}", "p=999", "q=%00", "status=%00", "o=9.x", "all=", "e=1"])
def test_a_strange_query_string_breaks_no_list(visitor, query):
    assert [visitor.open(f"{link}?{query}").status for link in ("/admin/runs/", "/inbox/")] == [200, 200]


def test_a_list_filters_only_by_what_it_offers(visitor):
    assert visitor.open("/admin/tokens/?digest__startswith=a").status == 400


def test_every_page_says_when_the_model_is_scripted(visitor, settings):
    def banners():
        links = ("/admin/login/", "/admin/", "/admin/rules/", "/inbox/", "/nowhere/")
        return {"The model is scripted" in visitor.open(link).text for link in links}

    assert banners() == {False}
    settings.MODEL = settings.SCRIPTED_MODEL
    assert banners() == {True}


def test_error_pages_explain_themselves(admin, visitor, monkeypatch):
    assert "You need the admin role" in Visitor(factories.member(admin)).open("/admin/rules/").text
    assert "no such page" in visitor.open("/admin/auth/group/").text
    monkeypatch.setattr("agentic.console.pages.spending.spent_today", lambda: 1 / 0)
    visitor.client.raise_request_exception = False
    page = visitor.open("/admin/")
    assert (page.status, "Something went wrong" in page.text) == (500, True)


@pytest.mark.parametrize("reader", ["middleware.seats_of", "pages.spending.spent_today"])
def test_a_page_says_when_the_database_does_not_answer(visitor, monkeypatch, reader):
    monkeypatch.setattr(f"agentic.console.{reader}", Mock(side_effect=OperationalError))
    visitor.client.raise_request_exception = False
    page = visitor.open("/admin/")
    assert (page.status, "The database did not answer" in page.text) == (503, True)
