import hashlib
import re
from typing import Any

from agentic.contracts.limits import KEY_LENGTH
from agentic.contracts.refusals import Reason, Refusal
from agentic.contracts.values import encode

_KEY = re.compile(rf"(?! )[ -~]{{1,{KEY_LENGTH}}}(?<! )")


def require_key(key: str, header: str = "Idempotency-Key") -> None:
    if not _KEY.fullmatch(key):
        raise Refusal(
            Reason.INVALID_KEY, f"{header} must be 1 to {KEY_LENGTH} printable ASCII characters, with no outer spaces."
        )


def fingerprint(value: Any) -> str:
    """The same for equal JSON values, whatever the order of their keys."""
    return hashlib.sha256(encode(value, sort_keys=True)).hexdigest()
