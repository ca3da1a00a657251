"""What the nodes that do something have in common: their values, their span and their claim."""

from datetime import datetime
from typing import Any

from django.conf import settings

from agentic.contracts.bindings import ValueTooLarge, resolve
from agentic.contracts.limits import RUN_RESULT_BYTES
from agentic.contracts.outcomes import Failed, Succeeded
from agentic.contracts.paths import MissingValue
from agentic.contracts.payloads import fit
from agentic.definitions.nodes import Node
from agentic.idempotency.models import State
from agentic.observability.models import Span
from agentic.observability.spans import SpanRecord
from agentic.runs.tree import node_span_id
from agentic.runtime.segment import Segment


class NodeFailure(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.failure = Failed(code, message)


class Steps:
    def __init__(self, segment: Segment, outputs: dict[str, Any]) -> None:
        self.segment = segment
        run = segment.run
        # A retry is the same piece of work, so its date is that of the first run.
        about = {"id": str(run.id), "url": f"{settings.PUBLIC_URL}{run.get_absolute_url()}"}
        self.facts = {"input": run.input, "steps": outputs, "run": {**about, "date": str(run.journal_began_at.date())}}

    def fill(self, template: Any) -> Any:
        try:
            return resolve(template, self.facts)
        except MissingValue as missing:
            raise NodeFailure("missing_value", str(missing)) from None
        except ValueTooLarge as error:
            raise NodeFailure("value_too_large", str(error)) from None

    def begin(self, node: Node, shown: Any, until: datetime | None = None) -> None:
        """Open a node that may outlast this segment."""
        claim = self.segment.claim(node.id, State.DEFERRED, not_before=until)
        self.segment.record(self.span(node, shown), claim=claim)

    def finish(self, node: Node, outcome: Succeeded | Failed) -> Succeeded | Failed:
        if isinstance(outcome, Succeeded):
            output, truncated = fit(outcome.output, RUN_RESULT_BYTES, authored=True)
            outcome = Succeeded(output, truncated or outcome.truncated, outcome.refs)
        self.segment.record(self.span(node).finish(outcome), claim=self.segment.claim(node.id, outcome))
        return outcome

    def span(self, node: Node, shown: Any = None) -> SpanRecord:
        run_id, attributes = self.segment.run.id, {"step": node.id, "type": node.type}
        return SpanRecord(Span.Kind.NODE, node.id, run_id, shown, node_span_id(run_id, node.id), attributes=attributes)
