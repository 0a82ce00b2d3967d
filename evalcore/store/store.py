"""A project's store: a folder of files and a SQL database."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, Table
from sqlalchemy.dialects import sqlite

from evalcore.errors import InputError
from evalcore.settings.project import Project
from evalcore.store import database, files
from evalcore.store.locks import advisory_lock, file_lock

FORMAT_VERSION = 1
DATABASE_FILE = "evalcore.db"


class Store:
    """Safe to share between threads. As a context manager it closes its connections."""

    DELETING = "deleting"
    """The lock to hold while deleting or rewriting published files, so a backup misses none."""

    def __init__(self, root: str | Path, database_url: str | None = None) -> None:
        remote = files.is_remote(str(root))
        self.root = str(root).rstrip("/") if remote else str(Path(root).expanduser().resolve())
        url = (
            database.parse_url(database_url)
            if database_url
            else URL.create("sqlite", database=self.location(DATABASE_FILE))
        )
        self.is_postgres = url.get_backend_name() == "postgresql"
        if remote and not self.is_postgres:
            raise InputError("An s3:// store needs PostgreSQL too: set EVALCORE_DATABASE_URL.")
        self.engine = database.connect(url)
        # SQLite's waiting writers poll, so among many threads one can lose its turn for seconds.
        self._turn = nullcontext() if self.is_postgres else threading.RLock()
        self._prepare_files()
        self._prepare_database()

    @classmethod
    def open(cls, project: Project) -> Self:
        root = os.environ.get("EVALCORE_STORE") or project.folder / ".evalcore"
        return cls(root, os.environ.get("EVALCORE_DATABASE_URL"))

    def location(self, *parts: str) -> str:
        """Return the location of a file in the store, for the functions of `store.files`."""
        return "/".join([self.root, *parts])

    def read(self) -> Connection:
        """Return a connection for queries, to use in a `with` block."""
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Yield a transaction. SQLite runs one at a time; on PostgreSQL, lock the rows you read."""
        with self._turn, self.engine.begin() as connection:
            if not self.is_postgres:
                # Taking the write lock late fails at once if another writer came between.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Yield a connection whose queries all see the same moment."""
        with self.read() as connection:
            if self.is_postgres:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    def shrink(self) -> None:
        """Give the space of deleted rows back. PostgreSQL does so by itself."""
        if not self.is_postgres:
            with self.read() as connection:
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def insert(self, table: Table) -> sqlite.Insert:
        """Return an INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_postgres:
            from sqlalchemy.dialects import postgresql

            return postgresql.insert(table)  # type: ignore[return-value]
        return sqlite.insert(table)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        """Hold a lock that dies with its process. Without `wait`, raise LockBusyError if taken."""
        if self.is_postgres:
            return advisory_lock(self.engine, name, wait=wait)
        return file_lock(Path(self.root, "locks"), name, wait=wait)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _prepare_files(self) -> None:
        marker = self.location("format.json")
        if files.exists(marker):
            try:
                too_new = json.loads(files.read_bytes(marker))["version"] > FORMAT_VERSION
            except (ValueError, LookupError, TypeError):
                raise InputError(f"{marker} is damaged, or is not an evalcore store's.") from None
            if too_new:
                raise self._too_new()
            return
        if not files.is_remote(self.root):
            # The store holds customers' text: keep it from other accounts, and out of git.
            Path(self.root).mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(Path(self.root).iterdir()):
                files.write_bytes(self.location(".gitignore"), b"*\n")
        files.write_bytes(marker, json.dumps({"version": FORMAT_VERSION}).encode())

    def _prepare_database(self) -> None:
        with self.read() as connection:
            if database.stored_revision(connection) == database.REVISION:
                return
        with self.lock("schema"):
            if not self.is_postgres:
                with self.read() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.write() as connection:
                revision = database.stored_revision(connection)
                if revision is None:
                    database.create_schema(connection)
                elif revision > database.REVISION:
                    raise self._too_new()
                elif revision < database.REVISION:
                    database.migrate(connection)

    def _too_new(self) -> InputError:
        return InputError(f"The store {self.root} was written by a newer evalcore. Upgrade first.")
