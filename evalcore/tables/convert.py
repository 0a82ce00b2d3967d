"""Giving a column its type: text, numbers, truth values or lists of text.

Each function takes the batch, for its line numbers, and the column's name in the file. A value
that does not fit is rejected through the batch.
"""

import ast
import math
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch, mask_of, rows_where
from evalcore.tables.cells import JSON, TEXTS, TURNS, column_of, parse_json, text_of, values_of
from evalcore.tables.decoding import without_surrogates
from evalcore.text.tokens import fold

NO_TEXT = pa.nulls(1, pa.string())[0]
MISSING = {"nan", "na", "n/a", "#n/a", "null", "none", "-"}
"""How exports spell a missing number, time or truth value. In a text column these are text."""
_TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1", "1.0", "是", "真", "对", "✓", "√"], True),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0", "0.0", "否", "假", "不是"], False),
}
_DECIMAL_COMMA = r"^[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|\d{1,3}(\.\d{3})+,\d+)( ?%|[eE].*)?$"
_DECIMAL_POINT = r"^[-+]?([\d,]*\.(\d{1,2}|\d{4,})|0\.\d+|\d+,\d{3}[,.][\d,.]+)$"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?")
_LONGEST_LITERAL = 200_000


def as_text(column: pa.Array) -> pa.Array:
    """Return each value as it would be typed."""
    kind = column.type
    if kind in (pa.string(), pa.null(), pa.bool_()) or pa.types.is_integer(kind):
        return column.cast(pa.string())
    if pa.types.is_floating(kind):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64()).cast(pa.string())
    return pa.array([text_of(value) for value in values_of(column)], pa.string())


def tidy(texts: pa.Array) -> pa.Array:
    """Remove differences that nobody sees: outer space, no-break spaces, split accents."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        odd = pc.match_substring_regex(texts, r"[\xa0\x{300}-\x{36f}\x{3099}\x{309a}]")
        if pc.any(odd).as_py():
            mended = pc.replace_substring(pc.utf8_normalize(texts.filter(odd), "NFC"), "\xa0", " ")
            texts = pc.replace_with_mask(texts, odd.fill_null(False), mended)
    return pc.utf8_trim_whitespace(texts)


def to_text(column: pa.Array) -> pa.Array:
    """Return tidy text. Only an empty cell is missing: `N/A` and `None` are text."""
    texts = tidy(as_text(column))
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, NO_TEXT, texts) if pc.any(empty).as_py() else texts


def parse_each(
    batch: Batch, name: str, texts: pa.Array, parse: Callable[[str], Any], kind: pa.DataType
) -> pa.Array:
    """Parse each distinct text once. `parse` raises ValueError with what is wrong with one."""
    encoded = texts.dictionary_encode()
    values, causes = [], {}
    for index, text in enumerate(encoded.dictionary.to_pylist()):
        folded = fold(text)
        try:
            values.append(None if folded in MISSING else parse(folded))
        except ValueError as error:
            # A lenient reader's causes are stored, and a log's cells may hold customers' text.
            shown = "the value" if batch.origin.lenient else repr(text[:60])
            causes[index] = f"{shown} in column '{name}' {error}"
            values.append(None)
            if not batch.origin.lenient:
                break
    if causes:
        indices = encoded.indices.fill_null(-1).to_numpy()
        for row in np.flatnonzero(np.isin(indices, list(causes))):
            batch.reject([int(row)], causes[indices[row]])
    return pa.array(values, kind).take(encoded.indices)


def to_numbers(batch: Batch, name: str) -> pa.Array:
    """Return finite floats. TRUE and FALSE are 1 and 0, and `90%` is 0.9."""
    column = batch.columns[name]
    if column.type == pa.string():
        numbers = _parse_numbers(batch, name, column)
    elif (
        column.type == JSON or pa.types.is_nested(column.type) or pa.types.is_temporal(column.type)
    ):
        numbers = _parse_numbers(batch, name, as_text(column))
    else:
        numbers = column.cast(pa.float64(), safe=False)
    finite = pc.is_finite(numbers)
    if pc.all(finite, min_count=0).as_py():
        return numbers
    batch.reject(rows_where(pc.is_inf(numbers)), f"column '{name}' is not a finite number")
    return pc.if_else(finite, numbers, None)


def _parse_numbers(batch: Batch, name: str, texts: pa.Array) -> pa.Array:
    # A failing cast costs an error for every row, so try it on a few first.
    with suppress(pa.ArrowInvalid):
        texts[:64].cast(pa.float64())
        return texts.cast(pa.float64())
    texts = to_text(texts)
    distinct = texts.unique()
    comma, point = (
        bool(pc.any(pc.match_substring_regex(distinct, pattern)).as_py())
        for pattern in (_DECIMAL_COMMA, _DECIMAL_POINT)
    )
    if comma and not pc.any(pc.match_substring(distinct, ".")).as_py():
        with suppress(pa.ArrowInvalid):
            return pc.replace_substring(texts, ",", ".").cast(pa.float64())
    mark = None if comma == point else "," if comma else "."
    return parse_each(batch, name, texts, lambda text: _number(text, mark), pa.float64())


def _number(text: str, mark: str | None) -> float:
    """`mark` is the decimal mark that the column's other values show, if they do."""
    if text in _TRUTH:
        return float(_TRUTH[text])
    if text.endswith("%") and "%" not in text[:-1]:
        return _number(text[:-1].strip(), mark) / 100
    either = _EITHER.fullmatch(text)
    if either and "," in text and mark is None:
        raise ValueError("may have a decimal or a thousands comma. Write it as 1234 or 1.234")
    if (either and mark == ",") or re.match(_DECIMAL_COMMA, text.replace(" ", "")):
        text = text.translate({ord(","): ".", ord("."): ","})
    if _GROUPED.fullmatch(text):
        text = re.sub("[, ']", "", text)
    if not _PLAIN.fullmatch(text) or math.isinf(float(text)):
        raise ValueError("is not a number")
    return float(text)


def to_booleans(batch: Batch, name: str) -> pa.Array:
    column = batch.columns[name]
    if column.type in (pa.bool_(), pa.null()):
        return column.cast(pa.bool_())
    return parse_each(batch, name, to_text(column), _boolean, pa.bool_())


def _boolean(text: str) -> bool:
    if text not in _TRUTH:
        raise ValueError("is neither true nor false")
    return _TRUTH[text]


def to_lists(batch: Batch, name: str, *, split: str | None = None) -> pa.Array:
    """Return lists of text, null where empty.

    Plain text is one item, unless `split` is a pattern to cut it at. In a format without lists of
    its own, a cell that holds a JSON array of text is that list.
    """
    column = batch.columns[name]
    if column.type not in (TEXTS, JSON, TURNS):
        column = to_text(column)
        if batch.origin.holds_lists or not pc.any(pc.starts_with(column, "[")).as_py():
            column = pc.split_pattern_regex(column, split) if split else _singletons(column)
    if column.type != TEXTS:
        parse = not batch.origin.holds_lists
        column = pa.array([_items(value, parse, split) for value in values_of(column)], TEXTS)
    items = to_text(column.flatten())
    owners = pc.list_parent_indices(column).to_numpy()[mask_of(items.is_valid())]
    return lists_of(items.drop_null(), np.bincount(owners, minlength=len(column)))


def lists_of(items: pa.Array, lengths: np.ndarray) -> pa.Array:
    """Return `items` dealt out in order into lists of these lengths, null for none."""
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int32())
    return pa.ListArray.from_arrays(offsets, items, mask=pa.array(lengths == 0))


def _singletons(texts: pa.Array) -> pa.Array:
    return lists_of(texts.drop_null(), mask_of(texts.is_valid()))


def _items(value: Any, parse: bool, split: str | None) -> list[str | None] | None:
    if isinstance(value, str):
        listed = list_in_cell(value.strip()) if parse else None
        # "[1, 2]" is more likely an answer than two answers.
        if listed is None or (listed and not any(isinstance(v, str | dict) for v in listed)):
            return list(re.split(split, value)) if split else [value]
        value = listed
    if value is None:
        return None
    texts = map(_passage, value if isinstance(value, list) else [value])
    return [text and without_surrogates(text) for text in texts]


def _passage(item: Any) -> str | None:
    """Retrievers give documents as objects; their text is what counts."""
    if isinstance(item, dict):
        for key in ("page_content", "text", "content"):
            if isinstance(item.get(key), str) and "role" not in item:
                return str(item[key])
    return text_of(item)


def list_in_cell(text: str) -> list[Any] | None:
    """Return the JSON array that `text` spells, or the list as pandas writes one to CSV."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    with suppress(ValueError):
        return list(parse_json(text))
    if text.startswith(("['", '["', "[{'")) and len(text) < _LONGEST_LITERAL:
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            value = ast.literal_eval(text)
            return value if isinstance(value, list) else None
    return None


def nested_column(column: pa.Array, keys: list[str]) -> pa.Array:
    """Return the values under a path of keys within a JSON column."""
    values = values_of(column)
    for key in keys:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return column_of(values)
