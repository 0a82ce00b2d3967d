"""Holding the values of JSON, YAML and Excel cells in Arrow columns, without changing them."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, time
from typing import Any

import pyarrow as pa
from pydantic_core import from_json, to_json

from evalcore.tables.decoding import without_surrogates
from evalcore.tables.limits import MAX_DEPTH, TOO_DEEP

JSON = pa.json_()
"""The type of a column whose values are nested or of several kinds."""
TEXTS = pa.list_(pa.string())
TURNS = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
"""The type of a column of plain chats, for a reader that asks for it in place of JSON."""
_NATIVE = {
    frozenset[type](): pa.null(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({list}): TEXTS,
}


def column_of(values: Sequence[Any]) -> pa.Array:
    """Return the values under their own type if they share one, else as JSON."""
    native = _NATIVE.get(frozenset(map(type, values)) - {type(None)})
    if native is not None:
        with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError):
            return pa.array(values, native)
    if native == pa.string():
        return pa.array([text and without_surrogates(text) for text in values], native)
    return json_column(values)


def json_column(values: Sequence[Any]) -> pa.Array:
    texts = [None if value is None else dump_json(value) for value in values]
    return pa.ExtensionArray.from_storage(JSON, pa.array(texts, pa.string()))


def holds_plain_chats(column: pa.Array) -> bool:
    """Tell whether each cell has messages, and each of them a role and a content in text."""
    if column.type != TURNS:
        return False
    parts = [column, *column.flatten().flatten()]
    return not any(part.null_count for part in parts) and all(column.value_lengths().to_numpy())


def values_of(column: pa.Array) -> list[Any]:
    """Return a column's Python values, with JSON decoded."""
    if column.type == JSON:
        return [text and from_json(text) for text in column.storage.to_pylist()]
    values: list[Any] = column.to_pylist()
    return values


def dump_json(value: Any) -> str:
    try:
        return to_json(value, inf_nan_mode="null", fallback=_plain).decode()
    except ValueError:
        return without_surrogates(json.dumps(value, ensure_ascii=False, default=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def parse_json(data: bytes | str) -> Any:
    """Parse JSON. Raises JSONDecodeError, or ValueError if it is nested too deep or not UTF-8."""
    try:
        return from_json(data)
    except (ValueError, TypeError) as error:
        if "recursion limit" in str(error):
            raise ValueError(TOO_DEEP) from None
    # The quick parser refuses half an escaped character, which truncated model output often has.
    try:
        return json.loads(data if isinstance(data, str) else data.decode(), strict=False)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nested = (part for part in level if isinstance(part, dict | list))
        level = [v for part in nested for v in (part.values() if isinstance(part, dict) else part)]
        if not level:
            return False
    return True


def text_of(value: Any) -> str | None:
    """Return a value as a person would type it. Spreadsheets hold 12 as 12.0; that gives `12`."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return dump_json(value) if isinstance(value, bool | dict | list) else str(value)
