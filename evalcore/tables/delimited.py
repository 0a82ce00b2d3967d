"""Reading CSV and its relatives."""

import codecs
import csv
import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from evalcore.tables.batch import Batch, BrokenRow, Origin, Position, ReadOptions
from evalcore.tables.blocks import count_lines, read_blocks
from evalcore.tables.decoding import undecodable, utf8_chunks
from evalcore.tables.formulas import unguard
from evalcore.tables.header import HEADER_WITHIN, column_names, find_header, without_furniture
from evalcore.tables.limits import MAX_ROW_BYTES

_DELIMITERS = ["\t", ";", ",", "|"]  # The rarer in a column's name, the earlier.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^\r\n\t;,|]) *"(?:[^"]+|"")*+(?:"|\Z)')
_HEAD_BYTES = 1 << 18
_INVALID = re.compile("[\udc80-\udcff]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


def read_delimited(
    path: Path, origin: Origin, options: ReadOptions, known: Collection[str]
) -> Iterator[Batch]:
    head = next(utf8_chunks(path, origin.encoding or "utf-8", _HEAD_BYTES), b"")
    raw = head.splitlines(keepends=True)[:HEADER_WITHIN]
    lines = [line.removeprefix(codecs.BOM_UTF8).decode(errors="replace") for line in raw]
    declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
    if declared:
        lines[0] = ""
    usual = "\t" if path.suffix.lower() in (".tsv", ".txt") else ","
    delimiters = [declared[1] if declared else _sniff(line) or usual for line in lines]
    rows = [
        next(records([line], d, strict=False)) for line, d in zip(lines, delimiters, strict=True)
    ]
    within = _within_quotes(lines)
    index = find_header([[] if at in within else row for at, row in enumerate(rows)], known)
    if index is None:
        return
    if lines[index].startswith("```"):
        raise origin.error(index + 1, "remove the Markdown code fence round the table")
    # A name may hold a line break, so the header can take several lines.
    reader = records(lines[index:], delimiters[index], strict=False)
    header = column_names(origin, next(reader), index + 1)
    taken = b"".join(raw[: index + reader.line_num])
    if not taken.endswith((b"\n", b"\r")):
        if len(taken) >= _HEAD_BYTES:
            raise origin.error(index + 1, "the header is too long to be a row of column names")
        if options.growing:
            return
    origin = replace(origin, delimiter=delimiters[index], header=header, header_line=index + 1)
    start = max(options.start, Position(len(taken), count_lines(taken)))
    batches = read_blocks(path, origin, start, partial(_parse, origin), growing=options.growing)
    no_rows = replace(_parse(origin, b"", start.line + 1, True)[0], position=start)
    yield next(batches, no_rows)  # A header alone still tells the columns.
    yield from batches


def _within_quotes(lines: list[str]) -> set[int]:
    """Return the lines that go on with a quoted cell: a table in one is not the file's header."""
    starts = list(accumulate(map(len, lines), initial=0))
    return {
        line
        for cell in _QUOTED_CELL.finditer("".join(lines))
        for line in range(bisect(starts, cell.start()), bisect(starts, cell.end() - 1))
    }


def records(lines: Iterator[str] | Sequence[str], delimiter: str, *, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _sniff(line: str) -> str | None:
    """One line is enough: only the header's verdict counts, and free text would mislead."""
    sniffer = csv.Sniffer()
    sniffer.preferred = _DELIMITERS
    with suppress(csv.Error):
        return sniffer.sniff(line[:300].strip("\r\n"), "".join(_DELIMITERS)).delimiter or None
    return None


def _parse(origin: Origin, block: bytes, line: int, final: bool) -> tuple[Batch, int]:
    if not final and _matches(block, origin, '^(?:CELL[SEP])* *"(?:[^"]|"")*$'):
        block = b""  # Its first row goes on in the next block: parsing it again would be in vain.
    batch, used = _parse_regular(origin, block, line) or _parse_any(origin, block, line, final)
    if b"'" in block:
        batch.columns = {name: unguard(column) for name, column in batch.columns.items()}
    return without_furniture(batch), used


def _matches(block: bytes, origin: Origin, pattern: str) -> bool:
    pattern = pattern.replace("CELL", '(?:"(?:[^"]|"")*"|[^"SEP\r\n]*)')
    pattern = pattern.replace("SEP", f"\\x{ord(origin.delimiter or ','):02x}")
    return bool(pc.match_substring_regex(pa.scalar(block), pattern).as_py())


def _parse_regular(origin: Origin, block: bytes, line: int) -> tuple[Batch, int] | None:
    """Parse a flawless block with Arrow, which is many times quicker but cannot name a line."""
    if b'"' in block:
        block = _before_open_quote(block)
        if not _matches(block, origin, "^(?:CELL[SEP\r\n])*$"):
            return None
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=origin.header, block_size=len(block) + 1),
            arrow_csv.ParseOptions(
                delimiter=origin.delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(origin.header, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = {name: table[name].chunk(0) for name in origin.header}
    lines = np.arange(line, line + len(table))
    if b'"' in block and count_lines(block) != len(table):
        counts = (pc.count_substring_regex(c, "\r\n?|\n").fill_null(0) for c in columns.values())
        lines[1:] += np.cumsum(sum(count.to_numpy() for count in counts))[:-1]
    return Batch(origin, columns, lines), len(block)


def _before_open_quote(block: bytes) -> bytes:
    """Cut off a last row that the block's end splits inside a quoted cell."""
    quotes, end = block.count(b'"'), len(block)
    while quotes % 2 and end:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        quotes, end = quotes - block.count(b'"', start, end), start
    return block[:end]


def _parse_any(origin: Origin, block: bytes, line: int, final: bool) -> tuple[Batch, int]:
    raw = block.splitlines(keepends=True)
    lines = [data.decode(errors="surrogateescape") for data in raw]
    damaged = any(map(_INVALID.search, lines))
    width, delimiter = len(origin.header), origin.delimiter or ","
    rows: list[list[str]] = []
    numbers: list[int] = []
    broken: list[BrokenRow] = []
    done, reader = 0, None
    while done < len(lines):
        if reader is None:
            base = done
            reader = records(
                map(lines.__getitem__, range(done, len(lines))), delimiter, strict=True
            )
        try:
            row, after, cause = next(reader), base + reader.line_num, None
        except csv.Error as error:
            unclosed = "unexpected end" in str(error)
            if unclosed and not final:
                break
            row, after, reader = lines[done].rstrip("\r\n").split(delimiter), done + 1, None
            # Many programs write tab-separated files with no quoting at all.
            cause = None if delimiter == "\t" and len(row) == width else _bad_quote(unclosed)
        if damaged and any(map(_INVALID.search, row)):
            cause = undecodable(origin.encoding or "utf-8")
        elif not cause and len(row) != width:
            cause = _ragged(row, width, delimiter)
        if cause:
            broken.append(origin.set_aside(line + done, cause))
        elif len(row) >= width:
            rows.append(row)
            numbers.append(line + done)
        done = after
    columns = {
        name: pa.array([row[index] or None for row in rows], pa.string())
        for index, name in enumerate(origin.header)
    }
    return Batch(origin, columns, np.array(numbers, np.int64), broken=broken), sum(
        map(len, raw[:done])
    )


def _bad_quote(unclosed: bool) -> str:
    problem = "a quote is never closed" if unclosed else "text follows a closing quote"
    return f'{problem}. Within a quoted cell, write a quote as ""'


def _ragged(row: list[str], width: int, delimiter: str) -> str | None:
    """A blank line is no fault, nor are empty cells beyond the last column."""
    if not "".join(row[width:] if len(row) > width else row).strip():
        return None
    if row[0].startswith("```"):
        return "remove the Markdown code fence round the table"
    advice = f". Put quotes round a cell that holds {delimiter!r}" if len(row) > width else ""
    return f"the row has {len(row)} cells, but the header has {width}{advice}"
