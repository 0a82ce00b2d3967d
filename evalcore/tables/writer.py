"""The one writer of tables for users. Text stays text: no cell can become a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.errors import InputError
from evalcore.tables.cells import JSON, dump_json, parse_json, text_of, values_of
from evalcore.tables.columnar import is_json
from evalcore.tables.formulas import guard

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".yaml", ".yml", ".parquet")
EXCEL_CELL_CHARACTERS = 32_767
_NARROWEST, _WIDEST = 12, 50
_EXCEL_ROWS = 1_048_576
_ROWS_AT_ONCE = 5_000


def writable_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name should end in one of {', '.join(SUFFIXES)}.")
    return path.suffix.lower()


def write_table(file: IO[bytes], suffix: str, table: pa.Table, *, nulls: bool = False) -> None:
    """Write in the format that `suffix` names. JSON and YAML leave out nulls unless asked."""
    if suffix == ".parquet":
        pq.write_table(table, file, row_group_size=50_000, compression="zstd")
    else:
        write_rows(file, suffix, table.column_names, rows_of_table(table), nulls=nulls)


def rows_of_table(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for part in table.to_batches(_ROWS_AT_ONCE):
        columns = (
            values_of(JSON.wrap_array(column) if is_json(field) else column)
            for field, column in zip(part.schema, part, strict=True)
        )
        yield from zip(*columns, strict=True)


def write_rows(
    file: IO[bytes],
    suffix: str,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    nulls: bool = False,
) -> None:
    """Write rows of Python values in any format but Parquet."""
    records = (
        {name: value for name, value in zip(names, row, strict=True) if nulls or value is not None}
        for row in rows
    )
    match suffix:
        case ".xlsx":
            _write_workbook(file, names, rows)
        case ".jsonl":
            file.writelines(f"{dump_json(record)}\n".encode() for record in records)
        case ".json":
            file.write(b"[")
            for index, record in enumerate(records):
                file.write(f"{',' if index else ''}\n  {dump_json(record)}".encode())
            file.write(b"\n]\n")
        case ".yaml" | ".yml":
            from evalcore.tables.yaml_files import dump_yaml

            file.writelines(dump_yaml([parse_json(dump_json(r))]).encode() for r in records)
        case _:
            # Without the byte-order mark Excel reads Chinese in the system's legacy encoding.
            text = io.TextIOWrapper(file, "utf-8-sig", newline="")
            writer = csv.writer(text, delimiter="," if suffix == ".csv" else "\t")
            writer.writerow(map(csv_cell, names))
            writer.writerows(map(csv_cell, row) for row in rows)
            text.detach()


def csv_cell(value: Any) -> str:
    return guard(text_of(value) or "")


def excel_cell(value: Any) -> str | float | bool | None:
    """Return what Excel can hold without loss: it keeps 15 digits of a number."""
    exact = isinstance(value, int | float) and float(f"{value:.15g}") == value
    cell = value if exact and abs(value) < 1e300 else text_of(value)
    if isinstance(cell, str) and len(cell) > EXCEL_CELL_CHARACTERS:
        raise InputError(
            f"An Excel cell holds {EXCEL_CELL_CHARACTERS:,} characters, and '{cell[:30]}…' has "
            f"{len(cell):,}. Use CSV or JSON Lines."
        )
    return cell


def _write_workbook(file: IO[bytes], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        widths = [_NARROWEST] * len(names)
        bold = book.add_format({"bold": True})
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, bold)
        for line, row in enumerate(rows, 1):
            if line >= _EXCEL_ROWS:
                raise InputError(f"An Excel sheet holds {_EXCEL_ROWS:,} rows. Use CSV or Parquet.")
            for column, cell in enumerate(map(excel_cell, row)):
                if isinstance(cell, str):
                    sheet.write_string(line, column, cell)
                    widths[column] = max(widths[column], len(cell) * (1 if cell.isascii() else 2))
                elif cell is not None:
                    sheet.write(line, column, cell)
        # People read these sheets: unwrapped, a long answer hides behind the next cell.
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        for column, width in enumerate(widths):
            sheet.set_column(column, column, min(width + 2, _WIDEST), wrapped)
