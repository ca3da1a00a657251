"""How a proposal is shown to the person who decides it. Whatever the layout, every argument that is set appears."""

from dataclasses import dataclass
from typing import Any

from agentic.approvals.models import Approval, RaisedBy
from agentic.console.display.values import as_text, pairs
from agentic.contracts.redaction import redact

# The tools whose `to`, `subject` and `body` read best as a message. A product adds its own.
EMAIL_ACTIONS: set[str] = set()

TITLE_LENGTH = 160


@dataclass(frozen=True)
class ShownProposal:
    email: dict[str, Any] | None
    arguments: list[tuple[str, str]]
    preview: str


def show(approval: Approval) -> ShownProposal:
    arguments = redact(approval.proposed_arguments)
    if approval.raised_by == RaisedBy.NODE:
        return _question(arguments["summary"], arguments["preview"])
    match arguments:
        case {"to": list(to), "subject": str(subject), "body": str(body), **rest} if approval.action in EMAIL_ACTIONS:
            email = {"sender": rest.pop("sender", ""), "to": to, "subject": subject, "body": body}
            options = {name: value for name, value in rest.items() if value is not None and value is not False}
            return ShownProposal(email, pairs(options), "")
        case dict():
            return ShownProposal(None, pairs(arguments), approval.preview)
    return ShownProposal(None, [] if arguments is None else pairs({"arguments": arguments}), approval.preview)


def _question(summary: str, preview: Any) -> ShownProposal:
    """An approval node calls nothing. Its summary is the card's title, and is repeated only if that cuts it."""
    whole_summary = [summary] if len(summary) > TITLE_LENGTH else []
    fields, text = (preview, "") if isinstance(preview, dict) else ({}, as_text(preview))
    return ShownProposal(None, pairs(fields), "\n\n".join(filter(None, [*whole_summary, text])))


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each argument that an edit changed, with its old and its new text. A secret shows only that it changed."""
    old, new = redact(before), redact(after)
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    return [(name, as_text(old.get(name)), as_text(new.get(name))) for name in changed]
