"""Writing a review as a spreadsheet: one to fill in, or the ratings given so far."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.errors import InputError
from evalcore.review.items import Content, positions_by_key, read_items
from evalcore.review.raters import Rater, list_raters
from evalcore.review.ratings import read_comments, read_ratings
from evalcore.review.reviews import Review
from evalcore.settings.criteria import Criterion, Language, in_language
from evalcore.store.store import Store

_RATING = [("item", pa.string()), ("rater", pa.string()), ("criterion", pa.string())]
_RATING += [("score", pa.int64()), ("comment", pa.string())]
_READING = [
    (name, pa.string()) for name in ("guidelines", "question", "context", "answer", "reference")
]


def blank_sheet(
    store: Store, review: Review, rater: Rater | None = None, language: Language | None = None
) -> pa.Table:
    """Return a row for each rating still wanted of `rater`, or of anybody. It shows no rating."""
    if review.source.draw == "imported":
        raise InputError(
            f"Review '{review.name}' has no text to rate. --ratings writes its ratings."
        )
    language = language or (rater and rater.language) or "en"
    guides = [_guide(criterion, language) for criterion in review.criteria]
    ratings = read_ratings(store, review)
    own = ratings.rater == (rater.id if rater else -1)
    given = set(
        zip(ratings.items[ratings.row[own]].tolist(), ratings.criterion[own].tolist(), strict=True)
    )
    with store.read() as connection:
        positions = positions_by_key(connection, review, unfinished=True)
    rows: list[dict[str, Any]] = []
    for position, item in read_items(store, review, positions.values()).items():
        shared = {"item": item.key, "rater": rater and rater.name}
        shared |= _texts(item.content) if item.content else {}
        rows += [
            shared | {"criterion": criterion.name, "guidelines": guides[column]}
            for column, criterion in enumerate(review.criteria)
            if (position, column) not in given
        ]
    return pa.Table.from_pylist(rows, pa.schema(_RATING + _READING))


def _texts(content: Content) -> dict[str, str]:
    turns = "\n".join(f"{turn['role']}: {turn['content']}" for turn in content.conversation)
    return {
        "question": turns or content.question,
        "context": "\n\n".join(content.context),
        "answer": content.answer,
        "reference": "\n\n".join(content.reference),
    }


def _guide(criterion: Criterion, language: Language) -> str:
    def lines() -> Iterator[str]:
        yield f"{criterion.label(language)} (1–{criterion.points})"
        yield criterion.describe(language)
        for point, guideline in enumerate(criterion.guidelines, 1):
            yield f"{point}: {in_language(guideline, language)}"

    return "\n".join(filter(None, lines()))


def ratings_sheet(store: Store, review: Review, rater: Rater | None = None) -> pa.Table:
    """Return a row for each rating given, in the form that importing reads."""
    ratings = read_ratings(store, review)
    with store.read() as connection:
        keys = {position: key for key, position in positions_by_key(connection, review).items()}
    names = {each.id: each.name for each in list_raters(store)}
    comments = read_comments(store, review, list(keys))
    entries = np.stack(
        [ratings.items[ratings.row], ratings.rater, ratings.criterion, ratings.score], 1
    )
    rows = [
        {
            "item": keys[position],
            "rater": names[who],
            "criterion": review.criteria[column].name,
            "score": score,
            "comment": comments.pop((position, who), None),
        }
        for position, who, column, score in entries.tolist()
        if position in keys and (rater is None or who == rater.id)
    ]
    return pa.Table.from_pylist(rows, pa.schema(_RATING))
