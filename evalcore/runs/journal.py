"""Where an answer is safe from the moment it arrives until its chunk is published."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, delete, select, update

from evalcore.models.reply import Reply
from evalcore.runs.job import Chunk
from evalcore.store import files
from evalcore.store.schema.runs import answers, runs
from evalcore.store.store import Store
from evalcore.targets.replies import from_table, to_table

_TOUCH_SECONDS = 60


class Journal:
    """The answers of one chunk, by row. A failed call is no answer, and is asked again."""

    def __init__(self, store: Store, chunk: Chunk) -> None:
        self._store = store
        self._chunk = chunk
        self._insert = store.insert(answers).on_conflict_do_nothing()
        self._touched = float("-inf")

    def read(self) -> dict[int, Reply]:
        chunk = self._chunk
        published = (
            from_table(files.read_parquet(chunk.replies)) if files.exists(chunk.replies) else []
        )
        known = {row: reply for row, reply in enumerate(published) if reply.status != "error"}
        with self._store.read() as connection:
            for position, reply in connection.execute(
                select(answers.c.position, answers.c.reply).where(self._in_chunk)
            ):
                known[position - chunk.first] = Reply.decode(reply)
        return known

    def append(self, replies: list[tuple[int, Reply]]) -> None:
        run, first = self._chunk.run, self._chunk.first
        rows = [
            {"run": run, "position": first + row, "reply": reply.encode()}
            for row, reply in replies
            if reply.status != "error"
        ]
        if not rows:
            return
        with self._store.write() as connection:
            connection.execute(self._insert, rows)
            if time.monotonic() - self._touched > _TOUCH_SECONDS:
                self._touched = time.monotonic()
                connection.execute(
                    update(runs).where(runs.c.id == run).values(updated=datetime.now(UTC))
                )

    def publish(self, replies: list[Reply]) -> None:
        files.write_parquet(self._chunk.replies, to_table(replies))
        with self._store.write() as connection:
            connection.execute(delete(answers).where(self._in_chunk))

    @property
    def _in_chunk(self) -> ColumnElement[bool]:
        chunk = self._chunk
        last = chunk.first + chunk.rows - 1
        return (answers.c.run == chunk.run) & answers.c.position.between(chunk.first, last)


def count_answers(store: Store, chunks: Sequence[Chunk]) -> int:
    return sum(len(Journal(store, chunk).read()) for chunk in chunks)
