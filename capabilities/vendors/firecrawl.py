"""Firecrawl, through its SDK. It loads a page in a browser of its own."""

import re
from decimal import Decimal

from agentic.fetching import Fetched
from capabilities.vendors.access import Source
from capabilities.vendors.calling import REQUEST_SECONDS, Paid, SourceError

# It sells credits by plan, and this is the price of one on its Standard plan.
_CREDIT_CENTS = Decimal("0.083")
# These are about the one site, though most come with the status 500. Asking again would not help.
_SITE_FAULTS = (
    "SCRAPE_DNS_RESOLUTION_ERROR",
    "SCRAPE_SSL_ERROR",
    "SCRAPE_SITE_ERROR",
    "SCRAPE_ALL_ENGINES_FAILED",
    "SCRAPE_UNSUPPORTED_FILE_ERROR",
    "SCRAPE_PDF_ANTIBOT_ERROR",
    "SCRAPE_PDF_INSUFFICIENT_TIME_ERROR",
    "UNSUPPORTED_SITE",
)


def scrape(source: Source, url: str) -> Paid[Fetched | None]:
    """None if the site gave no page. Firecrawl charges for a site's error page too."""
    import requests
    from firecrawl.v2 import FirecrawlClient
    from firecrawl.v2.utils.error_handler import FirecrawlError

    sdk = FirecrawlClient(source.key, source.url, timeout=REQUEST_SECONDS, max_retries=1, origin="agencycore")
    try:
        page = sdk.scrape(url, formats=["rawHtml"], timeout=(REQUEST_SECONDS - 5) * 1000, auto_resume=False)
    except FirecrawlError as error:
        if error.code in _SITE_FAULTS:
            return Paid(None)
        # Its limit is for a minute, and only the message says how much of that is left.
        wait = re.search(r"retry after (\d+)s", str(error))
        raise SourceError.of(error.status_code, {"Retry-After": wait[1]} if wait else error.response.headers) from None
    except requests.RequestException:
        raise SourceError.silence() from None
    about = page.metadata_typed
    is_page = page.raw_html and (about.status_code or 200) < 400
    fetched = (
        Fetched(about.url or url, "text/html", "utf-8", page.raw_html.encode(errors="replace")) if is_page else None
    )
    return Paid(fetched, _CREDIT_CENTS * max(about.credits_used or 1, 1))
