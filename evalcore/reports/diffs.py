"""The differences between two texts, by line and then by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

Piece = tuple[Literal["same", "removed", "added", "skipped"], str]

# A Chinese character stands alone, since Chinese has no spaces to split on.
_WORD = re.compile(r"[A-Za-z0-9]+|\s+|.")
# Matching words takes quadratic time, so longer changes are shown as whole lines.
_MOST_CHARACTERS = 3000
_CONTEXT_LINES = 3


def text_diff(before: str | None, after: str | None) -> Iterator[Piece]:
    """Yield the pieces of both texts in reading order, skipping long unchanged stretches."""
    old, new = ([f"{line}\n" for line in (text or "").splitlines()] for text in (before, after))
    for change, i, i_end, j, j_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            yield from _unchanged(old[i:i_end])
        else:
            yield from _changed("".join(old[i:i_end]), "".join(new[j:j_end]))


def _unchanged(lines: list[str]) -> Iterator[Piece]:
    skipped = len(lines) - 2 * _CONTEXT_LINES
    if skipped < 2:
        yield "same", "".join(lines)
        return
    yield "same", "".join(lines[:_CONTEXT_LINES])
    yield "skipped", f"{skipped:,} unchanged lines"
    yield "same", "".join(lines[-_CONTEXT_LINES:])


def _changed(before: str, after: str) -> Iterator[Piece]:
    if max(len(before), len(after)) <= _MOST_CHARACTERS:
        old, new = _WORD.findall(before), _WORD.findall(after)
        matcher = SequenceMatcher(str.isspace, old, new)
        # In a rewrite, the few shared words would only chop both texts up.
        if matcher.ratio() >= 0.5:
            for change, i, i_end, j, j_end in matcher.get_opcodes():
                if change == "equal":
                    yield "same", "".join(old[i:i_end])
                else:
                    yield from _replaced("".join(old[i:i_end]), "".join(new[j:j_end]))
            return
    yield from _replaced(before, after)


def _replaced(before: str, after: str) -> Iterator[Piece]:
    if before:
        yield "removed", before
    if after:
        yield "added", after
