"""Moving the journal to Parquet, and removing events by age or by user."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import ColumnElement, delete, func, select

from evalcore.events.clock import DAY, to_micros
from evalcore.events.columns import stack
from evalcore.events.kinds import LOG_PREFIX, RATING, REQUEST, SCORE, holds_requests
from evalcore.events.parts import Part, folder_of, load, open_part, write_file
from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.schema.events import event_ids, event_parts
from evalcore.store.store import Store
from evalcore.tables.limits import MAX_COLUMNS

FILE_BYTES = 32_000_000
"""How much goes in one file, before compression. This also bounds what a reader holds."""
_SMALL_FILE_BYTES = FILE_BYTES // 4
_PARTS_PER_FILE = 5000
_IDS_PER_QUERY = 5000
_LOCK = "events"
_part = event_parts.c
_LISTING = select(_part.id, _part.kind, _part.day, _part.size, _part.path).order_by(_part.id)


@contextmanager
def _rewriting(store: Store) -> Iterator[None]:
    with store.lock(_LOCK), store.lock(store.DELETING):
        yield


def maintain(store: Store, project: Project) -> None:
    """Apply the project's retention and compact the journal."""
    if retention := project.settings.events.retention:
        expire(store, datetime.now(UTC) - retention)
    compact(store)


def journal_bytes(store: Store) -> int:
    with store.read() as connection:
        return int(connection.scalar(select(func.sum(_part.size)).where(_part.path.is_(None))) or 0)


def compact(store: Store) -> None:
    """Move the journal to Parquet. A day's small file is extended, so that files stay few."""
    with _rewriting(store):
        _compact(store)


def _compact(store: Store) -> None:
    with store.read() as connection:
        waiting = select(_part.kind, _part.day).where(_part.path.is_(None)).distinct()
        days = connection.execute(waiting).all()
    for kind, day in days:
        small = _part.path.is_(None) | (_part.size < _SMALL_FILE_BYTES)
        parts = _list(store, (_part.kind == kind) & (_part.day == day) & small)
        for group, tables in _groups(store, parts):
            _replace(store, group, stack(tables))
        _sweep(store, kind, day)


def _groups(store: Store, parts: Sequence[Part]) -> Iterator[tuple[list[Part], list[pa.Table]]]:
    group: list[Part] = []
    tables: list[pa.Table] = []
    size, names = 0, set()
    for part in parts:
        events = _load(store, part)
        size += part.size
        names.update(events.column_names)
        full = size > FILE_BYTES or len(names) > MAX_COLUMNS or len(group) >= _PARTS_PER_FILE
        if full and group:
            yield group, tables
            group, tables, size, names = [], [], part.size, set(events.column_names)
        group.append(part)
        tables.append(events)
    if group:
        yield group, tables


def expire(store: Store, before: datetime) -> int:
    """Remove the requests, scores and ratings of the days that ended by `before`."""
    expiring = _part.kind.in_([REQUEST, SCORE, RATING]) | _part.kind.startswith(LOG_PREFIX)
    return _remove(store, expiring & (_part.day < to_micros(before) // DAY))


def remove_kind(store: Store, kind: str) -> int:
    return _remove(store, _part.kind == kind)


def _remove(store: Store, where: ColumnElement[bool]) -> int:
    removed = 0
    with _rewriting(store):
        parts = _list(store, where)
        for part in parts:
            gone = _load(store, part, ["timestamp", "id"])
            _replace(store, [part], gone.slice(0, 0), _ids(gone))
            removed += len(gone)
        for kind, day in {(part.kind, part.day) for part in parts}:
            _sweep(store, kind, day)
    return removed


def erase_user(
    store: Store, user: str, anonymous: Sequence[str] = ()
) -> dict[str, list[str | None]]:
    """Remove every event of one user, from disk too. Return the ids of those events by kind.

    `anonymous` are the ids of requests that are theirs although they name no user.
    """
    erased: dict[str, list[str | None]] = {}
    with _rewriting(store):
        _compact(store)
        parts = _list(store, _part.path.is_not(None))
        for part in parts:
            named = anonymous if holds_requests(part.kind) else ()
            owners = _load(store, part, ["user", "id"] if named else ["user"])
            if pc.any(theirs := _is(owners, user, named)).as_py():
                events = _load(store, part)
                ids = _ids(events.filter(theirs))
                _replace(store, [part], events.filter(pc.invert(theirs)), ids)
                erased.setdefault(part.kind, []).extend(ids)
        listed = {store.location(part.path) for part in _list(store, _part.path.is_not(None))}
        _remove_unlisted(store.location("events"), listed)
    if not store.is_postgres:
        with store.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return erased


def _is(events: pa.Table, user: str, anonymous: Sequence[str]) -> pa.ChunkedArray:
    users, ids = (
        events[name].cast(pa.string())
        if name in events.column_names
        else pa.nulls(len(events), pa.string())
        for name in ("user", "id")
    )
    return pc.coalesce(pc.equal(users, user), pc.is_in(ids, pa.array(anonymous, pa.string())))


def _ids(events: pa.Table) -> list[str | None]:
    return events["id"].to_pylist() if "id" in events.column_names else [None] * len(events)


def _list(store: Store, where: ColumnElement[bool]) -> Sequence[Part]:
    with store.read() as connection:
        return connection.execute(_LISTING.where(where)).all()


def _load(store: Store, part: Part, columns: Sequence[str] | None = None) -> pa.Table:
    if not part.path:
        with store.read() as connection:
            part = connection.execute(select(event_parts).where(_part.id == part.id)).one()
    return load(open_part(store, part), columns)


def _replace(
    store: Store, parts: Sequence[Part], events: pa.Table, forget: Sequence[str | None] = ()
) -> None:
    """Put one file in the place of some parts of a day, at a stroke. `_sweep` removes theirs."""
    kind = parts[0].kind
    row = write_file(store, kind, events) if len(events) else None
    with store.write() as connection:
        if not store.is_postgres:
            # Otherwise deleted text lingers in free pages, where no erasure could reach it.
            connection.exec_driver_sql("PRAGMA secure_delete = ON")
        connection.execute(delete(event_parts).where(_part.id.in_([part.id for part in parts])))
        if row:
            connection.execute(event_parts.insert().values(id=parts[0].id, **row))
        for start in range(0, len(forget), _IDS_PER_QUERY):
            some = event_ids.c.id.in_(forget[start : start + _IDS_PER_QUERY])
            connection.execute(delete(event_ids).where(some, event_ids.c.kind == kind))


def _sweep(store: Store, kind: str, day: int) -> None:
    """Remove a day's files that are not listed: replaced ones, and any that a crash left."""
    parts = _list(store, (_part.kind == kind) & (_part.day == day) & _part.path.is_not(None))
    folder = store.location(folder_of(kind, day))
    _remove_unlisted(folder, {store.location(part.path) for part in parts})


def _remove_unlisted(folder: str, listed: set[str]) -> None:
    if not listed:
        files.remove(folder)
        return
    system = files.filesystem(folder)
    for path in system.find(folder):
        if path not in listed and f"s3://{path}" not in listed:
            system.rm(path)
