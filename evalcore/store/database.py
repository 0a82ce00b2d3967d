"""Connecting to SQLite or PostgreSQL, and bringing the schema up to date."""

import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError

from evalcore.errors import InputError
from evalcore.store.schema import all_tables

REVISION = "0001"
"""The newest migration. Known here so that opening a current store need not import Alembic."""
MIGRATIONS = Path(__file__).with_name("migrations")


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise InputError("EVALCORE_DATABASE_URL is not a URL like postgresql://HOST/DB.") from None
    if parsed.drivername in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() not in ("postgresql", "sqlite"):
        raise InputError("EVALCORE_DATABASE_URL must name a PostgreSQL or SQLite database.")
    return parsed


def connect(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        engine = create_engine(
            url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True
        )
        event.listen(engine, "connect", _set_up_sqlite)
        return engine
    try:
        return create_engine(
            url,
            connect_args={"connect_timeout": 10},
            pool_pre_ping=True,
            max_overflow=25,
            hide_parameters=True,
        )
    except ImportError:
        raise InputError(
            'PostgreSQL needs the extra `postgres`: pip install ".[postgres]"'
        ) from None


def _set_up_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    # With a write-ahead log, NORMAL survives a killed process; a power cut can cost only the
    # last commits, never the file.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def create_schema(connection: Connection) -> None:
    """Fill an empty database. Equal to running every migration, without the start-up cost."""
    all_tables().create_all(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:id)"), {"id": REVISION})


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
