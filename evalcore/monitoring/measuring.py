"""Reading a run of windows once, and computing every metric and slice from it."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.events.clock import times_of
from evalcore.events.columns import select
from evalcore.events.hashing import Hashes, hash_texts, mix
from evalcore.monitoring.aggregating import aggregate
from evalcore.monitoring.grid import Grid
from evalcore.monitoring.points import Points
from evalcore.monitoring.streams import Stream
from evalcore.settings.monitor import MetricSettings
from evalcore.tables.batch import mask_of

log = logging.getLogger(__name__)

SPAN_EVENTS = 3_000_000
SPAN_WINDOWS = 50_000
"""Their numbers fit in sixteen bits, which are sorted in linear time."""
MAX_SLICES = 20
MAX_LABEL = 100


class Key(NamedTuple):
    """Names a series. The slice is empty for all events together."""

    metric: str
    slice: str = ""


def spans(stream: Stream, grid: Grid, first: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield runs of windows that fit in memory. Runs that hold no events are left out."""
    held = np.array(stream.stretches(grid.edge(first), grid.edge(end)), np.int64).reshape(-1, 3)
    starts, stops, events = grid.numbers(held[:, 0]), grid.numbers(held[:, 1]) + 1, held[:, 2]

    def events_before(window: int) -> float:
        return float(events @ np.clip((window - starts) / (stops - starts), 0, 1))

    while (ahead := stops > first).any() and (first := max(first, int(starts[ahead].min()))) < end:
        length = min(end - first, int(stops.max()) - first, SPAN_WINDOWS)
        while length > 1 and events_before(first + length) - events_before(first) > SPAN_EVENTS:
            length = length * 2 // 3
        yield first, first + length
        first += length


def values_in(events: pa.Table, metric: MetricSettings, column: str | None) -> NDArray[Any]:
    """Return what each event adds to a metric: a number, or for a count or rate a truth value."""
    if column is None:
        return np.ones(len(events), bool)
    if metric.aggregate == "rate" or column == "error":
        return mask_of(select(events, {column: "flag"})[column].combine_chunks())
    if metric.aggregate == "count":
        return mask_of(select(events, {column: "any"})[column].combine_chunks().is_valid())
    return np.asarray(select(events, {column: "number"})[column].to_numpy())


def labels_in(events: pa.Table, column: str) -> pa.Array:
    return select(events, {column: "text"})[column].combine_chunks().dictionary_encode()


def slice_name(column: str, label: str) -> str:
    return f"{column}={label[:MAX_LABEL]}".replace("\0", "\ufffd")


class _Growing:
    """An array that grows in place. Joining pieces at the end would take twice the memory."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, values: NDArray[Any]) -> None:
        self._type = values.dtype
        self._bytes += values.data

    @property
    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._type)


@dataclass
class _Events:
    """The columns of a span, in the order of their windows."""

    arrays: dict[Any, NDArray[Any]]
    labels: dict[str, pa.Array]

    def take(self, rows: NDArray[Any]) -> None:
        for name in self.arrays:  # One at a time, so that only one is held twice.
            self.arrays[name] = self.arrays[name][rows]


def measure(
    stream: Stream,
    metrics: Mapping[str, MetricSettings],
    grid: Grid,
    span: tuple[int, int],
    followed: Collection[str],
) -> dict[Key, Points]:
    """Return each series' points. The slices in `followed` keep their place among the first 20."""
    events = _read(stream, metrics, grid, span)
    if not events.arrays:
        return {}
    found = {}
    splits: dict[str | None, dict[str, int]] = {None: {"": -1}}
    splits |= {by: _chosen_slices(events, by, followed) for by in events.labels}
    for by, slices in splits.items():
        for name, code in slices.items():
            rows = slice(None) if by is None else np.flatnonzero(events.arrays["by", by] == code)
            windows = events.arrays["window"][rows]
            for metric_name, metric in metrics.items():
                if by is None or metric.by == by:
                    times = events.arrays["time"][rows] if metric.aggregate == "latest" else None
                    points = aggregate(metric, windows, events.arrays[_need(metric)][rows], times)
                    points["window"] += span[0]
                    found[Key(metric_name, name)] = points
    return {key: points for key, points in found.items() if len(points)}


def _need(metric: MetricSettings) -> tuple[str, str | None]:
    """Metrics with the same need share one array."""
    return metric.aggregate if metric.aggregate in ("count", "rate") else "number", metric.column


def _read(
    stream: Stream, metrics: Mapping[str, MetricSettings], grid: Grid, span: tuple[int, int]
) -> _Events:
    needs = {_need(metric): metric for metric in metrics.values()}
    splits = {metric.by for metric in metrics.values() if metric.by}
    kept = {name: stream.name_of(name) for name in [*splits, *(c for _, c in needs if c)]}
    may_repeat = stream.may_repeat
    names = [*kept.values(), *(["id"] if may_repeat else [])]
    columns: defaultdict[Any, _Growing] = defaultdict(_Growing)
    labels: defaultdict[str, list[pa.Array]] = defaultdict(list)
    for table in stream.scan(names, grid.edge(span[0]), grid.edge(span[1])):
        times = times_of(table)
        windows = (grid.numbers(times) - span[0]).astype(np.uint16)
        columns["window"].add(windows)
        if any(metric.aggregate == "latest" for metric in metrics.values()):
            columns["time"].add(times)
        if may_repeat:
            columns["id"].add(_id_hashes(table, windows))
        for need, metric in needs.items():
            columns[need].add(values_in(table, metric, metric.column and kept[metric.column]))
        for by in splits:
            labels[by].append(labels_in(table, kept[by]))
    firsts = _first_of_each(columns.pop("id").array) if "id" in columns else None
    events = _Events({name: columns.pop(name).array for name in list(columns)}, {})
    for by in list(labels):
        unified = pa.chunked_array(labels.pop(by)).unify_dictionaries()
        events.labels[by] = unified.chunk(0).dictionary
        codes = [chunk.indices.fill_null(-1).to_numpy() for chunk in unified.chunks]
        events.arrays["by", by] = np.concatenate(codes)
    if firsts is not None:
        events.take(firsts)
    if events.arrays and (events.arrays["window"][1:] < events.arrays["window"][:-1]).any():
        events.take(np.argsort(events.arrays["window"], kind="stable"))
    return events


def _id_hashes(events: pa.Table, windows: NDArray[np.uint16]) -> Hashes:
    """Return a hash of each event's id and window, or 0 if it has no id."""
    ids = select(events, {"id": "text"})["id"].combine_chunks()
    return (hash_texts(ids) ^ mix(windows.astype(np.uint64))) * mask_of(ids.is_valid())


def _first_of_each(hashes: Hashes) -> NDArray[np.bool_] | None:
    """Return which events to keep so that no id repeats, or None for all."""
    ordered = np.sort(hashes)
    repeated = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)])
    del ordered
    if not len(repeated):
        return None
    suspects = np.flatnonzero(mask_of(pc.is_in(pa.array(hashes), pa.array(repeated))))
    keep = np.ones(len(hashes), bool)
    keep[suspects] = False
    keep[suspects[np.unique(hashes[suspects], return_index=True)[1]]] = True
    return keep


def _chosen_slices(events: _Events, by: str, followed: Collection[str]) -> dict[str, int]:
    """Return the slices to follow, with their codes: the known ones, then the largest."""
    labels, prefix = events.labels[by], slice_name(by, "")
    sizes = np.bincount(events.arrays["by", by] + 1, minlength=len(labels) + 1)[1:]
    known = [name.removeprefix(prefix) for name in followed if name.startswith(prefix)]
    cut = pc.utf8_slice_codeunits(labels, 0, MAX_LABEL)
    is_known = mask_of(pc.is_in(cut, pa.array(known, pa.string())))
    others = [code for code in np.argsort(-sizes, kind="stable") if not is_known[code]]
    room = max(0, MAX_SLICES - len(known))
    if len(others) > room:
        log.warning("'%s' has more than %d values. The others count in the totals.", by, MAX_SLICES)
    codes = [*np.flatnonzero(is_known), *others[:room]]
    return {slice_name(by, labels[int(code)].as_py()): int(code) for code in codes}
