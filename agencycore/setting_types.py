"""Reads settings that have a form. A bad one stops the process with its name and what it needs."""

import json
import math
import os
from collections.abc import Callable
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

Value = TypeVar("Value")


def read(name: str, parse: Callable[[str], Value], default: str, needs: str) -> Value:
    try:
        return parse(os.environ.get(name) or default)
    except (ValueError, TypeError, AttributeError, KeyError, ImproperlyConfigured):
        # The value is left out, since it may hold a password.
        raise ImproperlyConfigured(f"{name} must be {needs}.") from None


def count(name: str, default: int) -> int:
    return read(name, lambda text: _checked(int(text), int(text) >= 1), str(default), "a whole number, at least 1")


def address(text: str) -> str:
    url = urlsplit(text)
    return _checked(text.rstrip("/"), url.scheme in ("http", "https") and url.hostname and url.port != 0)


def embedding_model(text: str) -> str:
    provider, _, name = text.partition(":")
    return _checked(text, provider in ("local", "openai") and name)


def packages(text: str) -> list[str]:
    names = filter(None, map(str.strip, text.split(",")))
    return [_checked(name, find_spec(name.partition(".")[0])) for name in names]


def prices(text: str) -> dict[str, list[float]]:
    table = json.loads(text)
    for rates in table.values():
        _checked(rates, len(rates) in (2, 3) and all(0 <= rate < math.inf for rate in rates))
    return table


def _checked(value: Value, is_valid: Any) -> Value:
    if not is_valid:
        raise ValueError
    return value


def networks(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(part.strip()) for part in text.split(",") if part.strip()]
