"""Keeping each version of a dataset that is used, as Parquet named by its content."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from tempfile import SpooledTemporaryFile

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.datasets import versions
from evalcore.datasets.columns import Columns
from evalcore.datasets.fingerprint import Fingerprint
from evalcore.datasets.reading import open_dataset
from evalcore.datasets.selection import select
from evalcore.errors import InputError
from evalcore.settings.dataset import DatasetSource
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.tables.limits import MB

logger = logging.getLogger(__name__)

ROW_GROUP = 5_000
_REPETITIVE = ["category", "difficulty", "language", "annotator"]


@dataclass(frozen=True)
class Snapshot:
    location: str
    version: str
    samples: int
    filled: dict[str, int]
    """For each column, how many samples have a value."""
    columns: Columns = field(default_factory=dict)
    """Which of the file's columns gave each field. Empty for a pinned version."""


def snapshot(store: Store, source: DatasetSource) -> Snapshot:
    """Store the samples that `source` selects, unless they are stored already."""
    whole = _pinned(store, source, source.version) if source.version else _save(store, source)
    if source.where is None:
        return whole
    tables = select(stored_tables(whole.location), source.where, str(source.path))
    part = keep(store, source, tables, source.where.describe())
    logger.info("Selected %d of %d samples.", part.samples, whole.samples)
    return replace(part, columns=whole.columns)


def _save(store: Store, source: DatasetSource) -> Snapshot:
    """Store the whole file as it is now, and give it the source's label if that is free."""
    with open_dataset(source) as file:
        logger.info("Reading %s.", file.describe())
        kept = replace(keep(store, source, file.tables()), columns=file.columns)
    if source.label:
        owner = versions.attach_label(store, versions.name_of(source), source.label, kept.version)
        if owner != kept.version:
            logger.warning(
                "%s has changed since it was labelled '%s'. The label stays with version %s.",
                *(source.path.name, source.label, owner),
            )
    return kept


def stored_version(store: Store, source: DatasetSource, reference: str) -> versions.Version:
    """Return the source's version that has this label or hash."""
    name = versions.name_of(source)
    found = versions.find_version(store, name, reference)
    if found is None and source.path.exists():
        _save(store, source)  # A fresh checkout has an empty store, but may hold that very content.
        found = versions.find_version(store, name, reference)
    if found is None:
        known = [", ".join(v.labels) or v.version for v in versions.history(store, name)[:10]]
        raise InputError(
            f"The store has no version '{reference}' of the dataset '{name}'. "
            f"Its newest versions: {', '.join(known) or 'none'}."
        )
    return found


def stored_tables(location: str) -> Iterator[pa.Table]:
    with files.open_parquet(location) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)


def _pinned(store: Store, source: DatasetSource, reference: str) -> Snapshot:
    found = stored_version(store, source, reference)
    logger.info("Using version %s of %s, as pinned.", found.version, found.name)
    location = versions.location_of(store, found.version)
    filled: dict[str, int] = {}
    for table in stored_tables(location):
        _count(table, filled)
    return Snapshot(location, found.version, found.samples, filled)


def _count(table: pa.Table, filled: dict[str, int]) -> None:
    for name in table.column_names:
        filled[name] = filled.get(name, 0) + len(table) - table[name].null_count


def keep(
    store: Store, source: DatasetSource, tables: Iterable[pa.Table], selection: str | None = None
) -> Snapshot:
    """Store samples as a version of the source's dataset."""
    fingerprint, writer = Fingerprint(), None
    filled: dict[str, int] = {}
    # The name depends on the last row, so the file is written aside first.
    with SpooledTemporaryFile(32 * MB) as draft:
        try:
            for table in tables:
                writer = writer or pq.ParquetWriter(
                    draft, table.schema, compression="zstd", use_dictionary=_REPETITIVE
                )
                writer.write_table(table, ROW_GROUP)
                fingerprint.add(table)
                _count(table, filled)
        finally:
            if writer:
                writer.close()
        version = fingerprint.version()
        location = versions.location_of(store, version)
        if not files.exists(location):
            draft.seek(0)
            with files.publish(location) as file:
                shutil.copyfileobj(draft, file)
    versions.record(
        store, versions.name_of(source), version, str(source.path), filled["id"], selection
    )
    return Snapshot(location, version, filled["id"], filled)
