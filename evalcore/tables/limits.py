"""How large and how deep a user's file may be."""

from pathlib import Path

from evalcore.errors import InputError

MB = 1_000_000
MAX_FILE_BYTES = 20_000 * MB
"""For the formats that are read in parts: CSV, JSON Lines and Parquet."""
MAX_DOCUMENT_BYTES = 200 * MB
"""For the formats that are read whole: JSON and Excel."""
MAX_YAML_BYTES = 50 * MB
MAX_TEXT_BYTES = 10 * MB
"""For settings and prompts."""
MAX_UNPACKED_BYTES = 1_000 * MB
"""For a workbook, and for one row group of a Parquet file."""
MAX_DOCUMENT_VALUES = 20_000_000
MAX_BATCH_CELLS = 30_000_000
"""Rows times columns within 4 MB of JSON Lines, where an absent value takes no bytes."""
MAX_ROW_VALUES = 1_000_000
MAX_ROW_BYTES = 20 * MB
MAX_CELL_BYTES = 10 * MB
MAX_COLUMNS = 1_000
MAX_DEPTH = 64

TOO_DEEP = f"values are nested more than {MAX_DEPTH} levels deep"
TOO_WIDE = f"there are more than {MAX_COLUMNS:,} columns"
CELL_TOO_LONG = f"a cell is larger than the limit of {MAX_CELL_BYTES // MB} MB"


def check_file(path: Path, limit: int, advice: str = "") -> None:
    """Refuse what is not a readable file of at most `limit` bytes."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"Cannot read {path}: it is not a file.")
        path.open("rb").close()
    except FileNotFoundError:
        raise InputError(f"Cannot read {path}: there is no such file.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // MB:,} MB. {advice}".strip())
