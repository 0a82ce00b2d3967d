"""What tokens cost, and how many a request is likely to take."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from evalcore.settings.endpoint import Endpoint, Price

_LOWEST_TIER_TOKENS = 32_000  # Some providers charge more for each token of a longer prompt.


def estimate_tokens(value: Any) -> int:
    """Return a rough count: four ASCII characters or one and a half Chinese ones to a token."""
    if isinstance(value, str):
        wide = 0 if value.isascii() else (len(value.encode("utf-8", "replace")) - len(value)) // 2
        return 1 + max(0, len(value) - wide) // 4 + wide * 2 // 3
    if isinstance(value, dict):
        return sum(map(estimate_tokens, value.values()))
    return sum(map(estimate_tokens, value)) if isinstance(value, list) else 0


class Tariff:
    """An endpoint's price: its own `price:` setting, else the genai-prices list, else unknown."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @property
    def known(self) -> bool:
        return self._rates is not None

    def cost(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        rates = self._rates
        if rates is None:
            return None
        if input_tokens > _LOWEST_TIER_TOKENS and self._endpoint.price is None:
            return self._listed(input_tokens, output_tokens, cached_tokens)
        cached_rate = rates.input if rates.cached_input is None else rates.cached_input
        fresh = (input_tokens - cached_tokens) * rates.input
        return (fresh + cached_tokens * cached_rate + output_tokens * rates.output) / 1e6

    @cached_property
    def _rates(self) -> Price | None:
        # Rates are read once, because pricing each call through the library is slower than a call.
        if self._endpoint.price:
            return self._endpoint.price
        fresh = self._listed(1000, 0, 0)
        if fresh is None:
            return None
        output, cached = self._listed(0, 1000, 0) or 0, self._listed(1000, 0, 1000) or 0
        return Price(input=fresh * 1000, output=output * 1000, cached_input=cached * 1000)

    def _listed(self, input_tokens: int, output_tokens: int, cached_tokens: int) -> float | None:
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached_tokens
        )
        # An address that the list does not know is taken for a proxy of the model's maker.
        for address in (self._endpoint.url(), None):
            with suppress(LookupError):
                price = calc_price(usage, self._endpoint.model, provider_api_url=address)
                return float(price.total_price)
        return None
