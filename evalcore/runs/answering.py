"""The steps that each chunk goes through: get its answers, then score them."""

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import IncompleteError
from evalcore.models.reply import Reply
from evalcore.runs.job import Chunk, Handled, Job
from evalcore.runs.journal import Journal
from evalcore.runs.results import dataset_columns, join_replies, with_columns
from evalcore.runs.session import Session, session_of
from evalcore.store import files
from evalcore.targets.base import Sample, Target, to_samples
from evalcore.targets.recorded import recorded_replies


def invoke(job: Job, chunk: Chunk) -> Handled:
    """Ask the target for the answers that the chunk still lacks, and publish its replies."""
    session = session_of(job)
    if session.target is None:
        return Handled(_publish_recorded(session, chunk))
    journal = Journal(session.store, chunk)
    replies = journal.read()
    missing = [row for row in range(chunk.rows) if row not in replies]
    errors = 0

    def save(arrived: list[tuple[int, Reply]]) -> None:
        nonlocal errors
        by_row = [(missing[position], reply) for position, reply in arrived]
        journal.append(by_row)
        replies.update(by_row)
        errors += sum(reply.status == "error" for _, reply in arrived)
        session.progress.set_answered(chunk.number, len(replies), errors)

    save([])
    stopped = None
    try:
        if missing:
            samples = samples_for(session.target, files.read_parquet(chunk.samples).take(missing))
            keys = [f"{chunk.run}-{chunk.first + row}" for row in missing]
            session.target.ask_for_run(samples, save, keys=keys)
    except IncompleteError as error:
        session.gateway.stop(error)
        stopped = str(error)
    unasked = Reply.failure("no answer before the run stopped")
    journal.publish([replies.get(row, unasked) for row in range(chunk.rows)])
    return Handled(chunk.replies, stopped, errors)


def samples_for(target: Target, asked: pa.Table) -> list[Sample]:
    return to_samples(asked.select(target.columns(dataset_columns(asked))))


def _publish_recorded(session: Session, chunk: Chunk) -> str:
    if not session.job.options.answers_from:
        replies = recorded_replies(files.read_parquet(chunk.samples))
        files.write_parquet(chunk.replies, replies, scratch=True)
    session.progress.set_answered(chunk.number, chunk.rows, 0)
    return chunk.replies


def score(job: Job, chunk: Chunk, replies: str) -> Handled:
    session = session_of(job)
    answers = join_replies(files.read_parquet(chunk.samples), files.read_parquet(replies))
    stopped = None
    try:
        scored = session.panel.score(answers)
    except IncompleteError as error:
        session.gateway.stop(error)
        stopped = str(error)
        scored = _left_unscored(session, answers)
    files.write_parquet(chunk.scored, scored, scratch=True)
    session.progress.set_scored(chunk.number, chunk.rows)
    return Handled(chunk.scored, stopped)


def _left_unscored(session: Session, answers: pa.Table) -> pa.Table:
    """Return the answers with every scorer marked as failed, for when the judge cannot be asked."""
    answered = pc.not_equal(answers["status"], "error")
    as_if_missing = with_columns(answers, status=pa.repeat("error", answers.num_rows))
    columns = {"status": answers["status"]}
    for scorer in session.panel.descriptions:
        columns[f"failed.{scorer.name}"] = answered
        columns[f"reason.{scorer.name}"] = pc.if_else(answered, "The run stopped first.", None)
    return with_columns(session.panel.score(as_if_missing), **columns)
