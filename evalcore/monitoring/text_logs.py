"""Copying the new lines of a log file into the store, each exactly once."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from time import time_ns

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.events.clock import MICROSECOND, times_of
from evalcore.events.intake import without_bad_ids
from evalcore.events.journal import claim_ids, write_journal
from evalcore.events.kinds import LOG_PREFIX
from evalcore.events.reading import EARLIEST
from evalcore.events.upkeep import FILE_BYTES, compact
from evalcore.monitoring.gzipped import unpacked
from evalcore.monitoring.log_files import LogFile, LogFormat, save_file
from evalcore.monitoring.state import State, change
from evalcore.store.schema.monitors import monitors
from evalcore.store.store import Store
from evalcore.tables.batch import Batch, Origin, Position, ReadOptions
from evalcore.tables.decoding import detect_encoding
from evalcore.tables.formats import origin_of
from evalcore.tables.limits import MAX_COLUMNS

log = logging.getLogger(__name__)

FINISHED_AFTER = timedelta(days=1)
"""A writer's buffer can hold half a line through a quiet night."""
_MARK_BYTES = 1024
_DISORDER = timedelta(minutes=10) // MICROSECOND


def _mark(path: Path, end: int) -> str:
    with path.open("rb") as file:
        start = file.seek(max(0, end - _MARK_BYTES))
        return hashlib.sha256(file.read(end - start)).hexdigest()[:24]


class TextLogs:
    def __init__(self, store: Store, state: State, form: LogFormat, known: dict[str, LogFile]):
        self._store, self._state, self._form, self._known = store, state, form, known
        self._by_head: defaultdict[str, list[LogFile]] = defaultdict(list)
        self._head_sizes: set[int] = set()
        for file in known.values():
            self._remember(file)
        self._journaled = 0

    def _remember(self, file: LogFile) -> None:
        if file.groups is None and file.size:
            self._by_head[file.head].append(file)
            self._head_sizes.add(min(file.size, _MARK_BYTES))

    def copy(self, path: Path) -> None:
        self._copy(path, path)

    def copy_gzipped(self, path: Path) -> None:
        stat, end = path.stat(), _mark(path, path.stat().st_size)
        # Each rotation renames all the older files, which need not be unpacked again.
        for file in self._known.values():
            if file.done and file.packed_tail == end and file.is_unchanged(stat):
                self._save(file.model_copy(update={"path": str(path)}))
                return
        try:
            with unpacked(path) as content:
                self._copy(content, path)
        except EOFError:
            log.warning("%s is cut off, so it waits until it is whole.", path)

    def _copy(self, path: Path, source: Path) -> None:
        """`path` holds the content of `source`, and is the same file unless that is compressed."""
        stat = source.stat()
        size = stat.st_size if path == source else path.stat().st_size
        is_old = time_ns() - stat.st_mtime_ns > FINISHED_AFTER.total_seconds() * 1e9
        finished = is_old or path != source
        options = ReadOptions(encoding=self._form.monitor.encoding, lenient=True)
        origin = origin_of(path, options)
        by_lines = origin.format in ("csv", "jsonl")
        earlier = self._earlier_self(path, size) if by_lines else None
        file = earlier.model_copy() if earlier else LogFile(path="", reading="")
        if origin.format == "csv" and not options.encoding:
            # A spreadsheet's export may show its encoding only far down. It is searched once.
            file.encoding = file.encoding if earlier else detect_encoding(path)
            origin = origin if file.encoding == "utf-8" else replace(origin, encoding=file.encoding)
        file.path, file.reading, file.done = str(source), self._form.signature, False
        file.size, file.modified = size, stat.st_mtime_ns
        file.packed_size = file.packed_tail = None
        if path != source:
            file.packed_size, file.packed_tail = stat.st_size, _mark(source, stat.st_size)
        file.head, file.tail = _mark(path, min(file.size, _MARK_BYTES)), _mark(path, file.size)
        for batch in self._read_on(path, file, origin, finished=finished):
            self._commit(file, batch)
        if origin.format == "csv" and file.position[0] != file.size and not finished:
            # Many exports lack the last line end. A row that is being written is a recent one.
            long_before = file.modified // 1000 - FINISHED_AFTER // MICROSECOND
            for batch in self._read_on(path, file, origin, finished=True):
                if len(batch) != 1 or batch.broken or times_of(batch.table)[0] > long_before:
                    break
                self._commit(file, batch)
        file.done = finished or not by_lines or file.position[0] == file.size
        if origin.encoding == "utf-8" and file.position[0] < file.size and not file.done:
            log.info("The last line of %s is not finished, so it waits.", path)
        self._save(file)
        self._remember(file)  # Its compressed copy may lie beside it.

    def _save(self, file: LogFile) -> None:
        with self._store.write() as connection:
            save_file(self._store, connection, self._state.name, file)

    def _read_on(
        self, path: Path, file: LogFile, origin: Origin, *, finished: bool
    ) -> Iterator[Batch]:
        start = Position(*file.position)
        options = ReadOptions(
            encoding=origin.encoding, lenient=True, start=start, finished=finished
        )
        return map(without_bad_ids, self._form.read(path, options))

    def _earlier_self(self, path: Path, size: int) -> LogFile | None:
        """Return the record of a file that this one continues, under whatever name."""
        heads = (_mark(path, length) for length in self._head_sizes if length <= size)
        alike = (file for head in heads for file in self._by_head[head] if file.size <= size)
        same = [file for file in alike if _mark(path, file.size) == file.tail]
        return max(same, key=lambda file: (file.size, file.position), default=None)

    def _commit(self, file: LogFile, batch: Batch) -> None:
        """Store a batch together with the position after it."""
        events, kind = self._unread(file, batch.table), LOG_PREFIX + self._state.name
        self._describe(file, batch)
        with self._store.write() as connection:
            new = claim_ids(self._store, connection, kind, events)
            write_journal(connection, kind, new)
            save_file(self._store, connection, self._state.name, file)
            broken = monitors.c.broken + len(batch.broken)
            change(connection, self._state.name, broken=broken)
        self._journaled += new.nbytes
        if self._journaled > 4 * FILE_BYTES:
            compact(self._store)
            self._journaled = 0

    def _unread(self, file: LogFile, events: pa.Table) -> pa.Table:
        """An export that was written anew repeats old rows. Without ids, only their time tells."""
        if not len(events):
            return events
        times, replaced = times_of(events), self._known.get(file.path)
        if file.first is None:
            file.first = int(times.min())
            if replaced and replaced.first is not None and replaced.last is not None:
                is_rewritten = file.first <= max(replaced.first, replaced.last - _DISORDER)
                file.known_until = replaced.last if is_rewritten else None
            if file.known_until is not None:
                log.info("%s was written anew. Only its later rows are taken.", file.path)
        # One row from a clock that is years ahead must not make all later ones look old.
        newest = int(times[times <= file.modified // 1000].max(initial=EARLIEST))
        file.last = max(newest, file.last or EARLIEST, file.known_until or EARLIEST)
        if file.known_until is None:
            return events
        return events.filter(pc.or_(events["id"].is_valid(), pa.array(times > file.known_until)))

    def _describe(self, file: LogFile, batch: Batch) -> None:
        filled = (n for n, c in batch.columns.items() if c.null_count < len(c))
        names = {*file.columns, *filled, *self._form.kept_names(batch.origin.header)}
        file.columns, file.has_header = sorted(names)[:MAX_COLUMNS], bool(batch.origin.header)
        file.position = batch.position
        file.set_aside(batch.broken)
