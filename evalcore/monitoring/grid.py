"""The numbering of a monitor's windows."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.events.clock import DAY, MICROSECOND, from_micros, to_micros

_A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


@dataclass(frozen=True)
class Grid:
    """In microseconds. All windows are equally long, also when the clocks change."""

    size: int
    origin: int

    @classmethod
    def in_zone(cls, window: timedelta, zone: ZoneInfo) -> Self:
        """Days begin at midnight of the zone's standard time, and weeks on Monday."""
        now = datetime.now(zone)
        standard = (now.utcoffset() or timedelta()) - (now.dst() or timedelta())
        return cls(window // MICROSECOND, to_micros(_A_MONDAY - standard))

    @property
    def per_day(self) -> float:
        return DAY / self.size

    def numbers(self, times: NDArray[np.int64]) -> NDArray[np.int64]:
        return (times - self.origin) // self.size

    def number(self, time: int | datetime) -> int:
        micros = to_micros(time) if isinstance(time, datetime) else time
        return (micros - self.origin) // self.size

    def edge(self, window: int) -> int:
        return self.origin + int(window) * self.size

    def start(self, window: int) -> datetime:
        return from_micros(self.edge(window))

    def on_the_clock(self, windows: NDArray[np.int64], zone: ZoneInfo) -> NDArray[np.int64]:
        """Return numbers that are a day's worth apart when the zone's clocks show the same time."""
        starts = pa.array(self.origin + windows * self.size, pa.timestamp("us", zone.key))
        shown = pc.local_timestamp(starts).cast(pa.int64()).to_numpy()
        numbers = (shown - to_micros(_A_MONDAY) + self.size // 2) // self.size
        return np.asarray(np.maximum.accumulate(numbers))
