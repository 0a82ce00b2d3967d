"""Terminal output in which users' text is never read as markup or as control codes."""

import io
import sys
from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.reports.excerpts import one_line

_VERDICT_COLOURS = {"passed": "green", "failed": "red", "incomplete": "yellow"}
_PIPED_WIDTH = 110


def console(*, stderr: bool = False) -> Console:
    """Return a console for standard output. Hand it users' text through `plain` or `table`."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    width = None if stream.isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain(value: object, style: str = "", *, width: int | None = None) -> Text:
    """Return text on one line, cut to `width` cells. A Chinese character takes two."""
    text = Text(one_line(value), style=style)
    if width is not None:
        text.truncate(width, overflow="ellipsis")
    return text


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Collection[int] = ()
) -> Table:
    """Return a table. Cells may be styled `Text`; columns at `numeric` positions align right."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        right = position in numeric
        grid.add_column(plain(header), justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def fitted_table(
    out: Console,
    headers: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    numeric: Collection[int],
    optional: Sequence[str],
) -> Table:
    """Return a table without as many of the `optional` columns, in turn, as it takes to fit."""
    for dropped in range(len(optional) + 1):
        kept = [i for i, header in enumerate(headers) if header not in optional[:dropped]]
        grid = table(
            [headers[i] for i in kept],
            ([row[i] for i in kept] for row in rows),
            numeric=[position for position, i in enumerate(kept) if i in numeric],
        )
        if out.measure(grid, options=out.options.update_width(sys.maxsize)).maximum <= out.width:
            break
    return grid


def heading(out: Console, title: str) -> None:
    out.print()
    out.print(plain(title, "bold"))


def bullets(items: Iterable[object]) -> Table:
    """Return a list whose long items wrap under their own start."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row(" -", item if isinstance(item, Text) else plain(item))
    return grid


def verdict(name: str) -> Text:
    return plain(name.upper(), f"bold {_VERDICT_COLOURS.get(name, '')}")


def score_bar(value: float | None, style: str = "cyan", *, width: int = 16) -> Text:
    filled = round((value or 0) * width)
    return Text.assemble(("█" * filled, style), ("░" * (width - filled), "dim"))
