import pytest

from agencycore.scripted import Call, Reply
from agencycore.scripted.vendors.firecrawl import error
from agencycore.scripted.vendors.wire import Reply as Answer
from agentic.observability.usage import usage_of
from capabilities.vendors.access import connected_sources
from capabilities.vendors.calling import SourceError
from capabilities.vendors.firecrawl import scrape
from capabilities.vendors.tools.web import PART_CHARACTERS
from tests.research.reading import coverage, data
from tests.support import factories, scripts
from tests.support.driving import drive


def test_an_agent_searches_and_reads_and_the_model_sees_no_key(admin, vendors, model):
    vendors.connect(admin)
    prompts = []
    turns = [
        scripts.calls(Call("web_search", {"query": "Fablebank", "within_days": 30, "limit": 2})),
        scripts.calls(
            Call("web_read_page", {"url": "https://news.example/fablebank-launches-an-account-for-charities"})
        ),
        Reply("Done."),
    ]
    model.script = lambda prompt: prompts.append(prompt) or turns[len(prompts) - 1]
    assert drive(factories.start(admin, factories.agent(admin, "web.search", "web.read_page"))).status == "succeeded"
    found, page = scripts.results(prompts[-1])
    assert "Fablebank launches an account" in str(found)
    assert "This article is fictional." in str(page)
    assert "secret-key" not in str(prompts)


def test_search_falls_back_to_the_other_vendor_and_names_what_is_wrong(admin, vendors, call):
    assert "needs a working Exa or Parallel key" in call("web.search", query="Quillpay").error["message"]
    vendors.connect(admin)
    vendors.fail("exa", 402)
    run = call("web.search", query="Quillpay")
    assert (data(run)["source"], len(data(run)["results"]), usage_of(run).cost_cents) == ("Parallel", 3, 0.5)
    vendors.fail("parallel", 500)
    assert "Exa: The account has run out of credit. Parallel: " in call("web.search", query="Quillpay").error["message"]


@pytest.mark.parametrize(("status", "code"), [(500, "SCRAPE_SITE_ERROR"), (403, "UNSUPPORTED_SITE")])
def test_a_site_that_firecrawl_cannot_load_is_no_fault_of_firecrawls(admin, vendors, output, status, code):
    vendors.connect(admin, "firecrawl")
    vendors.interfere = lambda request: Answer(error("The site failed.", code), status)
    found = output("company.enrich", companies=[f"dead-{number}.example" for number in range(9)])
    assert (coverage(found)["firecrawl"] != "failed", len(vendors.asked("firecrawl"))) == (True, 9)


def test_firecrawl_asks_for_a_pause_in_words(admin, vendors):
    vendors.fail("firecrawl", 429, retry_after=42)
    vendors.connect(admin, "firecrawl")
    with pytest.raises(SourceError) as raised:
        scrape(connected_sources()["firecrawl"], "https://quillpay.example")
    assert raised.value.retry_after == 42


def test_a_long_page_comes_in_parts_and_without_firecrawl_if_that_fails(admin, vendors, site, call):
    vendors.connect(admin, "firecrawl")
    vendors.fail("firecrawl", 500)
    site.pages["/long"] = 200, "text/html; charset=utf-8", f"<title>Long</title><p>{'😀' * PART_CHARACTERS}end".encode()
    first, second = (data(call("web.read_page", url=f"{site.url}/long", part=part)) for part in (1, 2))
    assert (first["title"], len(first["text"]), first["parts"], second["text"]) == ("Long", PART_CHARACTERS, 2, "end")


def test_a_document_is_read_and_anything_else_is_refused_in_words(admin, site, call, settings):
    site.pages["/notes.txt"] = 200, "text/plain", b"Plain words."
    site.pages["/logo.png"] = 200, "image/png", b"\x89PNG\r\n\x1a\n"
    assert data(call("web.read_page", url=f"{site.url}/notes.txt"))["text"] == "Plain words."
    assert "unexpectedly" not in call("web.read_page", url=f"{site.url}/logo.png").error["message"]
    settings.PRIVATE_NETWORKS = []
    assert "private network" in call("web.read_page", url=f"{site.url}/notes.txt").error["message"]
