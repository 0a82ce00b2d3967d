"""Rotated logs that were compressed."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from evalcore.errors import InputError
from evalcore.tables.limits import MAX_FILE_BYTES, MB, check_file

MAX_PACKING = 500
"""Logs shrink 5 to 50 times. A small file that would fill the disk shrinks 1,000 times."""


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yield a temporary file with its content. Raises EOFError while it is still being written."""
    check_file(path, MAX_FILE_BYTES)
    limit = min(MAX_FILE_BYTES, max(100 * MB, MAX_PACKING * path.stat().st_size))
    with TemporaryDirectory() as folder:
        content = Path(folder, path.stem)
        try:
            with gzip.open(path) as packed, content.open("wb") as plain:
                while data := packed.read(MB):
                    plain.write(data)
                    if plain.tell() > limit:
                        raise InputError(f"{path} unpacks to more than {limit // MB:,} MB.")
        except (gzip.BadGzipFile, zlib.error):
            raise InputError(f"{path} is damaged, or not a gzip file.") from None
        try:
            yield content
        except InputError as error:
            raise InputError(str(error).replace(str(content), str(path))) from None
