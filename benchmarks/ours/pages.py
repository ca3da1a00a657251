"""The server's time for each console page, from the first middleware to the last byte."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from functools import partial

from django import test
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentic.accounts.tokens import create_api_token
from agentic.insights.alerts import save_alert
from agentic.insights.settling import settled_until
from agentic.insights.summaries import summarize
from agentic.observability.price_list import set_price
from agentic.triggers.authoring import create_trigger, enable_trigger
from agentic.triggers.webhooks import create_webhook
from benchmarks.ours.client import WAIT_FOR_REPLY, Client
from benchmarks.ours.crawl import page_addresses
from benchmarks.ours.history import load
from benchmarks.ours.web import milliseconds
from benchmarks.rig import Measure, Sample
from benchmarks.sizes import Sizes
from benchmarks.timing import require_equal
from capabilities.crm.models import Company
from capabilities.mail.models import OutboxMessage

DEFINITIONS = 20
REQUESTS = 5
# Summaries are made every five minutes. This is the dashboard's worst moment, just before the next.
SUMMARY_AGE = timedelta(minutes=5)
# What a page's first address would not show: the longest period, far pages, and filters that must read every row.
VARIANTS = [
    ("dashboard", "days=90"),
    ("runs", "status=failed"),
    ("runs", "source=trigger"),
    ("runs", "trials=1"),
    ("audit", "q=nowhere"),
    ("audit", "p=1900"),
    ("events", "p=1900"),
    ("inbox_history", "p=400"),
    ("trigger", "p=1900"),
]


@contextmanager
def browse(sizes: Sizes, runs: int, days: int) -> Iterator[Measure]:
    settings.EMAIL_BACKEND = settings.OUTBOX_BACKEND  # Otherwise the outbox has no pages.
    client, browser = Client(), test.Client(SERVER_NAME="localhost")
    furnish(client, runs, days)
    browser.force_login(client.admin.user, "django.contrib.auth.backends.ModelBackend")
    addresses = page_addresses(browser)
    addresses |= {f"{name}?{query}": f"{addresses[name]}?{query}" for name, query in VARIANTS}

    def measure() -> Sample:
        sample = {}
        for name, address in sorted(addresses.items()):
            with CaptureQueriesContext(connection) as queries:
                require_equal(f"An error at {address}", browser.get(address).status_code >= 400, False)
            sample[f"{name}, queries"] = len(queries)
            sample[f"{name}, ms"] = milliseconds(partial(browser.get, address), REQUESTS)
        return dict(sorted(sample.items(), key=lambda item: item[0].endswith("queries")))

    yield measure


def furnish(client: Client, runs: int, days: int) -> None:
    """A history, and one of everything else, so that each page has something to show."""
    admin, owner = client.admin, {"organization_id": client.admin.organization_id}
    agents = [client.publish("agent", instructions="Help.", tool_ids=["crm.search"]) for _ in range(DEFINITIONS)]
    client.publish("workflow", root=WAIT_FOR_REPLY)
    seeds = [client.start(agent) for agent in agents]
    with client.request():
        trigger = create_trigger(
            admin, name="Orders", kind="event", event_type="order.paid", target_definition_id=agents[0].id
        )
        enable_trigger(admin, trigger.id)
        create_webhook(admin, "Shop", "signed", "webhook.shop")
        create_api_token(admin, "Benchmark")
        set_price(admin, "openai:local", Decimal(1), Decimal(2))
        Company.objects.create(name="Acme", **owner)
        OutboxMessage.objects.create(to="ada@example.com", subject="Hello", body="Hello", **owner)
        load(seeds, trigger.id, runs, days)
        save_alert(admin, name="Failures", metric="failure_rate", threshold=1, window_minutes=1440)
        summarize(settled_until() - SUMMARY_AGE)
