from datetime import UTC, datetime

import pytest

from agentic.accounts.members import change_role, remove_member
from agentic.runs.models import Run
from agentic.triggers.models import Trigger
from agentic.triggers.webhooks import create_webhook
from tests.console.conftest import enabled_trigger, send_event
from tests.console.visitor import Visitor, named_values, one_test
from tests.support import factories

ADD = "/admin/triggers/add/event/"
MAPPING = {"who": {"$from": "data.buyer.name"}}


@pytest.fixture
def target(admin):
    return factories.agent(admin, "crm.search", "email.send")


def test_a_new_trigger_is_enabled_and_its_firing_leads_to_the_run_and_the_event(admin, visitor, target):
    typed = {"name": "Orders", "event_type": "order.paid", **named_values("input_config", who="@data.buyer.name")}
    page = visitor.press(ADD, "Save", target_definition_id=target.id, **typed)
    trigger = Trigger.objects.get()
    assert (page.path, trigger.enabled) == (trigger.get_absolute_url(), False)
    assert trigger.scopes == ["crm.search", "email.send"]

    visitor.press(page, "Enable")
    event = send_event(admin, {"buyer": {"name": "Ada"}})
    run = Run.objects.get()
    assert run.input == {"who": "Ada"}
    assert {run.get_absolute_url(), f"/admin/events/{event.id}/"} <= set(visitor.open(page.path).links)
    assert page.path in visitor.open(f"/admin/events/{event.id}/").links
    assert page.path in visitor.open(run.get_absolute_url()).links
    assert f"Orders enabled order.paid {target.name} started" in visitor.open("/admin/triggers/").text

    assert "Orders disabled" in visitor.press(page.path, "Disable").text
    assert "There are no triggers" in visitor.press(page.path, "Delete").text
    assert "One that has been deleted" in visitor.open(run.get_absolute_url()).text


@pytest.mark.parametrize("kept", [["crm.search"], []])
def test_the_targets_tools_are_ticked_and_can_be_unticked(visitor, target, kept):
    page = visitor.open(f"{ADD}?target_definition_id={target.id}")
    assert page.value("scopes") == ["crm.search", "email.send"]
    visitor.press(page, "Save", name="Narrow", event_type="order.paid", scopes=kept)
    assert Trigger.objects.get().scopes == kept


def test_the_form_suggests_types_and_shows_the_latest_event_redacted(admin, visitor):
    create_webhook(admin, "Signups", "form", "webhook.signup")
    send_event(admin, {"old": 1})
    send_event(admin, {"lines": [{"sku": "A1"}], "password": "hunter2"})
    page = visitor.open(f"{ADD}?event_type=order.paid")
    assert {"webhook.signup", "crm.company.created"} <= set(page.suggestions)
    assert 'data.lines.0.sku "A1"' in page.text
    assert ("data.old" in page.text, "hunter2" in page.html) == (False, False)
    assert "data.website" in visitor.open(f"{ADD}?event_type=crm.company.created").text
    assert visitor.open(f"{ADD}?event_type=%00&target_definition_id=x").status == 200


@pytest.mark.parametrize(
    ("kind", "field", "typed", "advice"),
    [
        ("event", "event_type", "Order Paid", "lower-case words"),
        ("schedule", "cron", "daily", "Give five fields"),
        ("schedule", "cron", "", "Give five fields"),
        ("schedule", "timezone", "Mars", "Name a zone"),
    ],
)
def test_a_mistake_shows_beside_its_field(visitor, target, kind, field, typed, advice):
    values = {"name": "T", "event_type": "a.b", "cron": "0 9 * * *", "target_definition_id": target.id, field: typed}
    page = visitor.press(f"/admin/triggers/add/{kind}/", "Save", repeat="custom", **values)
    assert advice in page.beside(field)
    assert (page.value(field), Trigger.objects.count()) == (typed, 0)


def test_a_mistake_in_a_row_shows_beside_its_field_and_stays(visitor, target):
    rows = {**one_test("conditions", "plan", "eq", "1"), **named_values("input_config", who=(":string", "{{ x }}"))}
    page = visitor.press(ADD, "Save", name="T", event_type="a.b", target_definition_id=target.id, **rows)
    assert "A path starts with `data`" in page.beside("conditions")
    assert "who: A path starts with `data`" in page.beside("input_config")
    assert {name: page.value(name) for name in rows} == rows


def test_a_schedule_shows_five_firings_in_its_zone(admin, target, clock):
    clock.move_to(datetime(2031, 3, 27, 12, tzinfo=UTC))
    typed = {"name": "Daily", "at": "09:00", "timezone": "Europe/London", "target_definition_id": target.id}
    text = Visitor(admin).press("/admin/triggers/add/schedule/", "Save", **typed).text
    assert "Sat 29 Mar 2031, 09:00 GMT Sun 30 Mar 2031, 09:00 BST" in text
    assert text.count("2031, 09:00") == 5


def test_only_a_change_to_what_it_does_makes_the_editor_its_author(admin, visitor, target):
    author = factories.member(admin, "admin")
    trigger = enabled_trigger(author, target.id, scopes=["email.send", "crm.search"], input_config={"a": 1})
    edit = f"{trigger.get_absolute_url()}edit/"
    assert f"Acts for {author.user}" in visitor.press(edit, "Save", name="Renamed").text
    assert f"Acts for {admin.user} Tools crm.search Firings" in visitor.press(edit, "Save", scopes=["crm.search"]).text


def test_an_edit_is_kept_in_the_form_when_the_author_has_lost_a_right(admin, visitor, target):
    author = factories.member(admin, "admin")
    trigger = enabled_trigger(author, target.id)
    change_role(admin, author.id, "viewer")
    page = visitor.press(f"{trigger.get_absolute_url()}edit/", "Save", name="Renamed")
    assert ("its author may use" in page.beside("scopes"), page.value("name")) == (True, "Renamed")


def test_home_tells_of_an_author_who_left_until_an_admin_takes_over(admin, visitor, target):
    author = factories.member(admin, "admin")
    address = enabled_trigger(author, target.id).get_absolute_url()
    assert address not in visitor.open("/admin/").links
    remove_member(admin, author.id)
    assert address in visitor.open("/admin/").links
    page = visitor.open(f"{address}edit/")
    assert "Its author has left" in page.text
    assert f"Acts for {admin.user}" in visitor.press(page, "Take over").text
    assert address not in visitor.open("/admin/").links


def test_home_tells_only_admins_of_a_refused_firing(admin, visitor, target):
    trigger = enabled_trigger(admin, target.id, input_builder="event", input_config=MAPPING)
    send_event(admin, {})
    assert f"{trigger.name} input unbuildable" in visitor.open("/admin/").text
    assert trigger.name not in Visitor(factories.member(admin)).open("/admin/").text
    assert "no value at data.buyer.name" in visitor.open(trigger.get_absolute_url()).text
    visitor.press(trigger.get_absolute_url(), "Disable")
    assert trigger.name not in visitor.open("/admin/").text


@pytest.mark.parametrize(
    ("chosen", "cron", "words"),
    [
        ({"repeat": "hourly", "minute": "5"}, "5 * * * *", "Every hour at :05"),
        ({"repeat": "daily", "at": "00:00"}, "0 0 * * *", "Every day at 00:00"),
        ({"repeat": "weekdays", "at": "17:30"}, "30 17 * * 1-5", "Monday to Friday at 17:30"),
        ({"repeat": "weekly", "weekday": "0"}, "0 9 * * 0", "Every Sunday at 09:00"),
        ({"repeat": "monthly", "day": "L"}, "0 9 L * *", "On the last day of each month at 09:00"),
        ({"repeat": "custom", "cron": "*/15 * * * *"}, "*/15 * * * *", "Every 15th minute"),
        ({"repeat": "custom", "cron": "0 9 31 * *"}, "0 9 31 * *", "At 09:00 on the 31st"),
    ],
)
def test_a_schedule_is_chosen_said_in_words_and_reopened_as_it_was(visitor, target, chosen, cron, words):
    page = visitor.press("/admin/triggers/add/schedule/", "Save", name="T", target_definition_id=target.id, **chosen)
    assert words in page.text
    assert words in visitor.open("/admin/triggers/").text
    form = visitor.open(f"{page.path}edit/")
    assert {name: form.value(name) for name in chosen} == chosen
    visitor.press(form, "Save", name="Renamed")
    assert Trigger.objects.values_list("name", "cron").get() == ("Renamed", cron)


def test_a_schedule_asks_plainly_for_its_time_and_its_input(admin, visitor):
    target = factories.agent(admin, input_schema={"type": "object", "required": ["company"]})
    page = visitor.press("/admin/triggers/add/schedule/", "Save", name="T", target_definition_id=target.id, at="")
    assert "Give a time" in page.beside("at")
    assert "company: Give this a value." in visitor.press(page, "Save", at="08:00").beside("input_config")


def test_a_triggers_input_reads_as_named_values(admin, visitor, target):
    given = {"who": {"$from": "data.name", "default": "Ada"}, "to": [{"$from": "data.to"}], "urgent": True}
    trigger = enabled_trigger(admin, target.id, input_builder="event", input_config=given)
    text = visitor.open(trigger.get_absolute_url()).text
    for words in ("who: The value at data.name, or else Ada", "to: The value at data.to", "urgent: Yes"):
        assert words in text


def test_a_condition_that_cannot_be_decided_is_explained(admin, visitor, target):
    trigger = enabled_trigger(admin, target.id, conditions={"op": "in", "path": "data.plan", "value": ["pro"]})
    decided = send_event(admin, {"plan": "free"})
    assert "cannot" not in visitor.open(trigger.get_absolute_url()).text

    absent, mistyped = send_event(admin, {"tier": "pro"}), send_event(admin, {"plan": 7})
    assert not Run.objects.exists()
    assert "for 2 recent events" in visitor.open(trigger.get_absolute_url()).text
    assert "There is no value at data.plan." in visitor.open(f"/admin/events/{absent.id}/").text
    assert "data.plan is not of the type" in visitor.open(f"/admin/events/{mistyped.id}/").text
    assert "cannot check" not in visitor.open(f"/admin/events/{decided.id}/").text
