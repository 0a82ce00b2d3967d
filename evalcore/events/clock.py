"""Times as whole microseconds since 1970, the form in which events are compared and stored."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
EARLIEST_TIME = datetime(1973, 1, 1, tzinfo=UTC)
"""What lies before it is a placeholder, such as the zero time of Go or of Unix."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + int(micros) * MICROSECOND


def times_of(events: pa.Table) -> NDArray[np.int64]:
    return np.asarray(events["timestamp"].cast(pa.int64()).to_numpy())
