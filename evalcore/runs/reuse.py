"""Giving a run the answers of an earlier one, for --reuse and for rescoring."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from evalcore.runs.job import Chunk
from evalcore.runs.records import Run, find_run
from evalcore.runs.results import REQUEST, answer_keys, with_columns
from evalcore.store import files
from evalcore.store.schema.runs import runs
from evalcore.store.store import Store
from evalcore.targets.replies import REPLY_SCHEMA

_RUNS_CONSIDERED = 20


def run_to_reuse(store: Store, target_key: str) -> Run | None:
    """Return the newest finished run of this target, preferring one that had no `--limit`."""
    query = (
        select(runs.c.id)
        .where(runs.c.target_key == target_key, runs.c.verdict.is_not(None))
        .where(runs.c.trigger != "rescore")
        .order_by(runs.c.started.desc())
        .limit(_RUNS_CONSIDERED)
    )
    with store.read() as connection:
        found = [find_run(store, run_id) for run_id in connection.scalars(query).all()]
    whole = (run for run in found if not run.manifest.options.limit)
    return next(whole, found[0] if found else None)


def copy_answers(source: Run, chunks: Sequence[Chunk], *, same_request_only: bool) -> None:
    """Publish each chunk's replies with those that `source` has; the others are marked missing."""
    stored = files.read_parquet(
        source.results, ["id", "repeat", REQUEST, "reference_context", *REPLY_SCHEMA.names]
    )
    keys = answer_keys(stored, by_request=same_request_only, asked=False)
    rows = {key: row for row, key in enumerate(keys)}
    # Where `context` only repeats the dataset's, today's dataset must be free to replace it.
    own = pc.fill_null(
        pc.not_equal(
            pc.binary_join(stored["context"], "\0"),
            pc.binary_join(stored["reference_context"], "\0"),
        ),
        True,
    )
    replies = stored.select(REPLY_SCHEMA.names).combine_chunks()
    replies = with_columns(replies, context=pc.if_else(own, replies["context"], None))
    for chunk in chunks:
        if files.exists(chunk.replies):
            continue
        wanted = answer_keys(
            files.read_parquet(chunk.samples), by_request=same_request_only, asked=True
        )
        taken = replies.take(pa.array([rows.get(key) for key in wanted], pa.int64()))
        missing = pc.is_null(taken["status"])
        taken = with_columns(taken, error=pc.if_else(missing, "no stored answer", taken["error"]))
        taken = with_columns(taken, status=pc.fill_null(taken["status"], "error"))
        files.write_parquet(chunk.replies, taken)
