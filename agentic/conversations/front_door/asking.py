"""A model call that belongs to no run. It obeys the daily cap, and goes on the organization's bill."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction

from agentic.accounts.models import Member
from agentic.contracts.outcomes import Failed
from agentic.db.connection import release_connection
from agentic.db.outages import through_an_outage
from agentic.observability.pricing import no_price_message, pricer
from agentic.observability.usage import new_usage, outside_runs, store
from agentic.policy.decisions import over_budget
from agentic.policy.live import read_live
from agentic.policy.principal import Principal
from agentic.runtime.agent.port import AgentExecutionRequest, ModelFault, Turn

TIMEOUT_SECONDS = 120
NO_MODEL = Failed("model_not_configured", "Chat needs a model. An operator must set AGENCYCORE_MODEL.")


def ask_model(
    actor: Member, subject_id: UUID, prompt: Callable[[], dict[str, Any]], keep: Callable[[Turn], object]
) -> ModelFault | None:
    """`prompt` is built only if the call may be made. `keep` stores the answer, in the transaction of its bill."""
    if not (model := settings.MODEL):
        return ModelFault(NO_MODEL)
    live = read_live(Principal.grant(actor, ()), None, spends=True, model=model)
    if spent := over_budget(live, {}):
        return ModelFault(spent)
    if not (price := pricer(model, live.rates)):
        return ModelFault(Failed("model_unpriced", no_price_message(model)))

    from agentic.runtime.agent.agno.runtime import AgnoRuntime  # Slow to load, and the web process never needs it.

    request = AgentExecutionRequest(model=model, output_schema=None, timeout_seconds=TIMEOUT_SECONDS, **prompt())
    release_connection()
    result = AgnoRuntime().take_turn(request)
    payer, tokens = outside_runs(subject_id), result.tokens
    usage = tokens and new_usage(payer, model, price(tokens), estimated=result.estimated, **vars(tokens))

    @transaction.atomic
    def record() -> ModelFault | None:
        if usage:
            store(usage)
        if isinstance(result.answer, ModelFault):
            return result.answer
        keep(result.answer)
        return None

    return through_an_outage(record)
