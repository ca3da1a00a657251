from random import Random

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from agentic.observability.pricing import Tokens, pricer


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_every_published_model_costs_what_the_price_library_says(vendor):
    random, compared = Random(0), 0
    [provider] = (provider for provider in get_snapshot().providers if provider.id == vendor)
    for name in (model.id for model in provider.models):
        if not (price := pricer(f"{vendor}:{name}")):
            continue
        for sent in (1_000, 200_000, 200_001, 272_000, 272_001, 900_000):  # On both sides of the tiers.
            tokens = Tokens(sent, random.randrange(9_000), random.randrange(sent // 2), random.randrange(sent // 2))
            expected = genai_prices.calc_price(genai_prices.Usage(**vars(tokens)), name, provider_id=vendor)
            assert price(tokens) == expected.total_price * 100, (name, tokens)
        compared += 1
    assert compared > len(provider.models) * 0.8
