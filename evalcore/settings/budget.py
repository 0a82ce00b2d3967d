"""A cap on paid work."""

import re
from typing import Any, Self

from pydantic import NonNegativeFloat, NonNegativeInt, model_validator

from evalcore.settings.base import Settings


class Budget(Settings):
    """Tokens, US dollars or both. `500000` and `$20` are short for one of them."""

    tokens: NonNegativeInt | None = None
    usd: NonNegativeFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if isinstance(value, int):
            return {"tokens": value}
        if not isinstance(value, str | float):
            return value
        # Only a comma between thousands: $0,50 must not become $50.
        text = re.sub(r"[_ ]|(?<!\$0),(?=\d{3}(?!\d))", "", str(value).lower())
        if money := re.fullmatch(r"\$([\d.]+)|([\d.]+)usd", text):
            return {"usd": money[1] or money[2]}
        if tokens := re.fullmatch(r"(\d+)(?:tokens)?", text):
            return {"tokens": tokens[1]}
        raise ValueError("write tokens as 500000 or money as $20")

    @model_validator(mode="after")
    def _check_set(self) -> Self:
        if self.tokens is None and self.usd is None:
            raise ValueError("needs `tokens` or `usd`")
        return self
