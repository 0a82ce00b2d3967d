"""The columns of a table of samples."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.settings.dataset import SAMPLE_FIELDS
from evalcore.tables.cells import JSON, TEXTS, text_of, values_of
from evalcore.tables.columnar import is_json

VARIANT_OF = "variant_of"
"""The column in which a rewording names the sample that it was made from."""
LISTS = ("reference", "context", "keywords", "key_points", "tags")
DEFAULTS = {"category": "general", "difficulty": "medium", "critical": False, "answerable": True}
_TYPES = dict.fromkeys(LISTS, TEXTS) | {
    "quality": pa.float64(),
    "critical": pa.bool_(),
    "answerable": pa.bool_(),
}
SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in SAMPLE_FIELDS])
"""The columns that every table of samples starts with. The file's other columns follow."""


def sample_dicts(samples: pa.Table) -> list[dict[str, Any]]:
    """Return samples as users write them: a chat as the `input`, and nested values decoded."""
    columns = {}
    for field in samples.schema:
        column = samples[field.name].combine_chunks()
        coded = field.name == "messages" or is_json(field)
        columns[field.name] = values_of(JSON.wrap_array(column) if coded else column)
    chats = columns.pop("messages")
    columns["input"] = [chat or text for chat, text in zip(chats, columns["input"], strict=True)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def parents_of(samples: pa.Table) -> list[str | None]:
    """Return for each sample the id of the one that it rewords, if any."""
    if VARIANT_OF not in samples.column_names:
        return [None] * len(samples)
    return [text_of(parent) for parent in samples[VARIANT_OF].to_pylist()]


def given(samples: pa.Table, name: str) -> int:
    """Return how many samples have a value in a column, other than the field's default."""
    column = samples[name]
    if name in DEFAULTS:
        return int(pc.sum(pc.not_equal(column, DEFAULTS[name]), min_count=0).as_py())
    return int(len(column) - column.null_count)
