"""The rules that the client and the service both apply: who gets what, and what may be recorded."""

import json
from bisect import bisect_right
from collections.abc import Mapping
from hashlib import sha256
from operator import index
from typing import Any, NamedTuple

from evalcore.errors import InputError, suggest

LARGEST_VALUE = 1e100
"""Beyond this, squares overflow."""
LONGEST_USER = 200


class Assignment(NamedTuple):
    variant: str | None
    """None if the experiment is not known."""
    config: dict[str, Any]
    """The caller's own copy."""
    running: bool
    """Whether the user takes part. If not, the config is the control's."""


def position(experiment: str, user: str) -> float:
    """Return the user's place in [0, 1): the first 48 bits of SHA-256 of `experiment:user`."""
    return int.from_bytes(sha256(f"{experiment}:{user}".encode()).digest()[:6]) / 2**48


def user_id(user: Any) -> str:
    """Return the id as text, so that 42 and "42" are one user."""
    whole = hasattr(user, "__index__") and not isinstance(user, bool)
    is_uuid = type(user).__name__ == "UUID"
    text = user if isinstance(user, str) else str(index(user) if whole else user if is_uuid else "")
    text = text.strip()
    if not 0 < len(text) <= LONGEST_USER or not text.isprintable():
        raise InputError(f"the user must be a whole number, or 1 to {LONGEST_USER} characters")
    return text


class Definition:
    """An experiment as GET /v1/experiments describes it."""

    def __init__(self, described: Mapping[str, Any]) -> None:
        self.name: str = described["name"]
        self.state: str = described["state"]
        self._control: str = described["control"]
        self._metrics: list[str] = described["metrics"]
        variants = described["variants"]
        self._names: list[str] = [variant["name"] for variant in variants]
        self._bounds: list[float] = [variant["below"] for variant in variants]
        self._configs = {variant["name"]: json.dumps(variant["config"]) for variant in variants}

    def variant_of(self, user: str) -> str:
        return self._names[bisect_right(self._bounds, position(self.name, user))]

    def assign(self, user: str | None) -> Assignment:
        """Without a user, or while the experiment is not running, give the control."""
        running = self.state == "running"
        variant = self.variant_of(user) if running and user else self._control
        return Assignment(variant, json.loads(self._configs[variant]), running and bool(user))

    def checked_value(self, metric: Any, value: Any) -> float:
        if metric not in self._metrics:
            hint = suggest(str(metric)[:100], self._metrics).removesuffix(".")
            raise InputError(f"{self.name} takes no recorded metric {metric!r:.100}. {hint}")
        try:
            if not isinstance(value, str | bytes) and abs(number := float(value)) <= LARGEST_VALUE:
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"the value of {metric} must be a finite number, true or false")
