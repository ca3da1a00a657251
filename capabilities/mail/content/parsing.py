"""An email as its sender's program wrote it, read without ever failing."""

import email
import email.parser
import email.policy
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.headerregistry import HeaderRegistry
from email.message import Message as Part
from email.utils import parsedate_to_datetime
from functools import cached_property

import webencodings

from agentic.contracts.identities import normal_email
from agentic.contracts.values import clean
from agentic.fetching import FetchError
from agentic.fetching.readable import read_html
from capabilities.mail.shapes import MESSAGE_ID

# Every header is read as plain text. The parsers for structured ones raise on much that real programs write.
_POLICY = email.policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
MOST_HEADER_CHARACTERS = 8000
# Anyone can put such mail in an inbox. It must not stop the reading, and its headers may still make it a reply.
_MALFORMED = (FetchError, LookupError, RecursionError, TypeError, ValueError)


def plain_address(text: str) -> str:
    """The address in a header such as From, or nothing."""
    found = re.findall(r"<([^<>]+@[^<>]+)>", text)[-1:] or [
        word for word in re.split(r'[\s,;"()]', text) if "@" in word
    ]
    return normal_email(found[0]) if found else ""


class Mail:
    def __init__(self, content: bytes) -> None:
        self.content = content
        try:
            self.root = email.message_from_bytes(content)
            self.parts = list(self.root.walk())
        except _MALFORMED:
            self.root = email.parser.BytesHeaderParser().parsebytes(content)
            self.parts = []

    def header(self, name: str) -> str:
        raw = next((value for key, value in self.root.raw_items() if key.lower() == name.lower()), "")
        text = raw[:MOST_HEADER_CHARACTERS]
        with suppress(*_MALFORMED):
            text = str(_POLICY.header_fetch_parse(name, text))
        return " ".join(clean(text).split())

    def ids_in(self, *headers: str) -> list[str]:
        return re.findall(MESSAGE_ID, " ".join(map(self.header, headers)))

    @cached_property
    def message_id(self) -> str:
        return next(iter(self.ids_in("Message-ID")), "")

    @cached_property
    def sender(self) -> str:
        return plain_address(self.header("From")) or plain_address(self.header("Reply-To"))

    @cached_property
    def subject(self) -> str:
        return self.header("Subject")[:500]

    @property
    def date(self) -> datetime | None:
        with suppress(ValueError, OverflowError):
            written = parsedate_to_datetime(self.header("Date"))
            return written if written.tzinfo else written.replace(tzinfo=UTC)
        return None

    @cached_property
    def text(self) -> str:
        """The plain version if it says anything, and otherwise the HTML's text."""
        plain = ""
        with suppress(*_MALFORMED):
            inline = _inline(self.root) if self.parts else []
            plain = "\n".join(_decoded(part) for part in inline if part.get_content_type() == "text/plain")
            if not plain.strip():
                html = (_decoded(part) for part in inline if part.get_content_type() == "text/html")
                plain = "\n".join(read_html(page, links_from="").text for page in html)
        return printable(plain)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]", "", clean(text)).replace("\xa0", " ")


def _inline(part: Part) -> list[Part]:
    """Not attachments, nor messages within this one."""
    if part.get_content_disposition() == "attachment":
        return []
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        return [leaf for child in part.get_payload() if isinstance(child, Part) for leaf in _inline(child)]
    return [part]


def _decoded(part: Part) -> str:
    content = part.get_payload(decode=True)
    if not isinstance(content, bytes):
        return ""
    # Mail programs mean by a charset's name what browsers do: Latin-1 is Windows-1252, and GB2312 is GBK.
    return webencodings.decode(content, webencodings.lookup(part.get_content_charset("utf-8")) or "utf-8")[0]
