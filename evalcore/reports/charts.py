"""Charts as inline SVG, drawn by pygal and coloured by the shared stylesheet.

They hold no script and no style, so they suit a strict Content-Security-Policy and both themes.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import groupby
from math import ceil, isfinite
from typing import Any, TypeGuard

from markupsafe import Markup

from evalcore.reports import numbers
from evalcore.reports.excerpts import one_line

Values = Sequence[float | None]
_NO_DATA = Markup('<p class="empty">No data yet.</p>')
_MOST_DOTS = 60
_COLOURS = 6
_DAY = 86_400
_TIME_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


def bars(
    labels: Sequence[str],
    values: Values,
    *,
    title: str,
    write: numbers.Format = numbers.number,
    wide: bool = False,
) -> Markup:
    """Draw an upright bar for each label. Beyond a dozen, only some labels are written."""
    if not any(map(_known, values)):
        return _NO_DATA
    chart = _Chart("Bar", title, wide, write, include_x_axis=True)
    chart.graph.x_labels = [one_line(label) for label in labels]
    if len(labels) > 12:
        chart.graph.x_labels_major_count = 6
        chart.graph.show_minor_x_labels = False
    chart.add(
        "series-0",
        [
            {"value": value if _known(value) else None, "label": f"{label}: {write(value)}"}
            for label, value in zip(chart.graph.x_labels, values, strict=True)
        ],
    )
    return chart.draw()


def histogram(
    edges: Sequence[float],
    counts: Sequence[int],
    *,
    title: str,
    write: numbers.Format = numbers.number,
    pass_mark: float | None = None,
    small: bool = False,
) -> Markup:
    """Draw counts between edges. Bins that lie wholly under `pass_mark` are marked as bad.

    A `small` one is for a row of them, in <div class="charts small">.
    """
    if not any(counts):
        return _NO_DATA
    size = {"width": 190, "height": 110, "max_scale": 4, "margin_right": 4} if small else {}
    chart = _Chart("Histogram", title, False, numbers.count, order_min=0, **size)
    chart.graph.x_labels = _ticks(edges[0], edges[-1], 2 if small else 5, write)
    bins: dict[str, list[dict[str, Any]]] = {}
    for count, start, end in zip(counts, edges, edges[1:], strict=False):
        label = f"{numbers.interval(start, end, write)}: {count:,}"
        # The last bin holds its upper edge too.
        under = pass_mark is not None and end <= pass_mark and end != edges[-1]
        tone = "bad" if under else "series-0"
        bins.setdefault(tone, []).append({"value": (count, start, end), "label": label})
    for tone, values in bins.items():
        chart.add(tone, values)
    return chart.draw()


def time_series(
    times: Sequence[datetime],
    series: Mapping[str, Values],
    *,
    title: str,
    band: tuple[Values, Values] | None = None,
    thresholds: Mapping[str, float] | None = None,
    spans: Iterable[tuple[datetime, datetime]] = (),
    value_range: tuple[float, float] | None = None,
    write: numbers.Format = numbers.number,
    zone: tzinfo = UTC,
    wide: bool = False,
) -> Markup:
    """Draw lines over ascending times. An unknown value leaves a gap.

    `band` holds the lower and upper edge of a shaded range at each time, `thresholds` are named
    levels, and `spans` are periods to mark, such as incidents.
    """
    thresholds = thresholds or {}
    drawn = [value for values in series.values() for value in values if _known(value)]
    if not drawn:
        return _NO_DATA
    drawn += [value for edge in band or () for value in edge if _known(value)]
    bottom, top = value_range or _padded([*drawn, *thresholds.values()])
    xs = [at.timestamp() for at in times]
    first, last = (xs[0], xs[-1]) if xs[-1] > xs[0] else (xs[0] - 1800, xs[0] + 1800)
    chart = _Chart("XY", title, wide, write, range=(bottom, top), xrange=(first, last))
    chart.graph.x_labels = _time_ticks(first, last, 10 if wide else 5, zone)
    for start, end in spans:
        left, right = max(start.timestamp(), first), min(end.timestamp(), last)
        if left <= right:
            chart.add("span", [(left, bottom), (left, top), (right, top), (right, bottom)])
    for outline in _outlines(xs, *band) if band else ():
        chart.add("band", [(x, min(max(y, bottom), top)) for x, y in outline])
    for position, (name, level) in enumerate(thresholds.items()):
        tone = "bad" if position == len(thresholds) - 1 else "warn"
        chart.add(f"threshold {tone}", [(first, level), (last, level)], f"{name} {write(level)}")
    for position, (name, values) in enumerate(series.items()):
        legend = name if len(series) > 1 else None
        style = f"series-{position % _COLOURS}"
        points = [(x, y if _known(y) else None) for x, y in zip(xs, values, strict=True)]
        chart.add(style, points, legend, allow_interruptions=True)
        dots = [
            {"value": points[i], "label": f"{numbers.moment(times[i], zone)}: {write(values[i])}"}
            for i in _dotted(values)
        ]
        chart.add(style, dots, stroke=False, show_dots=True)
    return chart.draw()


def scatter(
    points: Mapping[str, tuple[float, float]],
    *,
    title: str,
    x_title: str,
    write_x: numbers.Format = numbers.number,
    write: numbers.Format = numbers.number,
) -> Markup:
    """Draw a dot for each named (x, y), with a legend."""
    if not points:
        return _NO_DATA
    xs, ys = zip(*points.values(), strict=True)
    chart = _Chart("XY", title, False, write, range=_padded(ys), xrange=_padded(xs), dots_size=5)
    chart.graph.x_title = x_title
    chart.graph.x_labels = _ticks(*_padded(xs), 4, write_x)
    for position, (name, (x, y)) in enumerate(points.items()):
        dot = {"value": (x, y), "label": f"{one_line(name)}: {write_x(x)}, {write(y)}"}
        chart.add(f"series-{position % _COLOURS}", [dot], name, stroke=False, show_dots=True)
    return chart.draw()


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and isfinite(value)


def _padded(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = (high - low or abs(high) or 1) * 0.08
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin


def _ticks(first: float, last: float, steps: int, write: numbers.Format) -> list[Any]:
    values = [first + (last - first) * step / steps for step in range(steps + 1)]
    return [{"value": value, "label": write(value)} for value in values]


def _time_ticks(first: float, last: float, most: int, zone: tzinfo) -> list[dict[str, Any]]:
    """Return labels at round times on the zone's clock."""
    least = (last - first) / most
    step = next((step for step in _TIME_STEPS if step >= least), ceil(least / _DAY) * _DAY)
    start = datetime.fromtimestamp(first, zone)
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
    skipped = ceil((start - midnight).total_seconds() / min(step, _DAY)) * min(step, _DAY)
    times = (midnight + timedelta(seconds=skipped + step * i) for i in range(most + 1))
    clock = "%H:%M" if step >= 60 else "%H:%M:%S"
    return [
        {"value": at.timestamp(), "label": f"{at:{'%b %d' if at.time() == time() else clock}}"}
        for at in times
        if at.timestamp() <= last
    ]


def _outlines(xs: list[float], lows: Values, highs: Values) -> Iterator[list[tuple[float, float]]]:
    """Yield the outline of each stretch of a band in which both edges are known."""
    edges = [
        (x, low, high) if _known(low) and _known(high) else None
        for x, low, high in zip(xs, lows, highs, strict=True)
    ]
    for _, stretch in groupby(edges, key=bool):
        if known := list(filter(None, stretch)):
            yield [(x, low) for x, low, _ in known] + [(x, high) for x, _, high in known[::-1]]


def _dotted(values: Values) -> list[int]:
    """Return where to draw dots: everywhere on a short line, else where no line reaches."""
    known = {position for position, value in enumerate(values) if _known(value)}
    few = len(known) <= _MOST_DOTS
    return sorted(i for i in known if few or not {i - 1, i + 1} & known)


class _Chart:
    """A pygal chart whose series carry our CSS classes, with a legend in HTML that can wrap."""

    def __init__(
        self, kind: str, title: str, wide: bool, write: numbers.Format, **options: Any
    ) -> None:
        import pygal

        defaults = {
            "width": 1040 if wide else 500,
            "height": 240 if wide else 210,
            "style": pygal.style.Style(label_font_size=11, title_font_size=11),
            "value_formatter": write,
            "margin": 4,
            "margin_top": 10,
            "margin_right": 22,
            "min_scale": 2,
            "max_scale": 6,
            "dots_size": 3,
            "truncate_label": -1 if kind != "Bar" else None,
        }
        switches = {"show_legend": False, "show_dots": False, "disable_xml_declaration": True}
        self.graph = getattr(pygal, kind)(css=[], js=[], **defaults | switches | options)
        self._title = title
        self._wide = wide
        self._styles: list[str] = []
        self._legend: list[Markup] = []

    def add(self, style: str, values: list[Any], legend: str | None = None, **options: Any) -> None:
        if values:
            self.graph.add("", values, **options)
            self._styles.append(style)
        if legend:
            self._legend.append(Markup('<li class="{}">{}</li>').format(style, one_line(legend)))

    def draw(self) -> Markup:
        self.graph.add_xml_filter(self._restyle)
        figure = Markup(
            '<figure class="chart{}"><figcaption>{}</figcaption><div class="scroll">{}</div>'
            '<ul class="legend">{}</ul></figure>'
        )
        svg = Markup(self.graph.render(is_unicode=True))
        legend = Markup().join(self._legend)
        return figure.format(" wide" if self._wide else "", one_line(self._title), svg, legend)

    def _restyle(self, root: Any) -> Any:
        root.attrib.update({"role": "img", "aria-label": one_line(self._title)})
        for parent in list(root.iter()):
            for node in list(parent):
                tag = node.tag.rpartition("}")[2] if isinstance(node.tag, str) else "comment"
                if tag in ("comment", "defs", "desc") or node.get("class") == "tooltip":
                    parent.remove(node)
                elif series := re.match(r"series serie-(\d+)", node.get("class", "")):
                    node.set("class", f"series {self._styles[int(series[1])]}")
        return root
