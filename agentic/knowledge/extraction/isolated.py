"""A document is read under confinement, within limits of time and memory."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from agentic.contracts.confinement import confined
from agentic.contracts.values import clean
from agentic.fetching import Fetched
from agentic.knowledge.extraction.formats import ADVICE, TOO_HEAVY, extract, kind_of
from agentic.knowledge.extraction.sections import Extract, Section, Unreadable


def extract_fetched(page: Fetched, *, whole: bool = False) -> Extract:
    if not (kind := kind_of(unquote(urlsplit(page.url).path), page.content_type)):
        raise Unreadable(f"The server sent {page.content_type[:100] or 'a file'}, which cannot be read. {ADVICE}")
    return extract_isolated(kind, page.content, page.charset, whole=whole)


def extract_isolated(kind: str, content: bytes, charset: str | None = None, *, whole: bool = False) -> Extract:
    """Its sections are cut into passages, unless they are wanted `whole`."""
    try:
        [found] = confined(_extracted, kind, content, charset, whole)
    except MemoryError:
        raise Unreadable(TOO_HEAVY) from None
    except Unreadable as fault:
        raise Unreadable(clean(str(fault))) from None
    return Extract(**{**found, "sections": [Section(**section) for section in found["sections"]]})


def _extracted(kind: str, content: bytes, charset: str | None, whole: bool) -> Iterator[dict[str, Any]]:
    yield clean(extract(kind, content, charset, whole=whole))
