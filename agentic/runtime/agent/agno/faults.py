"""Sorts a request that went wrong by the status that the vendor sent, never by an exception's class."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from django.utils import timezone

from agentic.contracts.outcomes import Failed
from agentic.contracts.redaction import redact_fault
from agentic.runtime.agent.agno.observed import Observation
from agentic.runtime.agent.port import ModelFault

_FINISH_FAULTS = {
    **dict.fromkeys(
        ("length", "max_tokens", "model_context_window_exceeded"),
        Failed("model_output_truncated", "The model reached its length limit before it finished its answer."),
    ),
    **dict.fromkeys(("content_filter", "refusal"), Failed("model_refused", "The model refused to answer.")),
}
# No wait mends these, though they come as a 429 or in mid-stream: no credit, a spending limit, a refused prompt.
_LASTING = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
    r"|context_length_exceeded|invalid_prompt|bio_policy|policy_violation|data_residency_mismatch"
)


def fault_of(seen: Observation) -> ModelFault | None:
    if seen.error:
        return _from_error(seen.error)
    if seen.is_plain_json and not seen.chunks:
        return ModelFault(
            Failed("model_error", "The model's server did not stream its answer. Turn streaming on there.")
        )
    if seen.finish == "error" or not (seen.finish or (seen.said_done and seen.chunks)):
        return ModelFault(Failed("model_unavailable", "The model's answer broke off before its end."), retryable=True)
    return ModelFault(_FINISH_FAULTS[seen.finish]) if seen.finish in _FINISH_FAULTS else None


def _from_error(error: Exception) -> ModelFault:
    cause: Any = error.__cause__ or error
    detail = redact_fault(str(getattr(error, "message", error)))[:500]
    status = getattr(cause, "status_code", None)
    may_pass = not _LASTING.search(str(getattr(cause, "body", cause)))
    if status is None or status < 400:  # A lost connection, or an error in mid-stream after a 200.
        code = "model_unavailable" if may_pass else "model_error"
        return ModelFault(Failed(code, f"The request to the model failed: {detail}"), retryable=may_pass)
    message = f"The model's vendor answered {status}: {detail}"
    if may_pass and (status in (408, 409, 429) or status >= 500):
        return ModelFault(Failed("model_unavailable", message), True, _retry_after(cause.response.headers))
    return ModelFault(Failed("model_error", message))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) / per_second):
                return seconds
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(headers.get("retry-after", "")) - timezone.now()).total_seconds()
    return None
