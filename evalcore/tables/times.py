"""Putting a column of times, however they are spelled, on one time line."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import cast
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch, rows_where
from evalcore.tables.convert import parse_each, to_text

TIME = pa.timestamp("us", "UTC")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = 1e8, 4e18  # 1973 in seconds, and 2096 in nanoseconds.
_YEAR_LAST = r"^(?P<first>\d{1,2})[/.-](?P<second>\d{1,2})[/.-](?:\d{4}|\d\d)(?:\D|$)"
_TO_ISO = [
    (r"^(\d{4}) ?[/.年] ?(\d{1,2}) ?[/.月] ?(\d{1,2})(?: ?[日号] ?| |$)", r"\1-\2-\3 "),
    (r"(\d)[时点](\d+)分(\d+)秒", r"\1:\2:\3"),
    (r"(\d)[时点](\d+)分?", r"\1:\2"),
    (r"(\d)[时点]", r"\1:00"),
    (r"^(\d{4})-(\d)-", r"\1-0\2-"),
    (r"^(\d{4}-\d\d)-(\d)\b", r"\1-0\2"),
    (r"^(\d{4}-\d\d-\d\d) (\d):", r"\1 0\2:"),
    (r"上午 ?([\d:]+)", r"\1 am"),
    (r"下午 ?([\d:]+)", r"\1 pm"),
    (r" ?(?:UTC|GMT) ?([+-]\d)", r"\1"),
    (r" $", ""),
]


def to_times(batch: Batch, name: str, zone: ZoneInfo) -> pa.Array:
    """Return UTC times. One written without an offset is a time in `zone`."""
    column = batch.columns[name]
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    if pa.types.is_timestamp(column.type):
        return _in_utc(column, zone)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        with suppress(ValueError):
            return _from_epoch(column)
    texts = to_text(column)
    with suppress(ValueError):
        return _from_uniform(texts, zone)
    for pattern, replacement in _TO_ISO:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    with suppress(ValueError):
        return _from_uniform(texts, zone)
    parse = partial(_parse, zone=zone, day_first=_is_day_first(batch, name, texts))
    return parse_each(batch, name, texts, parse, TIME)


def _in_utc(times: pa.Array, zone: ZoneInfo) -> pa.Array:
    if times.type.tz is None and zone.key != "UTC":
        times = pc.assume_timezone(times, zone.key, ambiguous="earliest", nonexistent="latest")
    return times.cast(TIME, safe=False)


def _from_uniform(texts: pa.Array, zone: ZoneInfo) -> pa.Array:
    """Convert a column that is all ISO 8601 with offsets, all without, or all numbers."""
    for kind in (pa.timestamp("ns", "UTC"), pa.timestamp("ns"), pa.float64()):
        with suppress(pa.ArrowInvalid):
            texts[:64].cast(kind)
            values = texts.cast(kind)
            return _from_epoch(values) if kind == pa.float64() else _in_utc(values, zone)
    raise ValueError


def _microseconds_per_unit(count: np.ndarray | float) -> np.ndarray:
    """Seconds, milliseconds, microseconds and nanoseconds since 1973 do not overlap in size."""
    return np.select([count < 1e11, count < 1e14, count < 1e17], [1e6, 1e3, 1.0], 1e-3)


def _from_epoch(column: pa.Array) -> pa.Array:
    counts = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    micros = np.rint(counts * _microseconds_per_unit(counts))
    if (counts < _EARLIEST).any() or (micros > _LATEST / 1e3).any():
        raise ValueError
    return pa.array(np.nan_to_num(micros).astype(np.int64), TIME, mask=np.isnan(counts))


def _is_day_first(batch: Batch, name: str, texts: pa.Array) -> bool:
    """Tell 01/02/2024 from the column's other dates. A guess would misplace a whole file."""
    parts = pc.extract_regex(texts, _YEAR_LAST)
    first, second = (pc.struct_field(parts, index).cast(pa.int8()) for index in (0, 1))
    day_first, month_first = (bool(pc.any(pc.greater(p, 12)).as_py()) for p in (first, second))
    unclear = pc.and_(pc.not_equal(first, second), pc.less(pc.max_element_wise(first, second), 13))
    if day_first == month_first and (rows := rows_where(unclear)):
        raise batch.error(
            rows[0],
            f"'{texts[rows[0]].as_py()[:30]}' in column '{name}' could be day/month or month/day. "
            "Write the year first, as in 2024-01-31",
        )
    return day_first


def _parse(text: str, zone: ZoneInfo, day_first: bool) -> datetime:
    try:
        moment = _parse_spelling(text.upper(), day_first)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise ValueError("is not a time such as 2024-01-31 09:30:00, or epoch seconds") from None


def _parse_spelling(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{9,}(\.\d+)?|\d\.\d+E\+?\d+", text):
        with suppress(ValueError):
            return datetime.strptime(text[:14] if len(text) == 14 else "", "%Y%m%d%H%M%S")  # noqa: DTZ007
        micros = float(text) * float(_microseconds_per_unit(float(text)))
        if float(text) < _EARLIEST or micros > _LATEST / 1e3:
            raise ValueError
        return _EPOCH + timedelta(microseconds=micros)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 64 or text.replace(".", "", 1).isdigit():
        raise ValueError

    from dateutil.parser import parse

    day_first = day_first and bool(re.match(_YEAR_LAST, text))
    # The parser fills what is missing from its default, so two defaults expose a partial date.
    one, other = (
        parse(text, default=default, dayfirst=day_first, tzinfos=_only_certain_zones)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    )
    if one != other:
        raise ValueError
    return cast(datetime, one)


def _only_certain_zones(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError  # CST is Chicago to some and Shanghai to others.
    return offset
