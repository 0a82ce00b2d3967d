"""Changing rows of a plain Excel workbook."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook

from evalcore.tables.batch import Origin
from evalcore.tables.rewriting import Cells, Changes, LossyRewriteError
from evalcore.tables.writer import excel_cell

# What openpyxl writes back whole, and what stays right when rows move.
_PLAIN_PART = re.compile(
    r".*(/|\.rels)|\[Content_Types\]\.xml|docProps/.*"
    r"|xl/(workbook|styles|sharedStrings|calcChain|theme/\w+|worksheets/\w+)\.xml"
    r"|xl/printerSettings/.*"
)
_TIED_TO_CELLS = {
    "formulas": rb"<(\w+:)?f[ >/]",
    "merged cells": rb"<(\w+:)?mergeCell ",
    "conditional formats": rb"<(\w+:)?conditionalFormatting[ >]",
    "validation rules": rb"<(\w+:)?dataValidation ",
    "links": rb"<(\w+:)?hyperlink ",
}
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f])|^ $")


def rewrite_workbook(path: Path, origin: Origin, lines: Sequence[int], changes: Changes) -> bytes:
    if path.suffix.lower() != ".xlsx":
        raise LossyRewriteError(origin, "only .xlsx workbooks can be rewritten")
    book = Workbook()
    if path.stat().st_size:
        _check_plain(path, origin)
        book = load_workbook(io.BytesIO(path.read_bytes()), rich_text=True)
    sheet = book[origin.sheet] if origin.sheet else book.active
    for cell in chain.from_iterable(sheet.rows):
        if cell.value == " ":  # An empty answer, which openpyxl would save as no answer at all.
            _set(cell, " ")
    new = changes.new_columns(origin.header)
    header = [*origin.header, *new]

    def write(line: int, cells: Cells) -> None:
        for name in cells.keys() & header:
            _set(sheet.cell(line, header.index(name) + 1), cells[name])

    write(origin.header_line or 1, {name: name for name in new})
    for row, cells in changes.edited.items():
        write(lines[row], cells)
    if changes.added:
        below = (lines[-1] if lines else origin.header_line or 1) + 1
        sheet.insert_rows(below, len(changes.added))
        for line, cells in enumerate(changes.added, below):
            write(line, cells)
    removed = enumerate(sorted((lines[row] for row in changes.removed), reverse=True))
    for _, run in groupby(removed, key=sum):
        adjacent = [line for _, line in run]
        sheet.delete_rows(adjacent[-1], len(adjacent))
    written = io.BytesIO()
    book.save(written)
    return written.getvalue()


def _set(cell: Any, value: Any) -> None:
    value = excel_cell(value)
    if isinstance(value, str):
        cell.value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"  # Otherwise text that starts with = is saved as a formula.
    else:
        cell.value = value


def _check_plain(path: Path, origin: Origin) -> None:
    if path.with_name(f"~${path.name}").exists():
        raise LossyRewriteError(origin, "it is open in Excel, which would overwrite the change")
    if not zipfile.is_zipfile(path):
        raise LossyRewriteError(origin, "it is not in the .xlsx format, despite its name")
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                xml = archive.read(name)
                for feature, pattern in _TIED_TO_CELLS.items():
                    if re.search(pattern, xml):
                        raise LossyRewriteError(origin, f"rewriting it would damage its {feature}")
            elif name == "xl/sharedStrings.xml" and b"x005F_" in archive.read(name):
                # openpyxl drops this escape as it reads, and does not put it back.
                raise LossyRewriteError(origin, "rewriting it would damage text such as _x000D_")
            elif not _PLAIN_PART.fullmatch(name):
                raise LossyRewriteError(origin, f"rewriting it could damage its part {name}")
