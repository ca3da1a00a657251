"""Embeddings from an OpenAI-compatible service, within the daily cap and on the organization's bill."""

from functools import cache
from uuid import UUID

import openai
from django.conf import settings

from agentic.accounts.tenancy import current_tenant
from agentic.context.builder import tokens_in
from agentic.db.connection import release_connection
from agentic.knowledge.vectors import CannotEmbed, Vector
from agentic.observability.pricing import Tokens, no_price_message, pricer
from agentic.observability.usage import meter
from agentic.policy.decisions import over_budget
from agentic.policy.live import read_live
from agentic.policy.principal import Principal

TIMEOUT_SECONDS = 20


def ask_service(model: str, texts: list[str], bill_to: UUID) -> list[Vector]:
    if not settings.EMBEDDING_SERVICE:
        raise CannotEmbed(f"{model} needs an operator to set OPENAI_API_KEY or AGENCYCORE_EMBEDDING_BASE_URL.")
    nobody = Principal(current_tenant(), UUID(int=0), frozenset())
    live = read_live(nobody, None, spends=True, model=model)
    if not (price := pricer(model, live.rates)):
        raise CannotEmbed(no_price_message(model))
    if failure := over_budget(live, {}):
        raise CannotEmbed(failure.message)
    release_connection()
    try:
        reply = _client(**settings.EMBEDDING_SERVICE).embeddings.create(model=model.partition(":")[2], input=texts)
        vectors = [[float(value) for value in item.embedding] for item in sorted(reply.data, key=lambda i: i.index)]
    except openai.APIStatusError as error:  # Its text may quote the key.
        raise CannotEmbed(f"The embedding service answered {error.status_code}.") from None
    except openai.APIConnectionError:
        raise CannotEmbed("The embedding service does not answer.") from None
    except (ValueError, TypeError, AttributeError):
        raise CannotEmbed("The embedding service's answer holds no embeddings.") from None
    # Some compatible servers count nothing, and that must not make them free.
    counted = Tokens.reported(getattr(reply.usage, "prompt_tokens", 0), 0, 0, 0).input_tokens
    tokens = Tokens(counted or sum(map(tokens_in, texts)))
    meter(bill_to, model, price(tokens), estimated=not counted, **vars(tokens))
    return vectors


@cache
def _client(api_key: str, base_url: str | None) -> openai.OpenAI:
    return openai.OpenAI(api_key=api_key, base_url=base_url, max_retries=0, timeout=TIMEOUT_SECONDS)
