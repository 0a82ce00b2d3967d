"""Deciding when each call to one service may start."""

import asyncio
import random
import re
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from evalcore.models.faults import LONGEST_WAIT, Fault, FaultKind
from evalcore.models.window import Window
from evalcore.settings.endpoint import Limits

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_FAILURES_WHEN_DOWN = 20
_TIMEOUTS_WHEN_MUTE = 4
_GAP_WHEN_DOWN = 0.25
_TIMER_SLACK = 0.02  # Timers fire late; this much lost time is made up, so rates are reached.


@dataclass(eq=False, slots=True)
class Turn:
    tokens: int
    granted: asyncio.Future[None] = field(default_factory=asyncio.Future)


class Limiter:
    """Shared by everything that calls one model at one address. Lives on the event loop."""

    def __init__(self, limits: Limits) -> None:
        self.window = Window(limits.concurrency, limits.timeout)
        self.successes = 0
        self._limits = [limits]
        self._waiting: deque[Turn] = deque()
        self._open: dict[Turn, None] = {}  # In order of sending.
        self._next_start = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._failing_since: float | None = None
        self._new_failures = 0

    def also_obey(self, limits: Limits) -> None:
        """Add another user's limits; the stricter ones hold."""
        self._limits.append(limits)
        ceilings = [each.concurrency for each in self._limits if each.concurrency]
        self.window.ceiling = min(ceilings, default=self.window.ceiling)
        self.window.size = min(self.window.size, self.window.ceiling)

    @property
    def counts_tokens(self) -> bool:
        return any(limits.tokens_per_minute for limits in self._limits)

    async def enter(self, tokens: int, *, first_in_line: bool) -> Turn:
        turn = Turn(tokens)
        (self._waiting.appendleft if first_in_line else self._waiting.append)(turn)
        self._admit()
        try:
            await turn.granted
        except asyncio.CancelledError:
            self.leave(turn)
            raise
        return turn

    def leave(self, turn: Turn) -> None:
        self._open.pop(turn, None)
        self._admit()

    def succeeded(
        self, turn: Turn, latency: float, tokens: int, headers: Mapping[str, str]
    ) -> None:
        now = time.monotonic()
        self.successes += 1
        self._failing_since, self._new_failures = None, 0
        older_half = islice(self._open, (len(self._open) + 1) // 2)
        self.window.succeeded(
            now=now, latency=latency, overtook=turn not in older_half, in_demand=bool(self._waiting)
        )
        self._next_start += self._token_seconds(tokens - turn.tokens)
        if pause := _quota_pause(headers, tokens):
            # The headers describe the moment when the call was let in.
            self._next_start = max(self._next_start, now + pause - latency)

    def failed(self, fault: Fault, *, first_try: bool) -> None:
        now, others = time.monotonic(), len(self._open) - 1
        self._failing_since = self._failing_since or now
        if fault.kind is FaultKind.REFUSED:
            self.window.refused(now=now, open_calls=others)
        elif fault.kind is FaultKind.TIMEOUT:
            self.window.overloaded(others)
        elif first_try:  # A call that fails again is more likely at fault than the service.
            self.window.faulted(others)
        self._new_failures += first_try and fault.kind is not FaultKind.REFUSED

    def is_down(self, fault: Fault) -> bool:
        """Tell whether the service has done nothing but fail for longer than `fault` allows."""
        failing_for = time.monotonic() - (self._failing_since or time.monotonic())
        if fault.kind is FaultKind.UNREACHABLE:
            return failing_for > (10 if self.successes else 1)
        if fault.may_be_billing:
            return failing_for > (
                75 if self.successes else 8
            )  # A per-minute quota is back by then.
        if fault.kind is FaultKind.REFUSED:
            return failing_for > 2 * LONGEST_WAIT
        if fault.kind is FaultKind.TIMEOUT and not self.successes:
            patience = 2 * self._limits[0].timeout
            if self._new_failures >= _TIMEOUTS_WHEN_MUTE and failing_for > patience:
                return True
        return self._new_failures >= _FAILURES_WHEN_DOWN and failing_for > 15

    def _admit(self) -> None:
        while self._waiting and len(self._open) < self.window.slots and self._timer is None:
            now = time.monotonic()
            if now < self._next_start:
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(self._next_start - now, self._wake)
                return
            # Neighbouring samples often fail alike, so an outage is tested on others too.
            seems_down = self._new_failures >= _FAILURES_WHEN_DOWN
            at = random.randrange(len(self._waiting)) if seems_down else 0
            turn = self._waiting[at]
            del self._waiting[at]
            if turn.granted.cancelled():
                continue
            self._next_start = max(self._next_start, now - _TIMER_SLACK) + self._gap(turn.tokens)
            self._open[turn] = None
            turn.granted.set_result(None)

    def _wake(self) -> None:
        self._timer = None
        self._admit()

    def _gap(self, tokens: int) -> float:
        gap = max(self.window.gap, self._token_seconds(tokens))
        for limits in self._limits:
            if limits.requests_per_minute:
                gap = max(gap, 60 / limits.requests_per_minute)
        return max(gap, _GAP_WHEN_DOWN) if self._new_failures >= _FAILURES_WHEN_DOWN else gap

    def _token_seconds(self, tokens: int) -> float:
        rates = [limits.tokens_per_minute for limits in self._limits if limits.tokens_per_minute]
        return tokens * 60 / min(rates) if rates else 0.0


def _quota_pause(headers: Mapping[str, str], tokens: int) -> float:
    """Return how long to pause if the rate-limit headers leave no room for another such call."""
    pause = 0.0
    for unit, needed in (("requests", 1), ("tokens", tokens)):
        remaining = headers.get(f"x-ratelimit-remaining-{unit}", "")
        if remaining.isdecimal() and float(remaining) < needed:
            reset = headers.get(f"x-ratelimit-reset-{unit}", "")
            parts = re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h|)", reset)  # Such as 6m0s.
            pause = max(pause, sum(float(amount) * _SECONDS[suffix] for amount, suffix in parts))
    return pause if pause <= LONGEST_WAIT else 0.0
