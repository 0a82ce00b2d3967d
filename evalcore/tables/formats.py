"""Choosing the parser for a file, and reading its cells as they stand."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from evalcore.errors import InputError
from evalcore.tables.batch import (
    Batch,
    Origin,
    Position,
    ReadOptions,
    batches_of_records,
    check_cells,
)
from evalcore.tables.columnar import read_frame, read_parquet
from evalcore.tables.decoding import check_encoding, detect_encoding
from evalcore.tables.delimited import read_delimited
from evalcore.tables.json_files import json_format, read_json, read_json_lines
from evalcore.tables.limits import MAX_FILE_BYTES, check_file

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], "workbook"),
    ".json": "json",
    **dict.fromkeys([".jsonl", ".ndjson", ".log"], "jsonl"),
    **dict.fromkeys([".yaml", ".yml"], "yaml"),
    ".parquet": "parquet",
}
# Rotated logs are numbered or dated after their extension: app.log.1, app.log-20260301
_ROTATION = re.compile(r"[.-]\d[\d_-]*$")


def format_of(path: Path) -> str:
    suffix = Path(_ROTATION.sub("", path.name)).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"{path}: the name should end in one of {', '.join(_FORMATS)}.")
    return _FORMATS[suffix]


def read_cells(
    source: Any, known: Collection[str], options: ReadOptions, *, others: bool = True
) -> Iterator[Batch]:
    """Yield batches of a file, a DataFrame, an Arrow table or a list of dictionaries.

    `known` holds the `name_key` of each column name to expect. Without `others`, columns of
    other names may be left out.
    """
    only = None if others else known
    if isinstance(source, str | PathLike):
        batches = _read_file(Path(source), known, only, options)
    elif isinstance(source, list):
        batches = batches_of_records(Origin("the list", "json", options.lenient), source)
    else:
        batches = read_frame(source, Origin("the table", "frame", options.lenient), only)
    for batch in batches:
        if batch.origin.format not in ("csv", "jsonl"):
            batch.position = Position(0, int(batch.lines.max(initial=options.start.line)))
            batch = batch.filter(batch.lines > options.start.line)
        check_cells(batch)
        yield batch.without_broken()


def origin_of(path: Path, options: ReadOptions) -> Origin:
    """Return a file's format and encoding."""
    check_file(path, MAX_FILE_BYTES)
    origin = Origin(str(path), format_of(path), options.lenient)
    if options.sheet is not None and origin.format != "workbook":
        raise InputError(f"{path} is not a workbook, so it has no sheet '{options.sheet}'.")
    if origin.format in ("workbook", "parquet"):
        return origin
    encoding = check_encoding(
        options.encoding or detect_encoding(path, log=options.lenient, csv=origin.format == "csv")
    )
    if origin.format in ("json", "jsonl"):
        origin = replace(origin, format=json_format(path, encoding, origin.format))
    return replace(origin, encoding=encoding)


def _read_file(
    path: Path, known: Collection[str], only: Collection[str] | None, options: ReadOptions
) -> Iterator[Batch]:
    origin = origin_of(path, options)
    if not path.stat().st_size:
        return iter([])
    match origin.format:
        case "csv":
            return read_delimited(path, origin, options, known)
        case "jsonl":
            return read_json_lines(path, origin, options)
        case "json":
            return read_json(path, origin)
        case "parquet":
            return read_parquet(path, origin, only)
        case "yaml":
            from evalcore.tables.yaml_files import read_yaml

            return read_yaml(path, origin)
        case _:
            from evalcore.tables.workbook import read_workbook

            return read_workbook(path, origin, options, known)
