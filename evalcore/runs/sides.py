"""The result rows that stand on one side of a comparison."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.errors import InputError
from evalcore.runs.manifest import Record
from evalcore.runs.records import Run
from evalcore.runs.scored import Mask, Positions, Scored
from evalcore.scorers.description import ScorerDescription
from evalcore.store import files

_ASKED = ("input", "messages", "reference_context")
_EXPECTED = ("reference", "keywords", "key_points", "answerable")
CONTENT = (*_ASKED, *_EXPECTED)
"""A sample has changed when one of these has."""
_BATCH_ROWS = 5000


class Origin(Record):
    """Where rows came from, and what scored them."""

    run: str
    scorers: list[ScorerDescription]
    dataset_version: str | None = None
    repeats: int = 1
    adopted: bool = False
    """The rows are only those of samples that the baseline lacked until this run."""

    @classmethod
    def of(cls, run: Run) -> Self:
        manifest = run.manifest
        return cls(
            run=run.id,
            scorers=manifest.scorers,
            dataset_version=manifest.dataset.version,
            repeats=manifest.suite.get("repeats", 1),
        )

    def lacks(self, scorers: Sequence[ScorerDescription]) -> list[str]:
        """Return the names of the scorers that did not score these rows as they would now."""
        signatures = {scorer.name: scorer.signature for scorer in self.scorers}
        return [each.name for each in scorers if signatures.get(each.name) != each.signature]


class Side(Scored):
    """Rows in a table, a Parquet file or some of its row groups. A column it lacks is null."""

    def __init__(
        self, origin: Origin, source: str | pa.Table, row_groups: Sequence[int] | None = None
    ) -> None:
        self.origin = origin
        self._source = source
        self._scores = {}
        if isinstance(source, str):
            with files.open_parquet(source) as file:
                self.schema = file.schema_arrow
                groups = range(file.num_row_groups) if row_groups is None else row_groups
                self._sizes = {group: file.metadata.row_group(group).num_rows for group in groups}
        else:
            self.schema, self._sizes = source.schema, {0: source.num_rows}
        self.answers = sum(self._sizes.values())
        self.columns = self.schema.names
        self.content = {field: field for field in CONTENT if field in self.columns}

    @classmethod
    def of(cls, run: Run) -> Self:
        if not files.exists(run.results):
            cause = "has not finished" if run.verdict is None else "was pruned"
            raise InputError(f"Run {run.id} {cause}, so it has no results to compare.")
        return cls(Origin.of(run), run.results)

    def column(self, name: str) -> pa.ChunkedArray:
        if name not in self.columns:
            return pa.chunked_array([pa.nulls(self.answers, pa.string())])
        if not isinstance(self._source, str):
            return self._source.column(name)
        with files.open_parquet(self._source) as file:
            return file.read_row_groups(list(self._sizes), [name]).column(name)

    def batches(
        self, columns: Sequence[str] | None = None, only: Mask | None = None
    ) -> Iterator[pa.Table]:
        """Yield the rows, or `only` some, in order and a few thousand at a time."""
        wanted = np.ones(self.answers, dtype=np.bool_) if only is None else only
        if not isinstance(self._source, str):
            yield self._source.select(columns or self.columns).filter(wanted)
            return
        masks = np.split(wanted, np.cumsum(list(self._sizes.values())))
        with files.open_parquet(self._source) as file:
            for group, mask in zip(self._sizes, masks, strict=False):
                if mask.any():
                    table = file.read_row_group(group, columns)
                    table = table if mask.all() else table.filter(mask)
                    for start in range(0, len(table), _BATCH_ROWS):
                        yield table.slice(start, _BATCH_ROWS)

    def rows(self, positions: Positions, columns: Sequence[str]) -> dict[int, dict[str, Any]]:
        """Return a few rows by position, with None for a column that is not there."""
        only = np.zeros(self.answers, dtype=np.bool_)
        only[positions] = True
        batches = self.batches([name for name in columns if name in self.columns], only)
        rows = [dict.fromkeys(columns) | row for batch in batches for row in batch.to_pylist()]
        return dict(zip(np.flatnonzero(only).tolist(), rows, strict=True))

    def flag(self, name: str, *, default: bool = False) -> Mask:
        return np.asarray(self.column(name).cast(pa.bool_()).fill_null(default))

    @cached_property
    def replied(self) -> Mask:
        return np.asarray(pc.not_equal(self.column("status"), "error").fill_null(True))

    @cached_property
    def unit_codes(self) -> Positions:
        return np.arange(self.samples) if self.units is None else self.units

    def fingerprints(self, fields: Sequence[str]) -> NDArray[np.int64]:
        """Return a hash of these content fields for each row. It holds only within this process."""
        hashes = [np.empty(0, dtype=np.int64)]
        for batch in self.batches([self.content[field] for field in fields]):
            texts = [_as_text(column) for column in batch.columns]
            hashes.append(hash_texts(pc.binary_join_element_wise(*texts, "\x1e")))
        return np.concatenate(hashes)


def hash_texts(texts: pa.ChunkedArray) -> NDArray[np.int64]:
    """Python's keyed 64-bit hash: several times faster than any digest in hashlib."""
    return np.fromiter(map(hash, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_list(column.type):
        column = pc.binary_join(column, "\x1f")
    return column.cast(pa.string()).fill_null("")
