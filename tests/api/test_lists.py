from contextvars import Context
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentic.accounts import tokens
from agentic.definitions import authoring
from agentic.observability.models import Span
from agentic.observability.price_list import set_price
from agentic.policy.models import Rule
from agentic.triggers.authoring import enable_trigger
from agentic.triggers.router import publish_for_caller
from agentic.triggers.webhooks import create_webhook
from tests.api.calling import PREFIX, access_token, approval_on, child_of, ids, job_on, refusal, rollup_of, trigger_on
from tests.support import factories

# Each list, and its queries. One of them finds the token.
QUERIES = {
    "/definitions": 2,
    "/runs": 2,
    "/runs?root_only=false&include_result=true": 2,
    "/runs/{run}/spans": 3,
    "/runs/{run}/spans?scope=tree&since=2020-01-01T00:00:00Z": 3,
    "/approvals": 2,
    "/policies": 2,
    "/model-prices": 2,
    "/tokens": 2,
    "/triggers": 2,
    "/triggers/{trigger}/firings": 3,
    "/events": 2,
    "/webhooks": 2,
    "/provider-jobs": 2,
    "/usage": 2,
}


@pytest.fixture
def filled(admin, agent, run):
    """At least five rows in every list. Spans and rules all share one time, so only their ids order them."""
    times = {"started_at": run.created_at, "updated_at": run.created_at}
    trigger = enable_trigger(admin, trigger_on(admin, agent).id)
    for number in range(5):
        authoring.create(admin, "skill", "Skill", {})
        approval_on(child_of(factories.start(admin, agent), "step"))
        Span.objects.create(organization=admin.organization, root_run_id=run.id, run_id=run.id, **times)
        factories.rule(admin, "*", "allow")
        set_price(admin, f"openai:own-{number}", Decimal(1), Decimal(1))
        tokens.create_api_token(admin, "CI")
        trigger_on(admin, agent)
        publish_for_caller(admin, "order.paid", {}, str(number))
        create_webhook(admin, f"Form {number}", "form", "webhook.lead")
        job_on(run)
        for definition in agent, factories.agent(admin):
            rollup_of(definition, f"2021-01-0{1 + number % 2}", f"openai:own-{number}")
    Rule.objects.update(created_at=run.created_at)
    return {path.format(run=run.id, trigger=trigger.id): queries for path, queries in QUERIES.items()}


def test_small_pages_add_up_to_the_whole_list(api, filled):
    for path in filled:
        whole, paged, cursor = api.get(path).json(), [], ""
        while cursor is not None:
            page = api.get(f"{path}{'&' if '?' in path else '?'}limit=2&cursor={cursor}").json()
            assert 1 <= len(page["items"]) <= 2, path
            paged, cursor = paged + page["items"], page["next_cursor"]
        assert len(paged) >= 5, path
        assert whole == {"items": paged, "next_cursor": None}, path


def test_a_list_takes_a_fixed_number_of_queries(client, admin, filled):
    headers = {"Authorization": f"Bearer {access_token(admin)}"}
    for path, expected in (filled | {"/tools": 3, "/limits": 2}).items():
        with CaptureQueriesContext(connection) as queries:
            # An empty context has no tenant scope.
            response = Context().run(client.get, PREFIX + path, headers=headers)
        assert (response.status_code, len(queries)) == (200, expected), path
        assert not any("snapshot" in query["sql"] for query in queries), path


def test_a_new_row_does_not_shift_the_next_page(api, admin, agent):
    oldest, middle, newest = (str(factories.start(admin, agent).id) for _ in range(3))
    first = api.get("/runs?limit=1")
    factories.start(admin, agent)

    assert ids(first) == [newest]
    assert ids(api.get("/runs", params={"cursor": first.json()["next_cursor"]})) == [middle, oldest]


def test_a_cursor_works_only_where_it_came_from(api, connect, stranger, filled):
    cursor = api.get("/runs?limit=1").json()["next_cursor"]

    assert api.get(f"/runs?include_result=true&cursor={cursor}").status_code == 200
    for elsewhere in (
        api.get(f"/runs?status=queued&cursor={cursor}"),
        api.get(f"/definitions?cursor={cursor}"),
        api.get(f"/runs?cursor=X{cursor[1:]}"),
        connect(access_token(stranger)).get(f"/runs?cursor={cursor}"),
    ):
        assert refusal(elsewhere) == (400, "invalid_cursor")


def test_run_filters(api, admin, run):
    other = factories.start(admin, factories.agent(admin))
    child = child_of(run, "step", status="waiting", created_at=other.created_at)

    for query, expected in {
        "": [other, run],
        "root_only=false": [child, other, run],
        f"parent_run_id={run.id}": [child],
        f"definition_id={other.definition_id}": [other],
        "root_only=false&status=waiting": [child],
        "root_only=false&source=api": [other, run],
        "capability_id=company.search&capability_id=people.search": [],
        f"saved_search_id={run.id}": [],
    }.items():
        assert ids(api.get(f"/runs?{query}")) == [str(row.id) for row in expected], query
