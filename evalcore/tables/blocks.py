"""Reading a text file in blocks of whole lines, from any position that was reached before."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from evalcore.tables.batch import Batch, Origin, Position
from evalcore.tables.cells import parse_json
from evalcore.tables.decoding import utf8_chunks
from evalcore.tables.limits import MAX_ROW_BYTES, MB

BLOCK_BYTES = 4 << 20

Parse = Callable[[bytes, int, bool], tuple[Batch, int]]
"""Takes a block, the number of its first line and whether nothing more will come. Returns the
rows and how many bytes they took; the rest is offered again with the next block."""


def count_lines(data: bytes) -> int:
    ends = data.count(b"\n")
    return ends + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else ends


def _may_go_on(origin: Origin, pending: bytes) -> bool:
    """A JSON object shows by itself that it is whole. A CSV row needs its line end."""
    if origin.format == "jsonl" and pending.endswith(b"}"):
        with suppress(ValueError):
            return not parse_json(pending[pending.rfind(b"\n") + 1 :])
    return True


def read_blocks(
    path: Path, origin: Origin, start: Position, parse: Parse, *, growing: bool
) -> Iterator[Batch]:
    offset, line = start
    pending, skipping = b"", False
    chunks = utf8_chunks(path, origin.encoding or "utf-8", BLOCK_BYTES, offset)
    following = next(chunks, None)
    while following is not None:
        pending, following = pending + following, next(chunks, None)
        if skipping:
            dropped = pending.find(b"\n") + 1
            skipping = not dropped
            offset, pending = offset + (dropped or len(pending)), pending[dropped or len(pending) :]
            line += not skipping
        final = following is None and not (growing and _may_go_on(origin, pending))
        # A carriage return at the very end may yet be followed by its line feed.
        whole = max(pending.rfind(b"\n"), pending.rfind(b"\r", 0, -1)) + 1
        block = pending if final else pending[:whole]
        while block:
            batch, used = parse(block, line + 1, final)
            if not used:
                break
            offset, line = offset + used, line + count_lines(block[:used])
            batch.position, pending = Position(offset, line), pending[used:]
            block = block[used:] if following is None else b""
            yield batch
        if len(pending) > MAX_ROW_BYTES:
            cause = f"the row is larger than the limit of {MAX_ROW_BYTES // MB} MB"
            cause += ", or a quote is never closed" if origin.format == "csv" else ""
            broken = origin.set_aside(line + 1, cause)
            yield Batch(origin, {}, np.empty(0, np.int64), Position(offset, line), [broken])
            skipping = True
