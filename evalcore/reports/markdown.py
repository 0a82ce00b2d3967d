"""Markdown for pull requests and Prefect artifacts, in which users' text stays text."""

import re
from collections.abc import Collection, Iterable, Sequence
from html import escape as escape_html

from evalcore.reports.excerpts import one_line

_SYNTAX = re.compile(
    r"[\\`*\[\]|~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is not emphasis.
    r"|^[-+](?![\d.])|^="  # What could start a list, a rule or an underline.
)
_ORDINAL = re.compile(r"^(\d+)([.)](?: |$))")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


def escape(value: object, limit: int | None = None) -> str:
    """Return text on one line that renders as typed, in a paragraph, a list or a table."""
    text = escape_html(_SYNTAX.sub(r"\\\g<0>", one_line(value, limit)), quote=False)
    text = _ORDINAL.sub(r"\1\\\2", text)
    # The word joiner is invisible, and keeps a pull request from notifying whoever is named.
    return _MENTION.sub("@\u2060", text)


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Collection[int] = ()
) -> str:
    """Return a table of escaped cells. The columns at the `numeric` positions align right."""
    rule = ["---:" if position in numeric else "---" for position in range(len(headers))]
    lines = [map(escape, headers), rule, *(map(escape, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[object]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)


def code_block(text: str, language: str = "") -> str:
    """Return a fenced block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def document(*blocks: str) -> str:
    """Join the blocks that are not empty."""
    return "\n\n".join(block.strip("\n") for block in blocks if block) + "\n"
