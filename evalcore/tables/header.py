"""Finding a table's header among title rows, and matching column names however they are typed."""

import logging
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch, Origin, mask_of, rows_where
from evalcore.tables.cells import text_of, values_of
from evalcore.tables.limits import MAX_COLUMNS, TOO_WIDE

logger = logging.getLogger(__name__)

HEADER_WITHIN = 50
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|合计|总计|小计)[:：]?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+\d.,% ]*")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return what `Expected Answer`, `expected_answer` and `expectedAnswer` have in common."""
    return re.sub(r"[\s_\-*:\ufeff\u200b]", "", normalize("NFKC", name).casefold())


def count_known(row: Sequence[str], known: Collection[str]) -> int:
    return len({name_key(cell) for cell in row if len(cell) < 200}.intersection(known))


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> int | None:
    """Return the index of the row that names the columns. `known` holds likely names' keys."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(widths):
        return None
    # A title, or a line such as "Category: returns", is much narrower than the table below it.
    usual = sorted(filter(None, widths))[sum(map(bool, widths)) * 3 // 4]
    counts = [count_known(row, known) for row in rows]
    wide = [index for index, width in enumerate(widths) if 2 * width > usual]
    named = [index for index, count in enumerate(counts) if count]
    for index in named:
        if counts[index] >= 2 and 2 * counts[index] >= max(counts):
            return index
    return next((index for index in named if index in wide), (named or wide)[0])


def column_names(origin: Origin, row: Sequence[str], line: int) -> tuple[str, ...]:
    """Return the header's names, trimmed, with `column 3` for a third column that has none."""
    if len(row) > MAX_COLUMNS:
        raise origin.error(line, TOO_WIDE)
    names = tuple(cell.strip() or _unnamed(index) for index, cell in enumerate(row))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise origin.error(line, f"two columns are named '{twice}'. Rename one")
    return names


def _unnamed(index: int) -> str:
    return f"column {index + 1}"


def without_furniture(batch: Batch) -> Batch:
    """Drop what is not data: blank rows, empty unnamed columns, a repeated header, a totals row."""
    for index, name in enumerate(batch.origin.header):
        if name == _unnamed(index) and _blank(batch.columns[name]).all():
            del batch.columns[name]
    blank = np.ones(len(batch), bool)
    for column in batch.columns.values():
        if blank.any():
            blank &= _blank(column)
    batch = batch.filter(~blank)
    if not len(batch):
        return batch
    keep = np.ones(len(batch), bool)
    name, first = next(iter(batch.columns.items()))
    if first.type == pa.string() and len(batch.columns) > 1:
        for row in rows_where(pc.ends_with(first, name)):
            keep[row] = [cell.lstrip("\ufeff") for cell in _row(batch, row)] != list(batch.columns)
    label, *figures = filter(None, _row(batch, len(batch) - 1))
    if _TOTAL.fullmatch(label) and all(map(_FIGURE.fullmatch, figures)):
        logger.warning("%s: left out as a totals row.", batch.origin.place(batch.lines[-1]))
        keep[-1] = False
    return batch.filter(keep)


def _row(batch: Batch, row: int) -> list[str]:
    cells = (values_of(column.slice(row, 1))[0] for column in batch.columns.values())
    return [(text_of(cell) or "").strip() for cell in cells]


def _blank(column: pa.Array) -> np.ndarray:
    if column.type == pa.string():
        return ~mask_of(pc.invert(pc.utf8_is_space(column)))
    return mask_of(column.is_null())
