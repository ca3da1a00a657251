"""The definitions that a rule covers or exempts."""

from collections.abc import Iterator
from typing import Any

from agentic.contracts.refusals import Issue
from agentic.definitions.models import Definition


def unknown_definitions(fields: dict[str, Any]) -> Iterator[Issue]:
    named = {
        "definition_id": [fields.get("definition_id")],
        "except_definition_ids": fields.get("except_definition_ids"),
    }
    for name, ids in named.items():
        wanted = set(filter(None, ids or ()))
        if wanted and Definition.objects.filter(pk__in=wanted).count() != len(wanted):
            yield Issue("unknown_definition", name, "There is no such definition.")
