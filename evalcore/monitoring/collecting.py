"""Catching up with a monitor's log files, and checking that they hold what it watches."""

import logging
import os
from difflib import get_close_matches
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import delete

from evalcore.errors import InputError
from evalcore.events.kinds import REQUEST_FIELDS, standard_name
from evalcore.monitoring.gzipped import is_gzipped
from evalcore.monitoring.log_files import LogFile, LogFormat, known_files, matching_files, save_file
from evalcore.monitoring.parquet_logs import index_file
from evalcore.monitoring.state import State, change, forget_logs
from evalcore.monitoring.text_logs import TextLogs
from evalcore.settings.monitor import Monitor
from evalcore.store.schema.monitors import monitor_files, monitors
from evalcore.store.store import Store
from evalcore.tables.formats import format_of
from evalcore.tables.reader import matching

log = logging.getLogger(__name__)


def collect(store: Store, state: State, zone: ZoneInfo) -> None:
    """Take in what the files have gained.

    Until a window has been handled, a fault is raised, while it can be mended at no loss. Later
    it is a warning, because one bad file must not stop the watch over the others.
    """
    form, is_new = LogFormat(state.monitor, zone), state.watermark is None
    known = known_files(store, state.name)
    if is_new and any(file.reading != form.signature for file in known.values()):
        forget_logs(store, state.name)
        known = {}
    paths = matching_files(state.monitor)
    if not paths:
        sources = ", ".join(map(str, state.monitor.source))
        _complain(InputError(f"No file matches the source {sources}."), is_new)
    unchanged = {path for path, stat in paths.items() if _is_read(known.get(path), stat, form)}
    _drop_indexes(store, state, [known[path] for path in known.keys() - unchanged])
    text_logs = TextLogs(store, state, form, known)
    for path in [Path(path) for path in paths if path not in unchanged]:
        try:
            if is_gzipped(path):
                text_logs.copy_gzipped(path)
            elif format_of(path) == "parquet":
                _index(store, state, form, path, known.get(str(path)))
            else:
                text_logs.copy(path)
        except InputError as error:
            _complain(error, is_new)
        except FileNotFoundError:
            log.info("%s was moved while it was read. The next call goes on with it.", path)
    if is_new:
        _check_files(state.monitor, list(known_files(store, state.name).values()))


def _complain(error: InputError, is_new: bool) -> None:
    if is_new:
        raise error
    log.warning("%s", error)


def _is_read(file: LogFile | None, stat: os.stat_result, form: LogFormat) -> bool:
    if file is None or not file.done or (file.groups and file.reading != form.signature):
        return False
    return file.is_unchanged(stat)


def _drop_indexes(store: Store, state: State, changed: list[LogFile]) -> None:
    """The record of a text log stays, in case its file turns up again under another name."""
    own = delete(monitor_files).where(monitor_files.c.monitor == state.name)
    with store.write() as connection:
        for file in changed:
            if file.groups is not None:
                connection.execute(own.where(monitor_files.c.path == file.path))


def _index(store: Store, state: State, form: LogFormat, path: Path, before: LogFile | None) -> None:
    file = index_file(path, form)
    newly_broken = max(0, file.broken_count - (before.broken_count if before else 0))
    with store.write() as connection:
        save_file(store, connection, state.name, file)
        change(connection, state.name, broken=monitors.c.broken + newly_broken)


def _check_files(monitor: Monitor, files: list[LogFile]) -> None:
    sound = [file for file in files if file.groups or file.first is not None]
    if not sound:
        for file in files:
            for line, cause in file.broken:
                raise InputError(
                    f"No line of {file.path} could be read. Line {line}: {cause}. "
                    "If a column has another name, map it, as in `columns: {timestamp: NAME}`."
                )
        return
    present = sorted({name for file in sound for name in file.columns})
    wanted = {
        column: metric.aggregate == "rate"
        for metric in monitor.metrics.values()
        if metric.reads == "requests"
        for column in filter(None, [metric.column, metric.by or monitor.by])
    }
    kept = {column: standard_name(column, monitor.columns) for column in wanted}
    missing = [c for c, name in kept.items() if not matching(present, [name, name.split(".")[0]])]
    unused = sorted(set(present) - {"timestamp", *kept.values()})
    for column in missing:
        near = get_close_matches(column, unused, n=1, cutoff=0.8)
        # Lines of JSON leave out what is not set, and a log may have no error yet.
        is_certain = all(file.has_header for file in sound) and kept[column] not in REQUEST_FIELDS
        if near or is_certain or (len(missing) == len(wanted) and not wanted[column]):
            hint = f"Did you mean '{near[0]}'? " if near else ""
            raise InputError(
                f"{sound[0].path} has no column '{column}'. {hint}"
                f"Its columns: {', '.join(name[:40] for name in present[:30])}."
            )
