"""Reading JSON and JSON Lines."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json
from pydantic_core import from_json

from evalcore.errors import InputError
from evalcore.tables.batch import (
    Batch,
    Origin,
    ReadOptions,
    batch_of_records,
    batches_of_records,
)
from evalcore.tables.blocks import count_lines, read_blocks
from evalcore.tables.cells import JSON, TURNS, holds_plain_chats, parse_json
from evalcore.tables.decoding import read_text, undecodable, utf8_chunks
from evalcore.tables.limits import (
    MAX_BATCH_CELLS,
    MAX_COLUMNS,
    MAX_DOCUMENT_BYTES,
    MAX_DOCUMENT_VALUES,
    MAX_ROW_VALUES,
    check_file,
)

USE_LINES = "Save it as JSON Lines, CSV or Parquet, which are read in parts."
_PROBE_BYTES = 1 << 16
_ARRAY = re.compile(rb"\s*\[\s*[{\]]")
_CHAT = re.compile(r'\[\{"(?:role|content)":"')
_SECOND_OBJECT = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def json_format(path: Path, encoding: str, named: str) -> str:
    """Return `json` or `jsonl`: each is often saved under the other's extension."""
    head = next(utf8_chunks(path, encoding, 1 << 18), b"").removeprefix(codecs.BOM_UTF8)
    return "json" if _ARRAY.match(head) else "jsonl" if _SECOND_OBJECT.match(head) else named


def read_json_lines(path: Path, origin: Origin, options: ReadOptions) -> Iterator[Batch]:
    parse = partial(_parse_lines, origin, chats=options.chats)
    return read_blocks(path, origin, options.start, parse, growing=options.growing)


def _parse_lines(
    origin: Origin, block: bytes, first: int, _final: bool, *, chats: bool
) -> tuple[Batch, int]:
    regular = _parse_regular(origin, block, first, chats=chats)
    return regular or _parse_any(origin, block, first), len(block)


def _likely_type(column: pa.Array, *, chats: bool) -> pa.DataType:
    is_chat = chats and column.type == JSON and _CHAT.match(column.storage[0].as_py() or "")
    return TURNS if is_chat else column.type


def _parse_regular(origin: Origin, block: bytes, first: int, *, chats: bool) -> Batch | None:
    """Parse rows that are all like the first few with Arrow, which is far quicker."""
    probe = block[: block.rfind(b"\n", 0, _PROBE_BYTES) + 1]
    if not probe.startswith(b"{") or len(block) < 2 * _PROBE_BYTES:
        return None
    columns = _parse_any(origin, probe, first).columns
    schema = pa.schema(
        [(name, _likely_type(cells, chats=chats)) for name, cells in columns.items()]
    )
    lines = count_lines(block[:-2]) + 1
    if not 0 < len(columns) * lines <= MAX_BATCH_CELLS or JSON in schema.types:
        return None
    strictly = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = arrow_json.read_json(pa.BufferReader(block), parse_options=strictly)
        table.validate(full=True)  # The parser passes invalid UTF-8 through.
    except pa.ArrowException:
        return None
    # Arrow pays no heed to lines, so it must be shown that each holds one row.
    if not len(table) == block.count(b"\n{") + 1 == lines:
        return None
    columns = {name: table[name].combine_chunks() for name in columns}
    if not all(holds_plain_chats(cells) for cells in columns.values() if cells.type == TURNS):
        return None
    return Batch(origin, columns, np.arange(first, first + len(table)))


def _parse_any(origin: Origin, block: bytes, first: int) -> Batch:
    lines = block.splitlines()
    with suppress(ValueError):
        for line in lines if max(map(len, lines)) > MAX_ROW_VALUES else []:
            _check_values(line)
        flawless = list(map(from_json, lines))
        return batch_of_records(origin, flawless, range(first, first + len(lines)))
    records, numbers, broken = [], [], []
    for number, line in enumerate(lines, first):
        if data := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                _check_values(data)
                records.append(parse_json(data))
                numbers.append(number)
            except ValueError as error:
                broken.append(origin.set_aside(number, _explain(error, origin)))
    batch = batch_of_records(origin, records, numbers)
    batch.broken += broken
    return batch


def _check_values(line: bytes) -> None:
    """Parsed, a value can take thirty times its bytes, so they are counted first."""
    if len(line) > MAX_ROW_VALUES and sum(map(line.count, b",[{")) > MAX_ROW_VALUES:
        raise ValueError(f"the row holds more than {MAX_ROW_VALUES:,} values")


def _explain(error: ValueError, origin: Origin) -> str:
    if isinstance(error, UnicodeDecodeError):
        return undecodable(origin.encoding or "utf-8")
    if not isinstance(error, JSONDecodeError):
        return str(error)
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos :][:3]
    if after == "```":
        return "not valid JSON: remove the Markdown code fence"
    if after.startswith(("//", "/*", "#")):
        return "not valid JSON: it allows no comments"
    if (before == "," and after.startswith(("]", "}"))) or after == ",":
        return "not valid JSON: it allows no comma after the last item"
    return f"not valid JSON: {error.msg.lower().removesuffix(' at')} at column {error.colno}"


def load_json(path: Path, origin: Origin) -> Any:
    check_file(path, MAX_DOCUMENT_BYTES, USE_LINES)
    text = read_text(path, encoding=origin.encoding, limit=MAX_DOCUMENT_BYTES)
    if sum(map(text.count, ",[{")) > MAX_DOCUMENT_VALUES:
        raise InputError(f"{path} holds more than {MAX_DOCUMENT_VALUES:,} values. {USE_LINES}")
    try:
        return parse_json(text) if text.strip() else []
    except ValueError as error:
        line = f", line {error.lineno}" if isinstance(error, JSONDecodeError) else ""
        raise InputError(f"{path}{line}: {_explain(error, origin)}.") from None


def holds_columns(document: Any) -> bool:
    """Whether it is written as `{"question": [...], "answer": [...]}`, as for Ragas."""
    return (
        isinstance(document, dict)
        and "samples" not in document
        and 1 < len(document) <= MAX_COLUMNS
        and all(
            isinstance(cells, list) and cells and not isinstance(cells[0], dict)
            for cells in document.values()
        )
    )


def rows_of(document: Any, origin: Origin) -> list[Any]:
    """Return a document's list of rows: itself, its `samples`, or its only list of objects."""
    if holds_columns(document):
        if len(set(map(len, document.values()))) > 1:
            sizes = ", ".join(f"{name[:40]} {len(cells):,}" for name, cells in document.items())
            raise InputError(f"{origin.name}: its columns differ in length: {sizes}.")
        return [
            dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)
        ]
    if isinstance(document, dict):
        lists = [
            value
            for key, value in document.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
            if key not in ("messages", "input")
        ]
        document = document.get("samples", lists[0] if len(lists) == 1 else None)
    if not isinstance(document, list):
        raise InputError(f"{origin.name}: expected a list of rows, or an object with `samples`.")
    return document


def read_json(path: Path, origin: Origin) -> Iterator[Batch]:
    return batches_of_records(origin, rows_of(load_json(path, origin), origin))
