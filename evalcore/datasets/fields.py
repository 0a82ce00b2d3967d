"""Turning a batch of a file's cells into the fields of samples."""

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.chats import read_inputs
from evalcore.datasets.columns import Columns
from evalcore.datasets.schema import DEFAULTS, LISTS, SCHEMA
from evalcore.tables.batch import Batch, mask_of, rows_where
from evalcore.tables.cells import TEXTS
from evalcore.tables.convert import (
    as_text,
    lists_of,
    tidy,
    to_booleans,
    to_lists,
    to_numbers,
    to_text,
)
from evalcore.text.language import detect_languages

TAG_SEPARATORS = "[,;，；、]"


def read_fields(batch: Batch, columns: Columns) -> dict[str, pa.Array]:
    """Return every standard column, with defaults filled in. `id` is null where none is given."""
    fields = {field.name: pa.nulls(len(batch), field.type) for field in SCHEMA}
    answers = None
    for field, names in columns.items():
        if field not in ("input", "messages", "reference"):
            fields[field] = read_field(batch, field, names)
            continue
        for name in (name for name in names if name in batch.columns):
            if field == "reference":
                fields[field] = _joined(fields[field], to_lists(batch, name))
            else:
                inputs = read_inputs(batch, name, whole_conversations=field == "messages")
                fields["input"] = _first(fields["input"], inputs.texts)
                fields["messages"] = _first(fields["messages"], inputs.messages)
                answers = inputs.answers if field == "messages" else answers
    if answers is not None:
        # Like a column named `answer`: the reference, unless the row has one.
        has_reference = fields["reference"].is_valid()
        fields["output"] = _first(fields["output"], pc.if_else(has_reference, answers, None))
        as_lists = lists_of(answers.drop_null(), mask_of(answers.is_valid()))
        fields["reference"] = _first(fields["reference"], as_lists)
    for field, default in DEFAULTS.items():
        fields[field] = fields[field].fill_null(default)
    if fields["language"].null_count:
        detected = detect_languages(_first(fields["input"], fields["output"]))
        fields["language"] = _first(fields["language"], detected)
    return fields


def read_field(batch: Batch, field: str, names: list[str]) -> pa.Array:
    """Return each row's first value among these columns, which the batch need not have."""
    values = pa.nulls(len(batch), SCHEMA.field(field).type)
    for name in names:
        if name in batch.columns:
            values = _first(values, _convert(batch, name, field))
    return values


def _convert(batch: Batch, name: str, field: str) -> pa.Array:
    if field in LISTS:
        return to_lists(batch, name, split=TAG_SEPARATORS if field == "tags" else None)
    if field in ("critical", "answerable"):
        return to_booleans(batch, name)
    if field == "quality":
        quality = to_numbers(batch, name)
        for row in rows_where(pc.or_(pc.less(quality, 0), pc.greater(quality, 1))):
            batch.reject([row], f"'{name}' is {quality[row].as_py():g}; it runs from 0 to 1")
        return quality
    if field == "output":
        # An application that said nothing gave an answer all the same, and it is scored.
        return tidy(as_text(batch.columns[name]))
    texts = to_text(batch.columns[name])
    return pc.utf8_lower(texts) if field in ("difficulty", "language") else texts


def _first(values: pa.Array, otherwise: pa.Array) -> pa.Array:
    return otherwise if values.null_count == len(values) else pc.coalesce(values, otherwise)


def _joined(lists: pa.Array, more: pa.Array) -> pa.Array:
    if lists.null_count == len(lists) or more.null_count == len(more):
        return _first(lists, more)
    pairs = zip(lists.to_pylist(), more.to_pylist(), strict=True)
    return pa.array([list(dict.fromkeys((a or []) + (b or []))) or None for a, b in pairs], TEXTS)
