"""Finding a review's items among a run's answers, and whether they can stand for that run."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from evalcore.errors import InputError
from evalcore.review.items import digest_of, item_key
from evalcore.review.reviews import Review
from evalcore.runs.records import Run
from evalcore.runs.scored import Mask, Positions
from evalcore.runs.sides import Side
from evalcore.store.schema.reviews import review_items
from evalcore.store.store import Store

ALMOST_ALL = 0.95


@dataclass(frozen=True)
class Match:
    review: Review
    run: Run
    results: Side
    positions: Positions
    """Every item, in the order of the draw."""
    rows: Positions
    """Each item's row in the results; -1 where the run has no such answer."""

    def refusal(self) -> str | None:
        """Return why the items cannot stand for the whole run, if they cannot."""
        source, answers = self.review.source, int(self.results.replied.sum())
        if (self.rows >= 0).sum() == answers:
            return None
        if source.draw == "failures":
            return (
                "The items were drawn from failures, so they say nothing about the answers that "
                "passed. For the whole run's score, create a review from a random draw."
            )
        if source.draw != "random":
            return (
                "The items are not a random draw from this run, so they cannot stand for all of "
                "it. `evalcore review create NAME --run RUN` draws some."
            )
        alike = (source.population, source.dataset_version) == (
            answers,
            self.run.manifest.dataset.version,
        )
        if not alike or (self.rows < 0).any():
            return f"The items were drawn from run {source.name}, which gave other answers."
        return None

    def random_part(self, rated: Mask) -> Mask:
        """Return the rated items within the longest start of the draw that is almost all rated.

        Any start of a random order is a random draw. Items picked from further on, by expertise
        or in a spreadsheet, are not.
        """
        if self.review.source.draw != "random":
            return (
                rated if rated.sum() >= ALMOST_ALL * self.results.replied.sum() else rated & False
            )
        reach = np.arange(1, len(rated) + 1)
        return np.asarray(
            rated & (reach <= reach[rated.cumsum() >= ALMOST_ALL * reach].max(initial=0))
        )


def match_items(store: Store, review: Review, run: Run) -> Match:
    """Pair items and answers by id. An item that has its text pairs only with that very answer."""
    items = review_items.c
    query = select(items.position, items["key"], items.sample, items.answer_digest)
    with store.read() as connection:
        query = query.where(items.review == review.id, items.position > 0).order_by(items.position)
        listed = connection.execute(query).all()
    positions, keys, samples, digests = zip(*listed, strict=True) if listed else [()] * 4
    results = Side.of(run)
    named = np.asarray(pc.is_in(results.ids, pa.array(samples, results.ids.type)))
    candidates = np.flatnonzero(named & results.replied)
    repeats = np.nan_to_num(results.numbers("repeat")[candidates]).astype(np.intp).tolist()
    their_keys = map(item_key, results.ids.take(candidates).to_pylist(), repeats)
    by_key = dict(zip(their_keys, candidates.tolist(), strict=True))
    rows = np.array([by_key.get(key, -1) for key in keys], dtype=np.intp)
    # A run's own items need no proof, and reading the answers' text is the slow part.
    if review.source.run != run.id and any(digests):
        answers = results.rows(rows[rows >= 0], ["output"])
        for item, (row, digest) in enumerate(zip(rows.tolist(), digests, strict=True)):
            if row >= 0 and digest and digest != digest_of(answers[row]["output"]):
                rows[item] = -1
    if not (rows >= 0).any():
        raise InputError(
            f"Run {run.id} has none of the answers in review '{review.name}'. To try other scorers "
            "on the reviewed answers, use `evalcore rescore`."
        )
    return Match(review, run, results, np.array(positions), rows)
