from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.api.calling import ids, refusal
from tests.support import factories


def test_a_cursor_that_is_changed_in_any_way_is_refused(admin, api):
    for _ in range(2):
        factories.rule(admin, "*", "allow")
    cursor = api.get("/policies?limit=1").json()["next_cursor"]
    assert ids(api.get("/policies", params={"cursor": cursor}))
    places = st.integers(0, len(cursor))

    @settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
    @given(places, places, st.text(":.=-_A0 %é", max_size=3) | st.text(max_size=3))
    def splice(start, end, text):
        if (changed := cursor[:start] + text + cursor[end:]) not in (cursor, ""):
            expected = (422, "invalid_input") if "\x00" in text else (400, "invalid_cursor")
            assert refusal(api.get("/policies", params={"cursor": changed})) == expected

    splice()
