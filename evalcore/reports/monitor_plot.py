"""A metric's series drawn in characters, for terminals and for Markdown's code blocks."""

from datetime import tzinfo

import numpy as np
from rich.text import Text

from evalcore.monitoring.dashboard import Dashboard, Graph
from evalcore.reports import numbers

AXIS_WIDTH = 11
LEGEND = "• value   ░ expected band   ╌ threshold   · trend   ▲ incident"
LEVEL_STYLES = {"info": "cyan", "warning": "yellow", "error": "red", "critical": "bold red"}
_HEIGHT = 7
_BLANK = (" ", "")


def plot(graph: Graph, board: Dashboard, zone: tzinfo, width: int) -> Text:
    """Draw the series across about `width` columns, of which each point takes at least one."""
    if np.isnan(graph.values).all():
        return Text("No values in this range.", "dim")
    repeat = max(1, width // len(graph.values))
    values, low, high = (np.repeat(each, repeat) for each in (graph.values, graph.low, graph.high))
    bottom, top = value_range(graph)

    def rows_of(levels: np.ndarray | float) -> np.ndarray:
        shares = (np.asarray(levels) - bottom) / (top - bottom)
        return np.asarray(np.rint(shares.clip(0, 1) * (_HEIGHT - 1)), int)

    cells = [[_BLANK] * len(values) for _ in range(_HEIGHT)]
    labels = {0: numbers.number(bottom), _HEIGHT - 1: numbers.number(top)}
    for column in np.flatnonzero(~np.isnan(low + high)):
        for row in range(rows_of(low[column]), rows_of(high[column]) + 1):
            cells[row][column] = ("░", "dim")
    for level, limit in graph.metric.thresholds.items():
        if bottom <= limit <= top:
            cells[rows_of(limit)] = [("╌", LEVEL_STYLES[level])] * len(values)
            labels[int(rows_of(limit))] = numbers.number(limit)
    if graph.trend and graph.trend.direction:
        for step, row in enumerate(rows_of(np.linspace(*graph.trend[1:], len(values)))):
            cells[row][step] = ("·", "magenta")
    for column in np.flatnonzero(~np.isnan(values)):
        cells[rows_of(values[column])][column] = ("•", "bold blue")
    lines = [
        Text.assemble((f"{labels.get(row, ''):>{AXIS_WIDTH - 2}} │", "dim"), *cells[row])
        for row in reversed(range(_HEIGHT))
    ]
    start, end = (numbers.moment(at, zone) for at in (board.times[0], board.end))
    lines.append(Text.assemble((f"{'└':>{AXIS_WIDTH}}", "dim"), *_marks(graph, board, repeat)))
    lines.append(
        Text(" " * AXIS_WIDTH + f"{start}  {end:>{max(0, len(values) - len(start) - 2)}}", "dim")
    )
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def value_range(graph: Graph) -> tuple[float, float]:
    """Return what a chart spans. A band or a threshold far off must not flatten the series."""
    lowest, highest = float(np.nanmin(graph.values)), float(np.nanmax(graph.values))
    reach = max(abs(highest), abs(lowest)) or 1
    bands = [np.nanmedian(edge) for edge in (graph.low, graph.high) if not np.isnan(edge).all()]
    shown = [lowest, highest, *np.clip(bands, lowest - reach, highest + reach).tolist()]
    limits = graph.metric.thresholds.values()
    shown += [limit for limit in limits if lowest - reach <= limit <= highest + reach]
    bottom, top = min(shown), max(shown)
    return (bottom, top) if top > bottom else (min(bottom, 0), max(top, 0) or 1)


def _marks(graph: Graph, board: Dashboard, repeat: int) -> list[tuple[str, str]]:
    marks = [("─", "dim")] * len(board.times)
    for incident in sorted(graph.incidents, key=lambda each: list(LEVEL_STYLES).index(each.level)):
        for column, start in enumerate(board.times):
            if incident.opened < start + board.step and (incident.resolved or board.end) > start:
                marks[column] = ("▲", LEVEL_STYLES[incident.level])
    return [mark for mark in marks for _ in range(repeat)]
