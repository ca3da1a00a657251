"""The one place where tokens become money."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, Self

from django.conf import settings
from django.utils import timezone

from agentic.observability.models import ModelPrice

# US dollars for a million input, output and (optionally) cache-read and cache-write tokens.
Rates = Sequence[Decimal | str | float | None]


@dataclass(frozen=True)
class Tokens:
    """`input_tokens` includes cache reads and writes, whichever way the vendor counts them."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @classmethod
    def reported(cls, *counts: Any) -> Self:
        """From a server's figures, in the order of the fields. Impossible ones must not lower a bill."""
        sent, received, read, written = (int(n) if isinstance(n, int | float) and 0 < n < 2**40 else 0 for n in counts)
        return cls(sent if sent >= read + written else sent + read + written, received, read, written)


Pricer = Callable[[Tokens], Decimal]


def pricer(model: str, own_rates: Rates | None = None) -> Pricer | None:
    """Cents for a request: the organization's price, else the deployment's, else the published one."""
    if rates := own_rates or settings.MODEL_PRICES.get(model):
        return partial(_at_rates, rates)
    return partial(_as_published, model) if _is_published(model) else None


def has_price(model: str) -> bool:
    return pricer(model) is not None or ModelPrice.objects.filter(model=model).exists()


def no_price_message(model: str) -> str:
    return f"The price of {model} is not known. An admin must add it under Model prices; it may be zero."


def _at_rates(rates: Rates, tokens: Tokens) -> Decimal:
    """Cached tokens that have no rate of their own cost what other input does."""
    per_input, per_output, per_read, per_written, *_ = *rates, None, None
    read, written = tokens.cache_read_tokens, tokens.cache_write_tokens
    counts = [
        (tokens.input_tokens - read - written, per_input),
        (read, per_input if per_read is None else per_read),
        (written, per_input if per_written is None else per_written),
        (tokens.output_tokens, per_output),
    ]
    return sum((count * Decimal(str(rate or 0)) for count, rate in counts), Decimal()) / 10_000


def _as_published(model: str, tokens: Tokens) -> Decimal:
    """The library's own sum allows for units that we never count, and takes a tenth of a turn's time."""
    prices = _listing(model).get_prices(timezone.now())
    rates = prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok
    return _at_rates([_in_tier(rate, tokens.input_tokens) for rate in rates], tokens)


def _in_tier(rate: Any, input_tokens: int) -> Decimal | None:
    if rate is None or isinstance(rate, Decimal):
        return rate
    return next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base)


@lru_cache(maxsize=1024)
def _listing(model: str) -> Any:
    import genai_prices  # Slow to load, and most processes never price anything.

    provider, _, name = model.partition(":")
    return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model


@lru_cache(maxsize=1024)
def _is_published(model: str) -> bool:
    try:
        return _as_published(model, Tokens(1000, 1000)) > 0
    except LookupError:
        return False
