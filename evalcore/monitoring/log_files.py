"""A monitor's log files: finding them, and the record of how far each was read."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from stat import S_ISREG
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import Connection, select

from evalcore.events.intake import standardize
from evalcore.events.kinds import REQUEST_FIELDS, standard_name
from evalcore.settings.monitor import Monitor
from evalcore.store.cache import content_key
from evalcore.store.schema.monitors import monitor_files
from evalcore.store.store import Store
from evalcore.tables.batch import Batch, BrokenRow, ReadOptions
from evalcore.tables.reader import Field, read_table

KEPT_CAUSES = 10
TOKEN_PARTS = ("input_tokens", "output_tokens")


class LogFile(BaseModel):
    path: str
    reading: str
    """The signature of the settings under which it was read."""
    size: int = 0
    modified: int = 0
    packed_size: int | None = None
    packed_tail: str | None = None
    """Of the file on disk, if it is compressed. The other fields describe its content."""
    done: bool = False
    """Nothing is left to read, unless its size or time changes."""
    head: str = ""
    tail: str = ""
    """Hashes of its first and last bytes, by which it is known again after it grew or moved."""
    encoding: str = "utf-8"
    position: tuple[int, int] = (0, 0)
    first: int | None = None
    last: int | None = None
    known_until: int | None = None
    """If it was written anew: the time up to which its rows had been read before."""
    columns: list[str] = []
    labels: list[str] = []
    """For Parquet: those of the columns that could name a slice."""
    has_header: bool = False
    broken: list[BrokenRow] = []
    """The latest of them."""
    broken_count: int = 0
    groups: dict[int, tuple[int, int, int]] | None = None
    """For Parquet: each row group's first and last time, and its number of events."""

    def is_unchanged(self, stat: os.stat_result) -> bool:
        return (self.packed_size or self.size, self.modified) == (stat.st_size, stat.st_mtime_ns)

    def set_aside(self, rows: list[BrokenRow]) -> None:
        self.broken_count += len(rows)
        self.broken = [*self.broken, *rows][-KEPT_CAUSES:]


@dataclass(frozen=True)
class LogFormat:
    """How a monitor's files are turned into requests with the standard columns."""

    monitor: Monitor
    zone: ZoneInfo

    @cached_property
    def signature(self) -> str:
        monitor = self.monitor
        return content_key(monitor.source, monitor.columns, monitor.encoding, self.zone.key)

    @cached_property
    def mapping(self) -> dict[str, str]:
        return {standard_name(name, {}): own for name, own in self.monitor.columns.items()}

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields = dict.fromkeys(self.mapping, Field("any")) | REQUEST_FIELDS
        return fields | {"timestamp": replace(fields["timestamp"], required=True)}

    def spellings(self, name: str) -> list[str]:
        """Return what a file may call the column that is kept as `name`."""
        if name in self.mapping:
            return [self.mapping[name]]
        return [name, *self.fields[name].aliases] if name in self.fields else [name]

    def kept_names(self, header: Iterable[str]) -> list[str]:
        names = {standard_name(name, self.monitor.columns) for name in header}
        return sorted(names | ({"tokens"} if names.intersection(TOKEN_PARTS) else set()))

    def read(
        self, source: Any, options: ReadOptions, only: Collection[str] | None = None
    ) -> Iterator[Batch]:
        fields = {name: f for name, f in self.fields.items() if only is None or name in only}
        mapping = {name: own for name, own in self.mapping.items() if name in fields}
        batches = read_table(
            source, fields, columns=mapping, others=True, zone=self.zone, options=options
        )
        return map(standardize, batches)


def matching_files(monitor: Monitor) -> dict[str, os.stat_result]:
    """Return the files of the monitor's `source`, the one that was written longest ago first."""
    found = {}
    for pattern in monitor.source:
        # A folder's real name may hold brackets, so only what does not exist is a pattern.
        root = next(path for path in (pattern, *pattern.parents) if path.exists())
        rest = "*" if root == pattern else str(pattern.relative_to(root))
        hits = (path for path in root.glob(rest) if not path.name.startswith((".", "_")))
        for path in [pattern] if pattern.is_file() else hits:
            with suppress(FileNotFoundError):
                if S_ISREG((stat := path.stat()).st_mode):
                    found[str(path)] = stat
    return dict(sorted(found.items(), key=lambda item: (item[1].st_mtime_ns, item[0])))


def known_files(store: Store, name: str) -> dict[str, LogFile]:
    query = select(monitor_files.c.progress).where(monitor_files.c.monitor == name)
    with store.read() as connection:
        files = [LogFile.model_validate_json(text) for text in connection.scalars(query)]
    return {file.path: file for file in files}


def broken_lines(store: Store, name: str) -> list[tuple[str, int, str]]:
    """Return the file, line and cause of the latest lines that were set aside."""
    files = sorted(known_files(store, name).values(), key=lambda file: file.modified)
    return [(file.path, *row) for file in files for row in file.broken][-KEPT_CAUSES:]


def save_file(store: Store, connection: Connection, name: str, file: LogFile) -> None:
    values = {"progress": file.model_dump_json()}
    insert = store.insert(monitor_files).values(monitor=name, path=file.path, **values)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["monitor", "path"], set_=values)
    )
