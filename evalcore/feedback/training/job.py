"""What the steps of one export share, and what they hand each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from evalcore.errors import InputError
from evalcore.settings.project import Project
from evalcore.store import files

EXPORT_LOCK = "feedback export"
TRAINING_FOLDER = "training"
"""In the store: the weekly flow's exports, and the files between the steps."""
ROWS_AT_ONCE, BYTES_AT_ONCE = 10_000, 16_000_000

Format = Literal["sft", "dpo"]
FORMATS: tuple[Format, ...] = ("sft", "dpo")
Layout = Literal["chat", "text", "openai"]


@dataclass(frozen=True)
class Export:
    project: Project
    format: Format
    out: str
    work: str
    layout: Layout = "chat"
    validation_share: float = 0.1

    def __post_init__(self) -> None:
        if self.format == "sft" and self.layout != "chat":
            raise InputError("--layout is for dpo. Everyone reads sft in the one chat layout.")


@dataclass(frozen=True)
class Stage:
    """A step's Parquet file, and how much feedback was dropped up to here, by reason."""

    location: str
    dropped: Counter[str]


def tables_in(location: str) -> Iterator[pa.Table]:
    with files.open_parquet(location) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, use_threads=False)
