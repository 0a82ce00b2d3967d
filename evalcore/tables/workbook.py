"""Reading Excel and OpenDocument workbooks."""

import pickle
import subprocess
import sys
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from evalcore.errors import InputError
from evalcore.tables import workbook_worker
from evalcore.tables.batch import Batch, Origin, ReadOptions
from evalcore.tables.cells import column_of, text_of
from evalcore.tables.header import (
    HEADER_WITHIN,
    column_names,
    count_known,
    find_header,
    name_key,
    without_furniture,
)
from evalcore.tables.json_files import USE_LINES
from evalcore.tables.limits import MAX_DOCUMENT_BYTES, MAX_UNPACKED_BYTES, MB, check_file

_MAX_RATIO = 200  # Real sheets pack to a tenth or a twentieth of their size.
Rows = list[list[str]]


def read_workbook(
    path: Path, origin: Origin, options: ReadOptions, known: Collection[str]
) -> Iterator[Batch]:
    check_file(path, MAX_DOCUMENT_BYTES, USE_LINES)
    _check_unpacked_size(path)
    command = [sys.executable, "-P", workbook_worker.__file__, str(path), str(HEADER_WITHIN)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command, options.sheet or ""], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as worker:
        try:
            requests, replies = cast(IO[bytes], worker.stdin), cast(IO[bytes], worker.stdout)
            tops = {
                name: [[text_of(cell) or "" for cell in row] for row in rows]
                for name, rows in _receive(replies, path).items()
            }
            sheet = _choose_sheet(path, tops, options.sheet, known)
            index = find_header(tops.get(sheet, []), known)
            if index is None:
                return
            origin = replace(origin, sheet=sheet, header_line=index + 1)
            origin = replace(origin, header=column_names(origin, tops[sheet][index], index + 1))
            requests.write(pickle.dumps(sheet))
            requests.flush()
            line = 1
            while rows := _receive(replies, path):
                lines, line = np.arange(line, line + len(rows)), line + len(rows)
                below = lines > origin.header_line
                yield _batch(origin, rows[len(rows) - int(below.sum()) :], lines[below])
        finally:
            worker.kill()


def _check_unpacked_size(path: Path) -> None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > min(MAX_UNPACKED_BYTES, 20 * MB + _MAX_RATIO * path.stat().st_size):
            raise InputError(
                f"{path} unpacks to {size // MB:,} MB. The limit is {MAX_UNPACKED_BYTES // MB:,} "
                f"MB, and {_MAX_RATIO} times the size of the file. {USE_LINES}"
            )


def _receive(replies: IO[bytes], path: Path) -> Any:
    try:
        reply = pickle.load(replies)
    except (EOFError, pickle.UnpicklingError):
        raise InputError(
            f"{path} is damaged, or its cells need more than the limit of "
            f"{workbook_worker.MAX_MEMORY_BYTES // MB:,} MB of memory. Look for a stray cell far "
            "from the table, or save the sheet as CSV."
        ) from None
    if isinstance(reply, str):
        raise InputError(f"{path} cannot be opened as a workbook: {reply}.")
    return reply


def _choose_sheet(
    path: Path, tops: dict[str, Rows], wanted: str | None, known: Collection[str]
) -> str:
    if wanted is not None:
        for name in sorted(tops, key=lambda name: name != wanted):
            if name_key(name) == name_key(wanted):
                return name
        raise InputError(f"{path} has no sheet '{wanted}'. Its sheets: {', '.join(tops)}.")
    headers = {
        name: rows[index]
        for name, rows in tops.items()
        if (index := find_header(rows, known)) is not None
    }
    counts = {name: count_known(header, known) for name, header in headers.items()}
    # One column headed "Notes" is a page of remarks, not a second table.
    tables = [name for name in headers if counts[name] and sum(map(bool, headers[name])) > 1]
    candidates = tables or [name for name in headers if counts[name]] or list(headers)
    if len(candidates) > 1:
        raise InputError(
            f"{path} has several sheets of data: {', '.join(candidates)}. "
            "Choose one with `sheet:`, or --sheet on the command line."
        )
    return candidates[0] if candidates else ""


def _batch(origin: Origin, rows: list[list[Any]], lines: np.ndarray) -> Batch:
    columns = {
        name: column_of([_value(row[index]) for row in rows])
        for index, name in enumerate(origin.header)
    }
    return without_furniture(Batch(origin, columns, lines))


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell or None
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e16 else cell
    return text_of(cell) if isinstance(cell, date | time | timedelta) else cell
