"""Taking feedback in, from the live application or from a file."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa

from evalcore.errors import InputError
from evalcore.events.intake import MAX_BATCH_EVENTS, Receipt, Rejection
from evalcore.feedback.fields import FIELDS, validate
from evalcore.feedback.handlers import enrol_handlers
from evalcore.feedback.identity import Identities
from evalcore.feedback.linking import LINKED_AT_ONCE
from evalcore.feedback.storing import REUSED_ID, Stored, store_rows
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.tables.batch import Batch, BrokenRow, Origin, ReadOptions
from evalcore.tables.reader import read_table

log = logging.getLogger(__name__)

# Large enough to spread the cost of a commit, and small enough to keep other writers waiting
# for no more than a second or so.
_ROWS_PER_COMMIT, _BYTES_PER_COMMIT = 50_000, 24_000_000


@dataclass(frozen=True)
class FeedbackReceipt(Receipt):
    ids: list[str | None]
    """For each item its id, or None if it was rejected."""


@dataclass
class Imported:
    stored: Stored = field(default_factory=Stored)
    refused: list[BrokenRow] = field(default_factory=list)
    origin: Origin | None = None
    unused_columns: dict[str, None] = field(default_factory=dict)

    def refusals(self) -> list[str]:
        """Return the place and the cause of each row that was left out."""
        return [str(self.origin.error(*row)) for row in sorted(self.refused) if self.origin]


def _tables(
    batches: Iterable[Batch], identities: Identities, outcome: Imported
) -> Iterator[pa.Table]:
    for read in batches:
        outcome.unused_columns |= {name: None for name in read.columns if name not in FIELDS}
        batch = validate(read)
        outcome.origin = batch.origin
        outcome.refused += batch.broken
        if len(batch):
            yield pa.table(
                batch.columns | identities.complete(batch.columns) | {"line": batch.lines}
            )


def _store_all(
    store: Store, project: Project, tables: Iterable[pa.Table], outcome: Imported
) -> None:
    enrol_handlers(store, project)
    held: list[pa.Table] = []
    parts = (t.slice(at, LINKED_AT_ONCE) for t in tables for at in range(0, len(t), LINKED_AT_ONCE))
    for part in parts:
        held.append(part)
        rows, size = sum(map(len, held)), sum(each.nbytes for each in held)
        linked = rows - sum(each["event"].null_count for each in held)
        if rows >= _ROWS_PER_COMMIT or size >= _BYTES_PER_COMMIT or linked >= LINKED_AT_ONCE:
            store_rows(store, pa.concat_tables(held), outcome.stored)
            held = []
    if held:
        store_rows(store, pa.concat_tables(held), outcome.stored)
    outcome.refused += [BrokenRow(line, REUSED_ID) for line in outcome.stored.reused_ids]


def receive(store: Store, project: Project, records: Sequence[Any]) -> FeedbackReceipt:
    """Commit the sound ones of some pieces of feedback."""
    if len(records) > MAX_BATCH_EVENTS:
        raise InputError(f"A batch may hold {MAX_BATCH_EVENTS:,} pieces of feedback at most.")
    outcome = Imported()
    read = read_table(list(records), FIELDS, zone=project.zone, options=ReadOptions(lenient=True))
    tables = list(_tables(read, Identities(in_file=False), outcome))
    _store_all(store, project, tables, outcome)
    ids: list[str | None] = [None] * len(records)
    for table in tables:
        for line, name in zip(table["line"].to_pylist(), table["id"].to_pylist(), strict=True):
            ids[line - 1] = name
    rejected = [Rejection(line - 1, cause) for line, cause in sorted(outcome.refused)]
    for rejection in rejected:
        ids[rejection.index] = None
    stored = outcome.stored
    return FeedbackReceipt(stored.added, stored.duplicates + stored.erased, rejected, ids)


def import_file(
    store: Store,
    project: Project,
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Imported:
    """Add a file's feedback. Unless `skip_invalid`, one invalid row means that none is added."""
    options = ReadOptions(sheet, encoding, lenient=skip_invalid, finished=True)
    read = read_table(
        path, FIELDS, columns=columns, others=True, zone=project.zone, options=options
    )
    outcome = Imported()
    with TemporaryFile() as spool:
        try:
            checked = _spooled(_tables(read, Identities(in_file=True), outcome), spool)
        except InputError as error:
            raise InputError(f"{error} Nothing was imported.{_unused(outcome)}") from None
        if outcome.unused_columns:
            log.warning("%s", _unused(outcome).strip())
        _store_all(store, project, checked, outcome)
    return outcome


def _unused(outcome: Imported) -> str:
    names = ", ".join(name[:40] for name in list(outcome.unused_columns)[:20])
    return names and f" These columns are not used: {names}. Assign one with --column FIELD=COLUMN."


def _spooled(tables: Iterator[pa.Table], file: IO[bytes]) -> Iterator[pa.Table]:
    """Go through all the tables now, keeping them on disk, and return them for a second pass."""
    if (first := next(tables, None)) is None:
        return iter([])
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(file, first.schema, options=options) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    file.seek(0)
    return (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(file))
