"""Simulated request traffic with a daily and weekly rhythm, and quiet nights."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

MONITOR = """\
window: {window}
source: {source}
metrics:
  response_time: {{column: latency, aggregate: p95, better: lower}}
  mean_time: {{column: latency, aggregate: mean, better: lower}}
  error_rate: {{column: error, aggregate: rate, better: lower}}
  tokens: {{column: tokens, aggregate: mean, better: either}}
  traffic: {{aggregate: count}}
"""


@dataclass(frozen=True)
class Traffic:
    days: int = 30
    peak: float = 500
    """Requests an hour, from 10:00 to 17:00."""
    night: float = 2
    weekend: float = 1.0
    skew: float = 0.5
    """The standard deviation of the logarithm of latency."""
    load: float = 0.0
    """How much slower the service is at its peak."""
    wander: float = 0.0
    """The standard deviation of a factor that each hour's latency, errors and requests share."""
    start: pd.Timestamp = field(default_factory=lambda: pd.Timestamp("2025-03-03", tz="UTC"))


def simulate(
    traffic: Traffic, seed: int, slow: range = range(0), failing: range = range(0)
) -> pd.DataFrame:
    """In the hours `slow` latency is up by half, and in `failing` errors go from 1% to 5%."""
    random = np.random.default_rng(seed)
    hours = np.arange(24 * traffic.days)
    busy = np.interp(hours % 24, [0, 5, 10, 17, 23], [0, 0, 1, 1, 0])
    week = np.where(hours // 24 % 7 >= 5, traffic.weekend, 1)
    factors = np.exp(random.normal(0, traffic.wander, (3, len(hours))))
    rate = (traffic.night + (traffic.peak - traffic.night) * busy) * week * factors[0]
    hour = np.repeat(hours, random.poisson(rate))
    pace = (1 + traffic.load * busy * week) * factors[1] * np.where(np.isin(hours, slow), 1.5, 1)
    errors = np.where(np.isin(hours, failing), 0.05, 0.01) * factors[2]
    seconds = np.sort(3600 * (hour + random.random(len(hour))))
    return pd.DataFrame(
        {
            "timestamp": traffic.start + pd.to_timedelta((seconds * 1e6).astype(int), unit="us"),
            "model": random.choice(["small", "large"], len(hour), p=[0.7, 0.3]),
            "latency": random.lognormal(0, traffic.skew, len(hour)) * pace[hour],
            "tokens": random.lognormal(6.5, 0.6, len(hour)).astype(int),
            "error": random.random(len(hour)) < errors[hour],
        }
    )
