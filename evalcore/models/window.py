"""How many calls to keep open at once, learnt from an endpoint's replies."""

import math
from collections import deque

DEFAULT_CEILING = 256
_START = 4
_SUCCESSES_PER_PROBE = 32.0  # About 3% of calls are then refused while sitting at a limit.
_FREE_GROWTH = 32
_LONGEST_GAP = 5.0


class Window:
    """A congestion window. Below 1 it stands for one call at a time with a gap between calls.

    A refusal steps down by one rather than halving, so that a burst of refusals ends exactly at
    what the endpoint accepted. Probes above that level start rare and quicken while they hold.
    """

    def __init__(self, ceiling: int | None, timeout: float) -> None:
        self.ceiling = ceiling or DEFAULT_CEILING
        self.size = float(ceiling or _START)
        self._quick = min(1.0, timeout / 10)
        self._longest_queue = 0.6 * timeout
        self._reply_times: deque[float] = deque(maxlen=32)
        self._fastest = math.inf
        self._usual = 0.0
        self._successes = 0.0
        self._successes_needed = 1.0
        self._fault_share = 0.0
        self._refused_since: float | None = None
        self._size_before_refusals = self.size

    @property
    def slots(self) -> int:
        return max(1, int(self.size))

    @property
    def gap(self) -> float:
        """Seconds between the starts of two calls."""
        return 0.0 if self.size >= 1 else self._round_trip / self.size

    @property
    def _round_trip(self) -> float:
        return max(self._fastest if self._usual else 0.01, 0.001)

    @property
    def _clearable(self) -> float:
        """How many calls would end well within their timeout even if the server only queued them.

        A model that loads at the first call, or answers of mixed length, can fake room to grow.
        """
        times = self._reply_times
        return self._longest_queue * (len(times) - 1) / max(times[-1] - times[0], 1e-6)

    def succeeded(self, *, now: float, latency: float, overtook: bool, in_demand: bool) -> None:
        """Note a reply. `overtook` says that it passed half of the calls sent before it."""
        self._fault_share *= 0.98
        # A server that queues shows neither sign, and more calls would only wait there until
        # they time out. Very quick replies are too noisy to tell, and safe to pile up a little.
        unqueued = overtook or latency < 1.5 * self._fastest < math.inf
        has_room = unqueued or (latency < self._quick and self.size < _FREE_GROWTH)
        self._fastest = min(self._fastest, latency)
        self._usual += (latency - self._usual) * (0.1 if self._usual else 1)
        self._end_refusals(now)
        self._reply_times.extend([now] if self._reply_times else [now - latency, now])
        if not (in_demand and (has_room or self.size < _START)):
            return
        self._successes += 1
        if self._successes >= self._successes_needed:
            most = min(self.ceiling, max(self.size, self._clearable))
            self.size = min(most, self.size + self._step(latency))
            self._successes = 0
            self._successes_needed = max(1.0, self._successes_needed * 0.8)

    def refused(self, *, now: float, open_calls: int) -> None:
        """Note that the endpoint turned a call away while `open_calls` others were open."""
        if self._refused_since is None:
            self._refused_since, self._size_before_refusals = now, self.size
        if self.size >= 2:
            self.overloaded(open_calls)
            return
        slowest = min(1.0, self._round_trip / _LONGEST_GAP)
        self.size = max(1.0 if open_calls else slowest, self.size * 0.88)
        self._slow_down_probes()

    def overloaded(self, open_calls: int) -> None:
        if self.size >= 2:
            self.size = max(1.0, min(self.size - 1, max(open_calls, self.size // 2)))
        self._slow_down_probes()

    def faulted(self, open_calls: int) -> None:
        """Note a server error. A few are noise; many mean that the load causes them."""
        self._fault_share += (1 - self._fault_share) * 0.02
        if self._fault_share > 0.25:
            self.overloaded(open_calls)
        elif self.size >= 2:
            self.size -= 0.5

    def _step(self, latency: float) -> float:
        if self.size < 1:
            return self.size * 0.08
        if self._successes_needed > 1:
            return 1
        # Slow replies make each round of growth costly; with quick ones, overshooting costs more.
        return 3 if latency >= self._quick else 1 if self.size < _FREE_GROWTH else 0.25

    def _slow_down_probes(self) -> None:
        self._successes, self._successes_needed = 0, _SUCCESSES_PER_PROBE

    def _end_refusals(self, now: float) -> None:
        # A long spell of nothing but refusals was a quota that has now been renewed. It says
        # little about how many calls fit at once.
        if self._refused_since and now - self._refused_since > max(0.5, 3 * self._usual):
            self.size = max(self.size, self._size_before_refusals * 0.7)
        self._refused_since = None
