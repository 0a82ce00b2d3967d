"""Classing comments by whichever means the project has, and keeping the results."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, bindparam, func, select, update

from evalcore.errors import EvalcoreError
from evalcore.feedback.analysis.grouping import group_by_meaning, group_by_wording
from evalcore.feedback.analysis.judged import Reading, read_by_judge
from evalcore.feedback.analysis.local import classes_by_model
from evalcore.feedback.analysis.phrases import CLASSES, OTHER, classes_by_phrases
from evalcore.feedback.records import (
    IS_CORRECTION,
    SEPARATOR,
    UNHAPPY,
    StoredRow,
    column,
    in_state,
    items_of,
)
from evalcore.models.gateway import Gateway
from evalcore.models.local.embeddings import embed
from evalcore.models.meter import Meter
from evalcore.scorers.judge.asking import Asker
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.project import Project
from evalcore.store.cache import Cache
from evalcore.store.schema.feedback import feedback
from evalcore.store.store import Store
from evalcore.text.personal import mask

log = logging.getLogger(__name__)

COMPLAINT = UNHAPPY | (column.type == "negative") | IS_CORRECTION
PHRASES, LOCAL = "phrases", "local models"
LONGEST_TEXT = 1000
_SAVED_TOGETHER = 500


@dataclass
class Comment:
    """A comment with what is known of it. Its texts are masked."""

    id: str
    text: str
    question: str
    type: str
    rating: int | None
    tags: list[str]
    complains: bool
    """Its type or its rating says so."""
    classes: list[str] | None
    topic: str | None

    @classmethod
    def of(cls, row: StoredRow, method: str) -> "Comment":
        # Masked before it is cut, since half a number would no longer be recognised.
        text, question = (mask(each or "")[:LONGEST_TEXT] for each in (row.comment, row.question))
        known = row.classed_by == method
        return cls(
            *(row.id, text, question, row.type, row.rating, items_of(row.tags), row.complains),
            classes=items_of(row.classes) if known else None,
            topic=row.topic if known else None,
        )


@dataclass
class Analyst:
    store: Store
    method: str
    most: int
    asker: Asker | None = None
    notes: list[str] = field(default_factory=list)
    strict: bool = False
    """Raise if the judge or the model fails, and do not go on with the phrases."""

    def sample(self, *conditions: ColumnElement[bool]) -> list[Comment]:
        """Return the comments, or a random sample of them that is the same each time."""
        chosen = select(column.number).where(column.comment.is_not(None), *conditions)
        chosen = chosen.order_by(column.digest, column.number).limit(self.most)
        names = ("id", "comment", "type", "rating", "tags", "classes", "topic", "classed_by")
        query = select(
            *(column[name] for name in names),
            func.substr(column.question, 1, 2 * LONGEST_TEXT).label("question"),
            COMPLAINT.label("complains"),
        )
        query = query.where(column.number.in_(chosen)).order_by(column.digest, column.number)
        with self.store.read() as connection:
            return [Comment.of(row, self.method) for row in connection.execute(query)]

    def classify(self, comments: Sequence[Comment]) -> None:
        """Give the comments their classes, and take them off the queue."""
        waiting = [comment for comment in comments if comment.classes is None]
        for start in range(0, len(waiting), _SAVED_TOGETHER):
            part = waiting[start : start + _SAVED_TOGETHER]
            try:
                readings = self._read(part)
            except EvalcoreError as error:
                self._fall_back(error)
                readings = self._read(part)
            for comment, reading in zip(part, readings, strict=True):
                if reading:
                    named = [name for name in CLASSES if name in reading.classes]
                    comment.classes = named or ([OTHER] if comment.complains else [])
                    comment.topic = reading.topic
            self._save([comment for comment in part if comment.classes is not None])

    def work_off_queue(self) -> list[Comment]:
        comments = self.sample(in_state("queued"))
        self.classify(comments)
        return comments

    def group(self, comments: Sequence[Comment]) -> list[list[Comment]]:
        """Return the comments in groups of one matter, each with its most typical one first."""
        texts = [comment.topic or comment.text for comment in comments]
        groups = None
        if self.method == LOCAL:
            try:
                groups = group_by_meaning(texts, self._embed)
            except EvalcoreError as error:
                self._fall_back(error)
        return [[comments[row] for row in rows] for rows in groups or group_by_wording(texts)]

    @property
    def _cache(self) -> Cache:
        return Cache(self.store, from_production=True)

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return embed(texts, self._cache)

    def _read(self, comments: Sequence[Comment]) -> Sequence[Reading | None]:
        if self.asker:
            texts = list(dict.fromkeys(comment.text for comment in comments))
            judged = dict(zip(texts, read_by_judge(self.asker, texts), strict=True))
            return [judged[comment.text] for comment in comments]
        # The model takes a text for a complaint and asks which. A happy user's must say so itself.
        texts = [each.text for each in comments if each.complains and self.method == LOCAL]
        modelled = dict(zip(texts, classes_by_model(texts, self._cache), strict=True))
        return [
            Reading(modelled[c.text] if c.complains and modelled else classes_by_phrases(c.text))
            for c in comments
        ]

    def _fall_back(self, error: EvalcoreError) -> None:
        if self.strict:
            raise error
        self.notes.append(
            f"Comments were sorted by their wording alone, which misses many. {error}"
        )
        log.warning("%s", self.notes[-1])
        self.method, self.asker = PHRASES, None

    def _save(self, comments: Sequence[Comment]) -> None:
        rows = [
            {"which": c.id, "classes": SEPARATOR.join(c.classes or ()), "topic": c.topic}
            for c in comments
        ]
        change = update(feedback).where(column.id == bindparam("which"))
        if rows:
            with self.store.write() as connection:
                connection.execute(change.values(classed_by=self.method, queued=False), rows)


@contextmanager
def open_analyst(
    store: Store, project: Project, *, unattended: bool = False, strict: bool = False
) -> Iterator[Analyst]:
    settings, judge = project.settings.feedback, project.settings.judge
    analyst = Analyst(store, PHRASES, settings.max_comments, strict=strict)
    if not (settings.use_models and isinstance(judge, Endpoint)):
        analyst.method = LOCAL if settings.use_models else PHRASES
        yield analyst
        return
    with Gateway(Meter.unattended(project, store) if unattended else Meter()) as gateway:
        analyst.method = f"the judge {judge.model}"
        analyst.asker = Asker(judge, gateway, Cache(store, from_production=True))
        yield analyst
