"""The log's one way out. Libraries log whole requests and replies, and tracebacks quote anything."""

import logging
import re

from agentic.contracts.redaction import REDACTED, redact_fault

# Links that work for whoever holds them, and our own bearer tokens wherever a client has put them.
_HANDED_OUT = re.compile(
    r"(/join/|/unsubscribe/|/(?:reset|hooks)/[\w-]+/|[?&](?:code|state)=)[\w%:.~-]{16,}|\bac_[\w-]{43}(?![\w-])"
)


class RedactingHandler(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        line = redact_fault(super().format(record), record.exc_info[1] if record.exc_info else None)
        return _HANDED_OUT.sub(lambda found: (found[1] or "") + REDACTED, line)
