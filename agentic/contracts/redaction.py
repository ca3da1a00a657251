"""Keeps credentials out of what models, spans, logs and reviewers see."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from agentic.contracts.values import clean

REDACTED = "[redacted]"
# A shorter secret may be a plain word, and blanking that out of data would give a wrong result.
SHORTEST_IN_DATA = 12
SHORTEST_IN_FAULTS = 6

# A bare suffix "token" would also hide page tokens, which a model needs in order to go on.
_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|authorization|credentials?|^(set)?cookie|encryptionkeys"
    r"|(api|access|private|secret|signing|event)key|(^|api|access|auth|bearer|bot|refresh|session)token)$"
)
_ADDRESS = re.compile(r"[a-z+]+://(?:[^/:@]*:(?P<password>[^/]*)@)?[^/?]*(?P<rest>.*)")
_KEY_IN_ADDRESS = re.compile(r"(?=[^/?&=]*\d)[^/?&=]{16,}")

# Whose work this is, and the secrets that it has read so far. Its threads share the set.
_in_use = ContextVar[tuple[object, set[str]] | None]("secrets_in_use", default=None)


@lru_cache(maxsize=4096)
def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub("[^a-z]", "", name.lower())))


@cache
def deployment_secrets() -> tuple[str, ...]:
    """The keys in this process's environment. Short ones are placeholders, and would match plain words."""
    found = []
    for name, value in os.environ.items():
        if names_a_secret(name):
            found += [value, *map(str.strip, value.split(","))]
        elif (address := _ADDRESS.match(value)) and address["password"]:
            found += [address["password"], unquote(address["password"])]
    return _longest_first({secret for secret in found if len(secret) >= 16})


@contextmanager
def tracking_secrets(owner: object) -> Iterator[None]:
    """What `note_secrets` is given in here is redacted in here. One owner's secrets blank out nothing of another's."""
    outer = _in_use.get()
    noted = outer[1] if outer and outer[0] == owner else set()
    token = _in_use.set((owner, noted))
    try:
        yield
    except Exception as error:
        vars(error).setdefault("_secrets_in_use", set()).update(noted)  # It is logged further out.
        raise
    finally:
        _in_use.reset(token)


def note_secrets(*secrets: Any) -> None:
    """These are about to be sent to someone, who may repeat them."""
    if tracked := _in_use.get():
        tracked[1].update(part for secret in secrets if isinstance(secret, str) for part in _parts(secret))


def redact(value: Any, *, by_name: bool = True) -> Any:
    return _redacted(value, _secrets(SHORTEST_IN_DATA), by_name)


def redact_fault(text: object, error: BaseException | None = None) -> str:
    """Storable words about something that went wrong. `error` brings the secrets of the work that raised it."""
    return _redacted(clean(str(text)), _secrets(SHORTEST_IN_FAULTS, getattr(error, "_secrets_in_use", ())), False)


def _parts(secret: str) -> list[str]:
    """Of an address, what looks like a key. Else also its JSON spelling, and what follows a word such as `Basic`."""
    if address := _ADDRESS.match(secret):
        keys = [address["password"] or "", *_KEY_IN_ADDRESS.findall(address["rest"])]
        return [*keys, *map(unquote, keys)]
    last_word = [word for word in secret.split()[-1:] if len(word) >= SHORTEST_IN_DATA]
    return [secret, json.dumps(secret)[1:-1], *last_word]


def _secrets(shortest: int, more: Iterable[str] = ()) -> tuple[str, ...]:
    tracked = _in_use.get()
    if not (noted := [*(tracked[1] if tracked else ()), *more]):
        return deployment_secrets()
    return _longest_first({*deployment_secrets(), *(secret for secret in noted if len(secret) >= shortest)})


def _longest_first(secrets: set[str]) -> tuple[str, ...]:
    return tuple(sorted(secrets, key=len, reverse=True))


def _redacted(value: Any, secrets: tuple[str, ...], by_name: bool) -> Any:
    if isinstance(value, dict):
        return {
            (_redacted(key, secrets, False) if len(key) >= SHORTEST_IN_DATA else key): REDACTED
            if by_name and names_a_secret(key) and not isinstance(item, bool | None)
            else _redacted(item, secrets, by_name)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_redacted(item, secrets, by_name) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, REDACTED)
    return value
