"""The store's files. A location is a string: a local path or an s3:// URL."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.errors import InputError


def is_remote(location: str) -> bool:
    return location.startswith("s3://")


def filesystem(location: str) -> Any:
    """Return the fsspec file system that holds `location`."""
    return _filesystem("s3" if is_remote(location) else "file")


@cache
def _filesystem(protocol: str) -> Any:
    import fsspec

    try:
        # Other processes write too, so a remembered listing would go stale.
        return fsspec.filesystem(protocol, use_listings_cache=False)
    except ImportError:
        raise InputError('An s3:// store needs the extra `s3`: pip install ".[s3]"') from None


@contextmanager
def publish(location: str, *, scratch: bool = False) -> Iterator[IO[bytes]]:
    """Yield a file that appears at `location` whole, or not at all.

    A `scratch` file is written again after any restart, so it need not survive a power cut.
    """
    if is_remote(location):
        upload = filesystem(location).open(location, "wb", autocommit=False)
        try:
            with upload:
                yield upload
        except BaseException:
            upload.discard()
            raise
        upload.commit()
        return
    path = Path(location)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            if not scratch:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def open_file(location: str) -> IO[bytes]:
    return cast(IO[bytes], filesystem(location).open(location, "rb"))


def read_bytes(location: str) -> bytes:
    with open_file(location) as file:
        return file.read()


def write_bytes(location: str, data: bytes) -> None:
    with publish(location) as file:
        file.write(data)


def exists(location: str) -> bool:
    return bool(filesystem(location).exists(location))


def list_files(location: str) -> list[str]:
    """Return the locations of the published files under a folder, at any depth, sorted."""
    prefix = "s3://" if is_remote(location) else ""
    found = filesystem(location).find(location)
    return sorted(prefix + path for path in found if not path.endswith(".tmp"))


def remove(location: str) -> None:
    """Delete a file or a folder, if it is there."""
    if exists(location):
        filesystem(location).rm(location, recursive=True)


def open_parquet(location: str) -> pq.ParquetFile:
    """Open a Parquet file to read it in parts. Use it as a context manager."""
    return pq.ParquetFile(
        location.removeprefix("s3://"),
        filesystem=filesystem(location) if is_remote(location) else None,
    )


def read_parquet(location: str, columns: Sequence[str] | None = None) -> pa.Table:
    with open_parquet(location) as file:
        return file.read(columns=columns)


@contextmanager
def parquet_writer(
    location: str, schema: pa.Schema, *, scratch: bool = False
) -> Iterator[pq.ParquetWriter]:
    options = (
        {"compression": "lz4", "write_statistics": False} if scratch else {"compression": "zstd"}
    )
    with (
        publish(location, scratch=scratch) as file,
        pq.ParquetWriter(file, schema, **options) as writer,
    ):
        yield writer


def write_parquet(location: str, table: pa.Table, *, scratch: bool = False) -> None:
    with parquet_writer(location, table.schema, scratch=scratch) as writer:
        writer.write_table(table)
