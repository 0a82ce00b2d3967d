"""Unpacks a workbook in a process of its own, under a memory cap.

A few kilobytes can describe billions of cells, and the parser aborts its process when memory runs
out. This writes pickles: the first rows of each sheet, then the rows of the sheet whose name it
is sent, then None. Text in their place is the cause of a failure.
"""

import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MAX_MEMORY_BYTES = 1_500_000_000
_CELLS_AT_ONCE = 100_000


def _send(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield rows from A1 on. A cell merged downwards gives its value to each row that it spans."""
    if sheet.start is None:
        return
    spans: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        spans.setdefault(top, []).append((left, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for index, cells in enumerate(sheet.iter_rows()):
        row = [""] * (sheet.end[1] + 1 - len(cells)) + cells
        carried = {left: held for left, held in carried.items() if held[1] >= index}
        if any(cell != "" for cell in row):
            for left, (value, _) in carried.items():
                row[left] = value
        carried |= {left: (row[left], end) for left, end in spans.get(index, []) if left < len(row)}
        yield row


def serve(path: str, first_rows: int, wanted: str | None) -> None:
    with open(path, "rb") as file:  # noqa: PTH123  (pathlib would slow this process's start)
        book = CalamineWorkbook.from_filelike(file)
    sheets = {
        about.name: book.get_sheet_by_name(about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet
        and (about.visible == SheetVisibleEnum.Visible or about.name == wanted)
    }
    _send({name: list(islice(_rows(sheet), first_rows)) for name, sheet in sheets.items()})
    sheet = sheets[pickle.load(sys.stdin.buffer)]
    rows = _rows(sheet)
    while part := list(islice(rows, _CELLS_AT_ONCE // (sheet.total_width + 1) + 1)):
        _send(part)
    _send(None)


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Windows has no such limit; a lower one stays.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        serve(sys.argv[1], int(sys.argv[2]), sys.argv[3] or None)
    except CalamineError as error:
        _send(str(error))
