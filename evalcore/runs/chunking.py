"""Cutting a dataset into the chunks that a run works through."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.runs.job import Job
from evalcore.runs.results import PLACE
from evalcore.settings.endpoint import Endpoint, Limits
from evalcore.settings.targets import RecordedTarget
from evalcore.store import files

_FEWEST_ROWS = 64
_MOST_ASKED_ROWS = 1000
_MOST_RECORDED_ROWS = 5000
_FIRST_EARLY_STOP_SAMPLES = 50
_OVERLAP = 4
_BATCH_ROWS = 10_000
_BATCHES_AT_ONCE = 10


def overlap(job: Job) -> int:
    if job.options.early_stop or (
        isinstance(job.suite.target, RecordedTarget) and not is_batched(job)
    ):
        return 2
    concurrency = job.suite.target.concurrency if isinstance(job.suite.target, Limits) else None
    return (
        _BATCHES_AT_ONCE if is_batched(job) else _OVERLAP + (concurrency or 0) // _MOST_ASKED_ROWS
    )


def cuts(job: Job) -> str:
    """Name the way of cutting. A run can be resumed only by one that cuts alike."""
    return "shuffled" if job.options.early_stop else "batches" if is_batched(job) else "plain"


def is_batched(job: Job) -> bool:
    endpoints = (job.suite.target, job.suite.judge or job.project.settings.judge)
    return any(isinstance(endpoint, Endpoint) and endpoint.batch for endpoint in endpoints)


def sample_chunks(job: Job, location: str, samples: int) -> Iterator[pa.Table]:
    """Yield the first `samples` of a snapshot in chunks."""
    if job.options.early_stop and is_batched(job):
        raise InputError(
            "--early-stop looks at answers as they come, but `batch: true` can take a day for each "
            "look. Use one of the two."
        )
    if job.options.early_stop:
        return _shuffled(files.read_parquet(location).slice(0, samples))
    most = _MOST_RECORDED_ROWS if isinstance(job.suite.target, RecordedTarget) else _MOST_ASKED_ROWS
    rows = min(most, max(_FEWEST_ROWS, -(-samples * job.suite.repeats // _OVERLAP)))
    rows = _BATCH_ROWS if is_batched(job) else rows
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
