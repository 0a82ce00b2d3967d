"""The events that a monitor's metrics read: its requests, their scores, and users' ratings."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.events import reading
from evalcore.events.columns import select
from evalcore.events.kinds import LOG_PREFIX, RATING, REQUEST, REQUEST_FIELDS, SCORE, standard_name
from evalcore.events.reading import EARLIEST, Stretch, find_events, scan_between
from evalcore.monitoring.log_files import LogFile, LogFormat, known_files
from evalcore.monitoring.parquet_logs import groups_between, holds_labels, scan_file
from evalcore.settings.monitor import RATING_COLUMN, Monitor, Reads
from evalcore.store.cache import content_key
from evalcore.store.store import Store
from evalcore.tables.cells import column_of

Names = Collection[str] | None
_NO_SLICE = REQUEST_FIELDS.keys() - {"model"} | {"event", "panel"}


@dataclass
class Stream:
    """Stored events of one kind. Times are microseconds, and a range leaves out its end."""

    store: Store
    kind: str

    @property
    def may_repeat(self) -> bool:
        """Whether an id can occur twice. The store takes each only once."""
        return False

    def name_of(self, column: str) -> str:
        """Return the name under which a column that the monitor's file names is kept."""
        return standard_name(column, {})

    def stretches(self, low: int, high: int) -> list[Stretch]:
        return reading.stretches(self.store, self.kind, low, high)

    def scan(self, names: Names, low: int, high: int) -> Iterator[pa.Table]:
        return scan_between(self.store, self.kind, names, low, high)

    def count_before(self, time: int) -> int:
        """Only the parts that reach across `time`, or across one that does, are read."""
        held, cut = sorted(self.stretches(EARLIEST, time), key=lambda part: -part.last), time
        for part in held:
            cut = min(cut, part.first) if part.last >= cut else cut
        read = sum(map(len, self.scan([], cut, time))) if cut < time else 0
        return read + sum(part.events for part in held if part.last < cut)

    def slice_columns(self, low: int, high: int) -> list[str]:
        """Return the columns of a range that could name a slice, such as the model."""
        first = next(scan_between(self.store, self.kind, None, low, high), pa.table({}))
        names = (column.name for column in first.schema if holds_labels(column.type))
        return [name for name in names if name not in _NO_SLICE]


@dataclass
class Logs(Stream):
    form: LogFormat
    parquet: list[LogFile] = field(default_factory=list)

    @property
    def may_repeat(self) -> bool:
        return any("id" in file.columns for file in self.parquet)

    def name_of(self, column: str) -> str:
        return standard_name(column, self.form.monitor.columns)

    def stretches(self, low: int, high: int) -> list[Stretch]:
        groups = (groups_between(file, low, high) for file in self.parquet)
        return [*super().stretches(low, high), *(held for g in groups for held in g.values())]

    def scan(self, names: Names, low: int, high: int) -> Iterator[pa.Table]:
        yield from super().scan(names, low, high)
        for file in self.parquet:
            yield from scan_file(file, self.form, names, low, high)

    def slice_columns(self, low: int, high: int) -> list[str]:
        files = (file for file in self.parquet if groups_between(file, low, high))
        labels = {name for file in files for name in file.labels} - _NO_SLICE
        return sorted(labels.union(super().slice_columns(low, high)))


@dataclass
class Scores(Stream):
    panel: str
    """Tells this monitor's scores, under its present scorers, from all others."""
    requests: Stream

    def name_of(self, column: str) -> str:
        return self.requests.name_of(column)

    def scan(self, names: Names, low: int, high: int) -> Iterator[pa.Table]:
        for events in super().scan(None if names is None else ["panel", *names], low, high):
            panels = select(events, {"panel": "text"})["panel"]
            if len(own := events.filter(pc.equal(panels, self.panel))):
                yield own


@dataclass
class Ratings(Stream):
    """Ratings, with the columns of the requests that they are about."""

    requests: Stream

    def name_of(self, column: str) -> str:
        return "rating" if column == RATING_COLUMN else self.requests.name_of(column)

    def scan(self, names: Names, low: int, high: int) -> Iterator[pa.Table]:
        borrowed = set(names or ()) - {"rating", "event", "id"}
        for ratings in super().scan(None if names is None else ["event", *names], low, high):
            if borrowed:
                ids = select(ratings, {"event": "text"})["event"].to_pylist()
                rated = find_events(self.store, sorted(set(ids) - {None}))
                ratings = ratings.drop_columns(borrowed.intersection(ratings.column_names))
                for name in borrowed:
                    values = column_of([rated.get(event, {}).get(name) for event in ids])
                    ratings = ratings.append_column(name, values)
            yield ratings

    def slice_columns(self, low: int, high: int) -> list[str]:
        return self.requests.slice_columns(low, high)


@dataclass(frozen=True)
class Streams:
    requests: Stream
    scores: Scores
    ratings: Ratings

    def __getitem__(self, reads: Reads) -> Stream:
        stream: Stream = getattr(self, reads)
        return stream


def open_streams(store: Store, monitor: Monitor, zone: ZoneInfo) -> Streams:
    requests = Stream(store, REQUEST)
    if monitor.source:
        parquet = [file for file in known_files(store, monitor.name).values() if file.groups]
        requests = Logs(store, LOG_PREFIX + monitor.name, LogFormat(monitor, zone), parquet)
    scorers = [(s.name, s.options()) for s in monitor.scoring.scorers] if monitor.scoring else []
    scores = Scores(store, SCORE, content_key(monitor.name, scorers)[:12], requests)
    ratings = Ratings(store, RATING, requests)
    if not monitor.source and monitor.watches_only_ratings:
        requests = Stream(store, RATING)
    return Streams(requests, scores, ratings)
