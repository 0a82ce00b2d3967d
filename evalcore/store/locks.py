"""Named locks that die with their process."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select


class LockBusyError(Exception):
    """Another process or thread holds the lock."""


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:8]


@contextmanager
def file_lock(folder: Path, name: str, *, wait: bool) -> Iterator[None]:
    lock = FileLock(folder / f"{_digest(name).hex()}.lock", thread_local=False)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise LockBusyError(name) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def advisory_lock(engine: Engine, name: str, *, wait: bool) -> Iterator[None]:
    """Hold a PostgreSQL session lock, which other machines see too."""
    key = int.from_bytes(_digest(name), signed=True)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if wait:
            connection.execute(select(func.pg_advisory_lock(key)))
        elif not connection.scalar(select(func.pg_try_advisory_lock(key))):
            raise LockBusyError(name)
        try:
            yield
        finally:
            try:
                connection.execute(select(func.pg_advisory_unlock(key)))
            except Exception:
                connection.invalidate()  # Ending the session frees the lock just as well.
