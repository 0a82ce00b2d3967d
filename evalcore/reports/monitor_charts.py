"""A metric's series as a chart for a web page."""

from datetime import tzinfo

import numpy as np
from markupsafe import Markup

from evalcore.monitoring.dashboard import Dashboard, Graph
from evalcore.reports import charts
from evalcore.reports.incident_text import with_unit
from evalcore.reports.monitor_plot import value_range
from evalcore.reports.monitor_view import definition


def chart(graph: Graph, board: Dashboard, zone: tzinfo, *, wide: bool = False) -> Markup:
    if np.isnan(graph.values).all():
        return Markup('<p class="empty">No values in this range.</p>')
    bottom, top = value_range(graph)
    margin = (top - bottom) * 0.06
    series = {graph.name: graph.values.tolist()}
    if graph.trend and graph.trend.direction:
        line = np.linspace(graph.trend.start, graph.trend.end, len(board.times))
        series["trend"] = line.clip(bottom, top).tolist()
    limits = graph.metric.thresholds.items()
    # A point stands at its window's start, so an incident's mark is centred on its points.
    half = board.step / 2
    spans = [(each.opened - half, (each.resolved or board.end) - half) for each in graph.incidents]
    return charts.time_series(
        board.times,
        series,
        title=definition(graph),
        band=(graph.low.tolist(), graph.high.tolist()),
        thresholds={level: limit for level, limit in limits if bottom <= limit <= top},
        spans=spans,
        value_range=(max(bottom - margin, 0) if bottom >= 0 else bottom - margin, top + margin),
        write=with_unit(graph.metric.suffix),
        zone=zone,
        wide=wide,
    )
