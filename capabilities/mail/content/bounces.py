"""Reports that an email did not arrive: in the form of RFC 3464, or in a server's own words."""

import re
from dataclasses import dataclass
from email.message import Message as Part

from capabilities.mail.content.parsing import Mail, plain_address

_FAILURE = re.compile(r"undeliver|unzustellbar|fail|returned|deliver", re.IGNORECASE)
_DELAY = re.compile(r"delay|warning|still being retried", re.IGNORECASE)
_STATUS = re.compile(r"(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)")
# A full mailbox, a large message or a spam filter says nothing against the address.
_NOT_THE_ADDRESS = re.compile(r"4\.|5\.(2\.[23]|3\.|6\.|7\.|1\.[78]|4\.[5-7])")


@dataclass(frozen=True)
class Failure:
    address: str
    status: str

    @property
    def is_hard(self) -> bool:
        return not _NOT_THE_ADDRESS.match(self.status)


def is_report(mail: Mail) -> bool:
    """By its headers alone."""
    author = mail.header("From").lower()
    return bool(
        "delivery-status" in mail.header("Content-Type").lower()
        or mail.header("X-Failed-Recipients")
        or "mailer-daemon" in author
        or ("postmaster@" in author and _FAILURE.search(mail.subject))
    )


def failures(mail: Mail) -> list[Failure]:
    """None if it only reports a delay. A report in free words names every address that it mentions, if any."""
    blocks = [
        block
        for part in mail.parts
        if part.get_content_type() == "message/delivery-status"
        for block in part.get_payload()
        if isinstance(block, Part) and block["Action"]
    ]
    if blocks:
        return [
            Failure(plain_address(str(block[field]).rpartition(";")[2]), _status(str(block["Status"])))
            for block in blocks
            if str(block["Action"]).strip().lower().startswith("failed")
            for field in ("Original-Recipient", "Final-Recipient")
            if block[field]
        ]
    if _DELAY.search(mail.subject.partition(":")[0]):
        return []
    # Only the explanation counts. The returned copy below it names those who did get the email too.
    explanation = re.split(r"(?im)^(?:return-path|received|message-id|to):", mail.text, maxsplit=1)[0][:5000]
    named = re.findall(r"[\w.+'-]{1,64}@[\w.-]+\w", mail.header("X-Failed-Recipients") or explanation)
    return [Failure(plain_address(address), _status(explanation)) for address in named or [""]]


def _status(text: str) -> str:
    return match[0] if (match := _STATUS.search(text)) else ""
