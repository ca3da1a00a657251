import pytest
from playwright.sync_api import expect

from agentic.accounts import members
from agentic.accounts.models import Token
from agentic.accounts.tenancy import all_tenants, tenant
from tests.console.visitor import Visitor
from tests.support import browser, factories


@pytest.fixture
def second_seat(admin, stranger):
    with tenant(stranger.organization_id):
        return members.seat(stranger.organization, admin.user, "viewer")


def switch(visitor, seat):
    return visitor.press("/inbox/", f"{seat.organization} {seat.get_role_display()}")


def token_owners(name):
    with all_tenants():
        return [token.member for token in Token.objects.filter(name=name)]


def test_a_switch_is_remembered_and_brings_that_seats_role(admin, visitor, second_seat):
    assert switch(visitor, second_seat).path == "/admin/runs/"
    assert visitor.open("/admin/rules/").status == 403
    assert Visitor(admin).open("/admin/rules/").status == 200
    assert switch(visitor, admin).path == "/admin/"


def test_the_home_page_logs_the_cli_into_the_organization_that_it_shows(admin, visitor, stranger):
    with tenant(stranger.organization_id):
        second_seat = members.seat(stranger.organization, admin.user, "admin")
    switch(visitor, second_seat)
    assert f"--supabase-anon-key {second_seat.organization_id} " in visitor.open("/admin/").text


def test_a_switch_takes_a_post_and_a_seat_and_stays_on_this_site(admin, visitor, stranger):
    ours = f"/admin/switch/?to={admin.organization_id}"
    assert visitor.client.get(ours).status_code == 405
    assert visitor.post(f"/admin/switch/?to={stranger.organization_id}").status_code == 404
    assert visitor.post(f"{ours}&next=//elsewhere.example/").url == "/"
    assert Visitor().post(ours).url == "/admin/login/"


def test_a_form_is_saved_only_where_it_was_opened(admin, visitor, second_seat):
    name, form = factories.unique("CI"), visitor.open("/admin/tokens/add/")
    switch(visitor, second_seat)
    stopped = visitor.press(form, "Make token", name=name)
    assert (stopped.status, token_owners(name)) == (409, [])
    assert visitor.client.get("/inbox/", headers={"X-Opened-In": str(admin.organization_id)}).status_code == 409
    visitor.press(stopped, "Switch back and send it")
    assert token_owners(name) == [admin]


def test_a_form_does_not_follow_a_removed_member_to_their_other_seat(visitor, stranger, second_seat):
    switch(visitor, second_seat)
    name, form = factories.unique("CI"), visitor.open("/admin/tokens/add/")
    with tenant(stranger.organization_id):
        members.remove_member(stranger, second_seat.id)
    assert "no longer belong" in visitor.press(form, "Make token", name=name).text
    assert token_owners(name) == []


def test_a_link_into_ones_other_organization_offers_the_switch(admin, visitor, second_seat, furnish):
    ids = furnish(admin, "hush-hush")
    editor = ("/admin/definitions/{workflow_id}/steps/", "/admin/definitions/{workflow_id}/yaml/")
    for link in ("/inbox/{approval_id}/", "/admin/runs/{run_id}/", "/admin/triggers/{trigger_id}/", *editor):
        switch(visitor, second_seat)
        offer = visitor.open(link.format(**ids))
        assert "hush-hush" not in offer.html
        page = visitor.press(offer, "Switch and open it")
        assert (page.status, page.path) == (200, offer.path)


def test_a_live_page_says_when_another_tab_has_switched(admin, second_seat, live_url):
    with browser.launch(live_url) as page:
        browser.log_in(page, admin.user.email, factories.PASSWORD)
        page.goto("/admin/rules/what-if/")
        other = page.context.new_page()
        other.goto("/admin/")
        other.get_by_text("Switch organization").click()
        other.get_by_role("button", name=str(second_seat.organization)).click()
        other.wait_for_url("**/admin/runs/")
        page.get_by_label("Action").select_option("email.send")
        expect(page.get_by_role("alert")).to_contain_text("switched organization")
