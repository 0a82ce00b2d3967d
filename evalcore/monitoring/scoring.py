"""Scoring a seeded sample of each window's answers, so that quality is a metric like any other."""

import logging
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.events.clock import times_of
from evalcore.events.columns import Columns, select
from evalcore.events.hashing import Hashes, hash_texts, mix
from evalcore.events.journal import append
from evalcore.events.kinds import SCORE
from evalcore.events.reading import EARLIEST
from evalcore.models.gateway import Gateway
from evalcore.models.meter import Meter
from evalcore.monitoring.measuring import spans
from evalcore.monitoring.state import State
from evalcore.monitoring.streams import Streams, open_streams
from evalcore.scorers.panel import Panel
from evalcore.settings.monitor import VIOLATIONS_COLUMN, ScoringSettings
from evalcore.settings.project import Project
from evalcore.settings.scorers import SafetySettings, ScorerSettings
from evalcore.store.cache import Cache
from evalcore.store.store import Store
from evalcore.tables.batch import mask_of
from evalcore.tables.cells import TEXTS
from evalcore.text.personal import mask

log = logging.getLogger(__name__)

CATCH_UP = timedelta(hours=24)
BEFORE_FIRST_CALL = timedelta(hours=2)
FREE_ANSWERS = 1000
"""About how many answers of older windows one call scores unasked, if that costs no money."""
_ANSWERS_AT_ONCE = 5000
_READ: Columns = {
    **dict.fromkeys(["id", "user", "input", "output", "error"], "text"),
    "context": "list",
    "latency": "number",
}


def masked(answers: pa.Table) -> pa.Table:
    """Return what a remote judge may see of the answers."""
    columns = {
        name: pa.array([text and mask(text) for text in answers[name].to_pylist()], pa.string())
        for name in ("input", "output")
    }
    passages = [texts and list(map(mask, texts)) for texts in answers["context"].to_pylist()]
    return pa.table(columns | {"context": pa.array(passages, TEXTS)})


class Scorers:
    """Scorers on this machine read the text as it is; paid ones get it masked."""

    def __init__(
        self, scorers: list[ScorerSettings], build: Callable[[list[ScorerSettings]], Panel]
    ):
        remote = [scorer for scorer in scorers if build([scorer]).paid]
        local = [scorer for scorer in scorers if scorer not in remote]
        # Masking would hide the very leaks that safety's rules look for.
        rules_only = {"abuse": False, "moderation": None}
        local += [s.model_copy(update=rules_only) for s in remote if isinstance(s, SafetySettings)]
        self._names = [scorer.name for scorer in scorers]
        self._local, self._remote = (build(part) if part else None for part in (local, remote))

    @property
    def paid(self) -> bool:
        return self._remote is not None

    def check(self) -> None:
        for panel in filter(None, [self._local, self._remote]):
            panel.check()

    def score(self, answers: pa.Table) -> dict[str, pa.Array]:
        results = [self._local.score(answers)] if self._local else []
        results += [self._remote.score(masked(answers))] if self._remote else []
        columns = {}
        for name in self._names:
            given = [result for result in results if f"score.{name}" in result.column_names]
            scores = [result[f"score.{name}"] for result in given]
            columns[f"score.{name}"] = pc.min_element_wise(*scores, skip_nulls=False)
            if failed := sum(pc.sum(result[f"failed.{name}"]).as_py() for result in given):
                log.warning("The scorer %s failed on %d answers, which are unscored.", name, failed)
        found = [pc.list_value_length(result["violations"]).to_numpy() for result in results]
        return columns | {VIOLATIONS_COLUMN: pa.array(np.any(found, axis=0) * 1.0)}


def score_windows(
    store: Store, project: Project, state: State, end: int, now: datetime, old_too: bool
) -> Iterator[int]:
    """Score the windows that the next check will handle, the newest first. Yield their counts.

    Each window's scores are stored at once, so they stay if a budget stops the rest.
    """
    scoring, grid = state.monitor.scoring, state.grid
    assert scoring is not None
    streams = open_streams(store, state.monitor, project.zone)
    first = grid.number(EARLIEST) if state.watermark is None else state.watermark
    waiting = list(spans(streams.requests, grid, first, end))
    if not waiting:
        return
    judge, cache = scoring.judge or project.settings.judge, Cache(store, from_production=True)
    with Gateway(Meter.unattended(project, store, scoring.budget)) as gateway:
        scorers = Scorers(
            scoring.scorers, lambda part: Panel(part, judge, gateway=gateway, cache=cache)
        )
        if not old_too:
            first = max(first, _oldest_unasked(state, now, waiting[-1][1], paid=scorers.paid))
            if first > waiting[0][0]:
                log.info("Older windows are not scored. `--replay --score-old` scores them too.")
        is_checked, step = False, max(1, _ANSWERS_AT_ONCE // scoring.sample)
        for low, high in list(spans(streams.requests, grid, first, end))[::-1]:
            for stop in range(high, low, -step):
                for sample in _samples(streams, state, scoring, max(low, stop - step), stop):
                    if not is_checked:
                        scorers.check()
                        is_checked = True
                    yield _save(store, streams, sample, scorers.score(sample))


def _oldest_unasked(state: State, now: datetime, end: int, *, paid: bool) -> int:
    assert state.monitor.scoring is not None
    at_least = 2 * state.monitor.window + state.monitor.wait
    live = max(now - max(CATCH_UP, at_least), state.started - max(BEFORE_FIRST_CALL, at_least))
    free = end - max(1, FREE_ANSWERS // state.monitor.scoring.sample)
    return state.grid.number(live) if paid else min(state.grid.number(live), free)


def _samples(
    streams: Streams, state: State, scoring: ScoringSettings, first: int, end: int
) -> list[pa.Table]:
    """Return, for each window that has no scores yet, the answers with the lowest lots."""
    grid, requests = state.grid, streams.requests
    low, high = grid.edge(first), grid.edge(end)
    done = [grid.numbers(times_of(table)) for table in streams.scores.scan([], low, high)]
    scored = np.unique(np.concatenate([np.empty(0, np.int64), *done]))
    splits = [requests.name_of(m.by) for m in state.monitor.watched.values() if m.by]
    labels: Columns = dict.fromkeys([*requests.slice_columns(low, high), *splits], "text")
    wanted: Columns = {**labels, **_READ, "timestamp": "any"}
    kept = None
    for table in requests.scan(wanted, low, high):
        heads = select(table, {"id": "text", "output": "text", "error": "flag"})
        windows = grid.numbers(times_of(table))
        usable = mask_of(pc.and_not(heads["output"].is_valid(), heads["error"]).combine_chunks())
        rows = np.flatnonzero(usable & ~np.isin(windows, scored))
        lots = _lots(heads, times_of(table), scoring.seed)
        rows = rows[_lowest(windows[rows], lots[rows], scoring.sample)]
        drawn = select(table.take(rows), wanted).append_column("lot", pa.array(lots[rows]))
        kept = drawn if kept is None else pa.concat_tables([kept, drawn])
        windows = grid.numbers(times_of(kept))
        kept = kept.take(_lowest(windows, kept["lot"].to_numpy(), scoring.sample))
    if kept is None:
        return []
    windows = grid.numbers(times_of(kept))
    return [kept.filter(windows == window).combine_chunks() for window in np.unique(windows)[::-1]]


def _lots(events: pa.Table, times: np.ndarray, seed: int) -> Hashes:
    """An event's lot depends on the seed and on the event alone, not on its place in a file."""
    names = pc.coalesce(events["id"], pc.utf8_slice_codeunits(events["output"], 0, 64))
    own = hash_texts(names.combine_chunks()) ^ mix(times.astype(np.uint64))
    return mix(own + np.uint64(seed % 2**64))


def _lowest(windows: np.ndarray, lots: np.ndarray, count: int) -> np.ndarray:
    """Return the rows of each window's `count` lowest lots."""
    order = np.lexsort((lots, windows))
    starts = np.searchsorted(windows[order], windows[order])
    return np.asarray(order[np.arange(len(order)) - starts < count])


def _save(store: Store, streams: Streams, sample: pa.Table, scores: dict[str, pa.Array]) -> int:
    """The scores keep the request's time, user and slices, and none of its text."""
    dropped = {*_READ, "lot"} - {"user"}
    columns = {name: sample[name] for name in sample.column_names if name not in dropped}
    columns |= {"event": sample["id"], "panel": pa.repeat(streams.scores.panel, len(sample))}
    return append(store, SCORE, pa.table(columns | scores))
