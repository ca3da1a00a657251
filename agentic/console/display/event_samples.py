"""What an admin needs in order to map an event: the types on offer, and the paths in one that came."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from agentic.contracts.paths import is_path
from agentic.contracts.redaction import redact
from agentic.events.models import PlatformEvent, Webhook
from agentic.events.types import PLATFORM_TYPES

MOST_PATHS = 100


def known_types() -> list[str]:
    """A type that an API caller makes up is declared nowhere, so it is not among these."""
    return sorted({*PLATFORM_TYPES, *Webhook.objects.values_list("event_type", flat=True)})


@dataclass(frozen=True)
class Sample:
    event: PlatformEvent
    data: Any
    paths: list[tuple[str, str]]


def sample_of(event: PlatformEvent | None) -> Sample | None:
    if event is None:
        return None
    data = redact(event.data)
    return Sample(event, data, list(islice(_leaves(data, "data"), MOST_PATHS)))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if "." not in str(key):  # No path reaches such a key.
                yield from _leaves(item, f"{path}.{key}")
    elif is_path(path):
        yield path, json.dumps(value, ensure_ascii=False)
