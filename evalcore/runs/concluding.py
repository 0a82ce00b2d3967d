"""The steps after the chunks: merge their scores, then gate the run and write its summary."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.models.reply import Reply
from evalcore.runs.answering import samples_for
from evalcore.runs.gate import decide
from evalcore.runs.job import Job
from evalcore.runs.ownership import finish_run
from evalcore.runs.records import Run, find_run
from evalcore.runs.results import PLACE, join_replies, with_repeats
from evalcore.runs.session import Session, session_of
from evalcore.runs.statistics import summarize
from evalcore.store import files
from evalcore.targets.replies import to_table

_HEADLINE = ("samples", "errors", "reasons", "label", "limit", "stopped", "spend")


def merge(job: Job, run_id: str, scored: Sequence[str]) -> str:
    """Write results.parquet, in dataset order."""
    location = find_run(session_of(job).store, run_id).results
    first = files.read_parquet(scored[0])
    if PLACE in first.column_names:
        table = pa.concat_tables(map(files.read_parquet, scored))
        files.write_parquet(location, table.sort_by(PLACE).drop_columns(PLACE))
        return location
    with files.parquet_writer(location, first.schema) as writer:
        writer.write_table(first)
        for chunk in scored[1:]:
            writer.write_table(files.read_parquet(chunk))
    return location


def gate(job: Job, run_id: str, results: str, stopped: str | None) -> str:
    """Decide the verdict and write summary.json. Return the verdict."""
    session = session_of(job)
    run = find_run(session.store, run_id)
    statistics = summarize(
        results,
        run.manifest.scorers,
        job.suite.report,
        columns=job.suite.gate.slices,
        floors=job.suite.gate.min,
    )
    decision = decide(
        session.store,
        run,
        statistics,
        stopped=stopped,
        ask_again=partial(session.with_keys, _ask_again, run) if session.target else None,
        rescore=session.score,
    )
    session.meter.sync()
    spent = session.meter.spent
    summary = {
        "run": run.id,
        "suite": run.suite,
        "verdict": decision["verdict"],
        "label": job.options.label,
        "limit": job.options.limit,
        "resumed": session.resumed,
        "kept_answers": session.progress.kept,
        "stopped": stopped,
        **statistics,
        **decision,
        "notes": [*run.manifest.notes, *decision["notes"]],
        "spend": {"calls": spent.calls, "tokens": spent.tokens, "cost": spent.cost},
        "results": results,
        "report": run.report,
    }
    files.write_bytes(
        run.summary_file, json.dumps(summary, ensure_ascii=False, allow_nan=False).encode()
    )
    return str(decision["verdict"])


def finish(session: Session, run_id: str, *, calls_stopped: bool) -> Run:
    """Enter the verdict in the index. Until then a killed run counts as unfinished."""
    run = find_run(session.store, run_id)
    summary = run.summary()
    failures = summary["errors"] or any(score.get("failed") for score in summary["scores"].values())
    resumable = calls_stopped or (summary["verdict"] == "incomplete" and bool(failures))
    finish_run(session.store, run, summary["verdict"], _headline(summary), resumable=resumable)
    return find_run(session.store, run_id)


def _headline(summary: dict[str, Any]) -> dict[str, Any]:
    scores = {
        name: {key: score[key] for key in ("mean", "low", "high", "n")}
        for name, score in summary["scores"].items()
    }
    return {key: summary[key] for key in _HEADLINE} | {"scores": scores}


def _ask_again(job: Job, run: Run, ids: list[str]) -> pa.Table:
    session = session_of(job)
    target = session.target
    assert target
    with files.open_parquet(session.store.location(run.manifest.dataset.snapshot)) as snapshot:
        wanted = pa.array(ids, pa.string())
        batches = [batch.filter(pc.is_in(batch["id"], wanted)) for batch in snapshot.iter_batches()]
    asked = with_repeats(pa.Table.from_batches(batches), None, 1)
    replies: dict[int, Reply] = {}
    target.ask(samples_for(target, asked), replies.update)
    return session.panel.score(
        join_replies(asked, to_table([replies[row] for row in sorted(replies)]))
    )
