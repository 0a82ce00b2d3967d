"""Copying one store into another while it is in use: backups, restores and moves to PostgreSQL."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, func, insert, select

from evalcore.errors import InputError
from evalcore.store import files
from evalcore.store.schema import all_tables
from evalcore.store.store import DATABASE_FILE, Store

_ROWS_AT_ONCE = 2000
# The database is copied row by row; the rest belongs to the processes of one machine.
_NOT_DATA = (DATABASE_FILE, "locks/", "prefect/")


def back_up(store: Store, folder: Path) -> int:
    """Write a copy with a SQLite database. The folder appears only when the copy is whole."""
    if folder.is_relative_to(store.root):
        raise InputError(f"{folder} lies inside the store. Choose a folder outside it.")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        with Store(Path(scratch, "store")) as copy:
            count = _copy_store(store, copy)
        Path(copy.root).replace(folder)
    return count


def restore_backup(store: Store, folder: Path) -> int:
    if not (folder / DATABASE_FILE).is_file():
        raise InputError(f"{folder} is not a backup: it has no {DATABASE_FILE}.")
    with Store(folder) as backup:
        return _copy_store(backup, store)


def _copy_store(source: Store, destination: Store) -> int:
    """Fill an empty store with the state of `source` at one moment. Return how many files."""
    tables = all_tables().sorted_tables
    with source.lock(source.DELETING), destination.write() as writer:
        if any(writer.scalar(select(func.count()).select_from(table)) for table in tables):
            raise InputError(
                f"The store {destination.root} already holds data; nothing was copied."
            )
        # Rows first: journals move into files, never back, so later files hold at least as much.
        with source.snapshot() as reader:
            for table in tables:
                _copy_rows(table, reader, writer)
        names = [
            location.removeprefix(f"{source.root}/") for location in files.list_files(source.root)
        ]
        return sum(
            _copy_file(name, source, destination)
            for name in names
            if not name.startswith(_NOT_DATA)
        )


def _copy_rows(table: Table, reader: Connection, writer: Connection) -> None:
    rows = reader.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
    for part in rows.mappings().partitions():
        writer.execute(insert(table), [dict(row) for row in part])
    counter = table.autoincrement_column
    if counter is not None and writer.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        writer.execute(select(func.setval(sequence, func.max(counter))))


def _copy_file(name: str, source: Store, destination: Store) -> bool:
    try:
        original = files.open_file(source.location(name))
    except FileNotFoundError:  # A scratch file of a step that has since finished.
        return False
    with original, files.publish(destination.location(name)) as copy:
        shutil.copyfileobj(original, copy)
    return True
