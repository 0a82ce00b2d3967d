"""Parquet files among a monitor's logs, which are read where they lie."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.errors import InputError
from evalcore.events.clock import times_of
from evalcore.events.columns import sources_of
from evalcore.events.kinds import TEXT_COLUMNS
from evalcore.events.reading import Stretch
from evalcore.monitoring.log_files import TOKEN_PARTS, LogFile, LogFormat
from evalcore.tables.batch import Batch, BrokenRow, ReadOptions
from evalcore.tables.limits import MB
from evalcore.tables.reader import missing_column

_ROWS, _ROWS_WITH_TEXT = 131_072, 4096
_LENIENT = ReadOptions(lenient=True)


@contextmanager
def _opened(path: Path | str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=MB, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def _raw_columns(file: pq.ParquetFile, form: LogFormat, names: Collection[str]) -> list[str]:
    return sources_of(file.schema_arrow.names, [s for name in names for s in form.spellings(name)])


def _legible_columns(file: pq.ParquetFile) -> list[str]:
    return [column.name for column in file.schema_arrow if column.type != pa.binary()]


def holds_labels(kind: pa.DataType) -> bool:
    """Whether a column of this type could name a slice."""
    is_text = kind in (pa.string(), pa.large_string()) or pa.types.is_dictionary(kind)
    return bool(is_text or pa.types.is_boolean(kind) or pa.types.is_integer(kind))


def index_file(path: Path, form: LogFormat) -> LogFile:
    """Return a record of which times each row group holds."""
    stat = path.stat()
    record = LogFile(path=str(path), reading=form.signature, done=True, has_header=True)
    record.size, record.modified, record.groups = stat.st_size, stat.st_mtime_ns, {}
    rows = 0
    with _opened(path) as file:
        header = file.schema_arrow.names
        for name in ["timestamp", *form.mapping]:
            if not _raw_columns(file, form, [name]):
                raise missing_column(str(path), form.spellings(name)[0], header)
        record.columns = form.kept_names(header)
        labels = (column.name for column in file.schema_arrow if holds_labels(column.type))
        record.labels = form.kept_names(labels)
        clock = _raw_columns(file, form, ["timestamp"])
        for group in range(file.num_row_groups):
            found = []
            for part in file.iter_batches(_ROWS, [group], clock):
                for batch in _timed(form, part):
                    record.set_aside([BrokenRow(rows + at, cause) for at, cause in batch.broken])
                    if len(times := times_of(batch.table)):
                        found.append((int(times.min()), int(times.max()), len(times)))
                rows += len(part)
            if found:
                firsts, lasts, counts = zip(*found, strict=True)
                record.groups[group] = (min(firsts), max(lasts), sum(counts))
    return record


def _timed(form: LogFormat, part: pa.RecordBatch) -> Iterator[Batch]:
    return form.read(pa.Table.from_batches([part]), _LENIENT, ["timestamp"])


def groups_between(record: LogFile, low: int, high: int) -> dict[int, Stretch]:
    groups = ((group, Stretch(*held)) for group, held in (record.groups or {}).items())
    return {group: held for group, held in groups if held.last >= low and held.first < high}


def scan_file(
    record: LogFile, form: LogFormat, names: Collection[str] | None, low: int, high: int
) -> Iterator[pa.Table]:
    """Yield the file's events of a time range, as `events.reading.scan_between` does."""
    if not (groups := list(groups_between(record, low, high))):
        return
    wanted = None
    if names is not None:
        wanted = {"timestamp", *names, *(TOKEN_PARTS if "tokens" in names else ())}
    rows = _ROWS if wanted and wanted.isdisjoint(TEXT_COLUMNS) else _ROWS_WITH_TEXT
    with _opened(record.path) as file:
        raw = _raw_columns(file, form, wanted) if wanted else _legible_columns(file)
        clock = _raw_columns(file, form, ["timestamp"])
        for part in file.iter_batches(rows, groups, raw):
            # Times first, so that only the rows of the range have their other columns converted.
            for timed in _timed(form, part.select(clock)):
                times = times_of(timed.table)
                inside = timed.lines[(times >= low) & (times < high)] - 1
                if len(inside):
                    kept = part if len(inside) == len(part) else part.take(inside)
                    for batch in form.read(pa.Table.from_batches([kept]), _LENIENT, wanted):
                        yield batch.table
