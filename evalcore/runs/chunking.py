"""Cutting a dataset into the chunks that a run works through."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.runs.job import Job
from evalcore.runs.results import PLACE
from evalcore.settings.targets import ModelTarget, RecordedTarget
from evalcore.store import files

_FEWEST_ROWS = 64
_MOST_ASKED_ROWS = 1000
_MOST_RECORDED_ROWS = 5000
_FIRST_EARLY_STOP_SAMPLES = 50
_OVERLAP = 4


def overlap(job: Job) -> int:
    target = job.suite.target
    if job.options.early_stop or isinstance(target, RecordedTarget):
        return 2
    concurrency = target.concurrency if isinstance(target, ModelTarget) else None
    return _OVERLAP + (concurrency or 0) // _MOST_ASKED_ROWS


def sample_chunks(job: Job, location: str, samples: int) -> Iterator[pa.Table]:
    """Yield the first `samples` of a snapshot in chunks.

    The cuts depend on nothing that may change before a run is resumed.
    """
    if job.options.early_stop:
        return _shuffled(files.read_parquet(location).slice(0, samples))
    most = _MOST_RECORDED_ROWS if isinstance(job.suite.target, RecordedTarget) else _MOST_ASKED_ROWS
    rows = min(most, max(_FEWEST_ROWS, -(-samples * job.suite.repeats // _OVERLAP)))
    return _in_order(location, samples, max(1, rows // job.suite.repeats))


def _in_order(location: str, samples: int, size: int) -> Iterator[pa.Table]:
    with files.open_parquet(location) as snapshot:
        pending = snapshot.schema_arrow.empty_table()
        groups = iter(range(snapshot.num_row_groups))
        for start in range(0, samples, size):
            wanted = min(size, samples - start)
            while pending.num_rows < wanted:
                pending = pa.concat_tables([pending, snapshot.read_row_group(next(groups))])
            yield pending.slice(0, wanted)
            pending = pending.slice(wanted)


def _shuffled(samples: pa.Table) -> Iterator[pa.Table]:
    """Yield samples in a seeded random order, each group whole within one chunk."""
    grouped = pc.binary_join_element_wise("group", samples["group"], ":")
    units = pc.coalesce(grouped, samples["id"]).combine_chunks().dictionary_encode()
    rank = np.random.default_rng(0).permutation(len(units.dictionary))[units.indices.to_numpy()]
    order = np.argsort(rank, kind="stable")
    samples = samples.append_column(PLACE, pa.array(np.arange(samples.num_rows)))
    ranks, start = rank[order], 0
    while start < len(order):
        # Small at first, when stopping saves most; larger later, to keep the endpoint busy.
        size = min(_MOST_ASKED_ROWS, max(_FIRST_EARLY_STOP_SAMPLES, start // 10))
        end = int(np.searchsorted(ranks, ranks[min(start + size, len(order)) - 1], side="right"))
        yield samples.take(order[start:end])
        start = end
