"""Changing some rows of a user's file and leaving the rest as it was written."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.errors import InputError
from evalcore.tables.batch import Origin
from evalcore.tables.cells import JSON, column_of, dump_json, parse_json, text_of
from evalcore.tables.columnar import JSON_MARK, is_json
from evalcore.tables.decoding import BOM, decode
from evalcore.tables.delimited import records
from evalcore.tables.json_files import holds_columns, rows_of
from evalcore.tables.writer import csv_cell, rows_of_table

Cells = dict[str, Any]
"""Values by the name of their column. None empties a cell."""


@dataclass
class Changes:
    """Rows are counted from 0, in the order in which the reader gave them."""

    removed: set[int] = field(default_factory=set)
    edited: dict[int, Cells] = field(default_factory=dict)
    added: list[Cells] = field(default_factory=list)

    def new_columns(self, present: Sequence[str]) -> list[str]:
        rows = chain(self.edited.values(), self.added)
        names = (name for cells in rows for name, value in cells.items() if value is not None)
        return [name for name in dict.fromkeys(names) if name not in present]

    def apply(self, rows: list[Any]) -> None:
        """Change a list of dictionaries in place."""
        for row, cells in self.edited.items():
            update(rows[row], cells)
        for row in sorted(self.removed, reverse=True):
            del rows[row]
        rows.extend(update({}, cells) for cells in self.added)


class LossyRewriteError(InputError):
    def __init__(self, origin: Origin, reason: str) -> None:
        super().__init__(
            f"{origin.name} was left alone, because {reason}. Change it in its own program, or "
            "work on a copy made by `evalcore dataset export`."
        )


def update(record: Any, cells: Cells) -> Any:
    for name, value in cells.items():
        if value is None:
            record.pop(name, None)
        else:
            record[name] = value
    return record


def rewrite(path: Path, origin: Origin, lines: Sequence[int], changes: Changes) -> bytes:
    """Return the file's bytes after the changes. `lines` holds where each of its rows starts."""
    if origin.format == "parquet":
        return _rewrite_parquet(path, changes)
    if origin.format == "workbook":
        from evalcore.tables.workbook_edits import rewrite_workbook

        return rewrite_workbook(path, origin, lines, changes)
    encoding = origin.encoding or "utf-8"
    whole = decode(path, encoding)
    text = whole.removeprefix(BOM)
    newline = next(iter(re.findall(r"\r\n|\r|\n", text[:100_000])), "\n")
    match origin.format:
        case "csv":
            text = _rewrite_csv(_lines(text, newline), origin, lines, changes, newline)
        case "jsonl":
            text = _rewrite_json_lines(_lines(text, newline), lines, changes, newline)
        case "json":
            text = _rewrite_json(text, origin, changes).replace("\n", newline)
        case _:
            from evalcore.tables.yaml_edits import rewrite_yaml

            text = rewrite_yaml(text.replace(newline, "\n"), origin, changes).replace("\n", newline)
    try:
        return (BOM * whole.startswith(BOM) + text).encode(encoding)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise LossyRewriteError(origin, f"its encoding {encoding} lacks {character!r}") from None


def _lines(text: str, newline: str) -> list[str]:
    ended = text if not text or text.endswith(("\n", "\r")) else text + newline
    return io.StringIO(ended, newline="").readlines()


def _rewrite_csv(
    text: list[str], origin: Origin, lines: Sequence[int], changes: Changes, newline: str
) -> str:
    delimiter = origin.delimiter or (
        "\t" if origin.name.lower().endswith((".tsv", ".txt")) else ","
    )
    new = changes.new_columns(origin.header)
    header = [*origin.header, *new]

    def join(cells: Sequence[str]) -> str:
        row = io.StringIO()
        csv.writer(row, delimiter=delimiter).writerow(cells)
        return row.getvalue().removesuffix("\r\n") + newline

    def span(line: int) -> tuple[list[str], range]:
        rest = map(text.__getitem__, range(line - 1, len(text)))
        reader = records(rest, delimiter, strict=False)
        return next(reader), range(line - 1, line - 1 + reader.line_num)

    added = "".join(join([csv_cell(cells.get(name)) for name in header]) for cells in changes.added)
    if not origin.header:
        return BOM + join(list(map(csv_cell, header))) + added
    end = span(lines[-1] if lines else origin.header_line)[1][-1]
    if new:
        last = span(origin.header_line)[1][-1]
        text[last] = text[last].rstrip("\r\n") + delimiter + join(list(map(csv_cell, new)))
    for row in range(len(lines)) if new else sorted({*changes.removed, *changes.edited}):
        cells, taken = span(lines[row])
        if row in changes.removed or row in changes.edited:
            values = dict(zip(origin.header, cells, strict=False))
            values |= {name: csv_cell(v) for name, v in changes.edited.get(row, {}).items()}
            written = "" if row in changes.removed else join([values.get(n, "") for n in header])
            text[taken.start : taken.stop] = [written] + [""] * (len(taken) - 1)
        else:
            text[taken[-1]] = text[taken[-1]].rstrip("\r\n") + delimiter * len(new) + newline
    # After the last row of data, because a totals row may follow.
    text[end] += added
    return "".join(text)


def _rewrite_json_lines(
    text: list[str], lines: Sequence[int], changes: Changes, newline: str
) -> str:
    for row, cells in changes.edited.items():
        record = update(parse_json(text[lines[row] - 1].removeprefix(BOM)), cells)
        text[lines[row] - 1] = _dump(record) + newline
    for row in changes.removed:
        text[lines[row] - 1] = ""
    return "".join([*text, *(_dump(update({}, cells)) + newline for cells in changes.added)])


def _dump(value: Any, indent: str | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()  # Half a character stays an escape.


def change_document(document: Any, origin: Origin, changes: Changes) -> None:
    rows = rows_of(document, origin)
    changes.apply(rows)
    if holds_columns(document):
        for name in [*document, *changes.new_columns(list(document))]:
            document[name] = [row.get(name) for row in rows]


def _rewrite_json(text: str, origin: Origin, changes: Changes) -> str:
    document = parse_json(text if text.strip() else "[]")
    change_document(document, origin, changes)
    indented = re.search(r"\n([ \t]+)\S", text if text.strip("[] \r\n") else "\n  .")
    return _dump(document, indented[1] if indented else None) + "\n"


def _rewrite_parquet(path: Path, changes: Changes) -> bytes:
    table = pq.read_table(path) if path.stat().st_size else pa.table({})
    names = table.column_names
    rows = [dict(zip(names, row, strict=True)) for row in rows_of_table(table)]
    changes.apply(rows)
    fields = [*table.schema, *(pa.field(name, pa.null()) for name in changes.new_columns(names))]
    pairs = [_parquet_column(f, [row.get(f.name) for row in rows]) for f in fields]
    schema = pa.schema([f for f, _ in pairs], metadata=table.schema.metadata)
    written = io.BytesIO()
    pq.write_table(pa.table([column for _, column in pairs], schema=schema), written)
    return written.getvalue()


def _parquet_column(old: pa.Field, values: list[Any]) -> tuple[pa.Field, pa.Array]:
    """Keep the column's type if the values fit it, and widen it if they do not."""
    if is_json(old):
        return old, pa.array([None if v is None else dump_json(v) for v in values], old.type)
    if old.type in (pa.string(), pa.large_string()):
        return old, pa.array(map(text_of, values), old.type)
    if pa.types.is_list(old.type) or pa.types.is_large_list(old.type):
        values = [[value] if isinstance(value, str) else value for value in values]
    try:
        kept = pa.array(values, old.type)
        if not pa.types.is_integer(old.type) or kept.to_pylist() == values:
            return old, kept
    except (pa.ArrowException, OverflowError):
        pass
    column = column_of(values)
    if column.type == JSON:
        return pa.field(old.name, pa.string(), metadata=JSON_MARK), column.storage
    return pa.field(old.name, column.type), column
