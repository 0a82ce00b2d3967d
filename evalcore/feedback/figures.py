"""The figures of a period that need no model: counts, ratings and satisfaction."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import func, select

from evalcore.events.clock import to_micros
from evalcore.feedback.periods import Period, midnight
from evalcore.feedback.records import HIGH_RATING, LOW_RATING, column
from evalcore.settings.feedback import TYPES
from evalcore.stats.intervals import Estimate, mean_interval
from evalcore.store.store import Store

Figures = dict[str, Any]
DENOMINATOR = (
    f"Satisfied is a rating of {HIGH_RATING} or more, or positive feedback without a rating. It is "
    "counted among all feedback that has a rating or is positive, negative or neutral."
)
_SCHEMA = pa.schema(
    {"time": pa.int64(), "type": pa.string(), "rating": pa.int8(), "user": pa.string()}
)


def _read(store: Store, period: Period) -> pa.Table:
    query = select(column.time, column.type, func.coalesce(column.rating, 0), column.user_id)
    query = query.where(period.condition()).execution_options(yield_per=2000)
    with store.read() as connection:
        parts = (list(zip(*rows, strict=True)) for rows in connection.execute(query).partitions())
        return pa.Table.from_batches((pa.record_batch(p, schema=_SCHEMA) for p in parts), _SCHEMA)


def _units(users: pa.ChunkedArray) -> NDArray[np.int64]:
    """One user's ten opinions are not ten people's. Anonymous ones each stand alone."""
    known = pc.index_in(users, users.drop_null().unique()).fill_null(-1).to_numpy()
    return np.where(known >= 0, known, len(users) + np.arange(len(users)))


def _bounds(estimate: Estimate | None, name: str, base: float = 0, scale: float = 1) -> Figures:
    if estimate is None:
        return {name: None, "low": None, "high": None, "n": 0}
    values = {name: estimate.mean, "low": estimate.low, "high": estimate.high}
    return {key: base + scale * value for key, value in values.items()} | {"n": estimate.n}


def period_figures(store: Store, period: Period) -> Figures:
    rows = _read(store, period)
    rating, units = rows["rating"].to_numpy(), _units(rows["user"])
    is_type = {name: pc.equal(rows["type"], name).to_numpy(zero_copy_only=False) for name in TYPES}
    rated = rating > 0
    opinion = rated | ~(is_type["correction"] | is_type["suggestion"])
    satisfied = np.where(rated, rating >= HIGH_RATING, is_type["positive"])
    unhappy = np.where(rated, rating <= LOW_RATING, is_type["negative"])
    days = period.days
    starts = [to_micros(midnight(day, period.zone)) for day in days]
    on_day = np.searchsorted(starts, rows["time"].to_numpy(), side="right") - 1
    daily = {
        "total": np.bincount(on_day, minlength=len(days)).tolist(),
        "opinions": np.bincount(on_day[opinion], minlength=len(days)).tolist(),
        "satisfied": np.bincount(on_day[satisfied], minlength=len(days)).tolist(),
    }
    satisfaction = mean_interval(satisfied[opinion], units=units[opinion])
    mean_rating = mean_interval((rating[rated] - 1) / 4, units=units[rated])
    return {
        "first": str(period.first),
        "last": str(period.last),
        "total": len(rows),
        "users": pc.count_distinct(rows["user"]).as_py(),
        "unhappy": int(unhappy.sum()),
        "types": {name: int(is_type[name].sum()) for name in TYPES},
        "ratings": {str(stars): int((rating == stars).sum()) for stars in range(1, 6)},
        "rating": _bounds(mean_rating, "mean", 1, 4),
        "satisfaction": _bounds(satisfaction, "rate")
        | {"satisfied": int(satisfied.sum()), "denominator": DENOMINATOR},
        "days": [
            {"day": str(day)} | {name: counts[at] for name, counts in daily.items()}
            for at, day in enumerate(days)
        ],
    }


def change_of(now: Figures, before: Figures) -> Figures | None:
    """Return the difference of two rates, with Newcombe's (1998) interval from their own."""
    if now["rate"] is None or before["rate"] is None:
        return None
    diff = now["rate"] - before["rate"]
    low = diff - math.hypot(now["rate"] - now["low"], before["high"] - before["rate"])
    high = diff + math.hypot(now["high"] - now["rate"], before["rate"] - before["low"])
    return {"diff": diff, "low": low, "high": high, "clear": low > 0 or high < 0}
