"""Reading ratings from a spreadsheet: all of them, or none if a row is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection, func, select, update

from evalcore.errors import InputError
from evalcore.review.items import Item, add_items, positions_by_key
from evalcore.review.raters import ensure_raters
from evalcore.review.ratings import MAX_COMMENT, checked_score, recount, write_ratings
from evalcore.review.reviews import RATERS_NEEDED, Review, Source, add_review, lock_review
from evalcore.settings.criteria import MAX_CRITERIA, Criteria, Criterion
from evalcore.store.schema.reviews import ratings, review_items, reviews
from evalcore.store.store import Store
from evalcore.tables.batch import Origin, ReadOptions
from evalcore.tables.convert import MISSING
from evalcore.tables.reader import Field, read_table

_FIELDS = {
    "item": Field("text", ["item_id", "id", "sample", "条目", "编号"], required=True),
    "rater": Field("text", ["rater_id", "annotator", "reviewer", "evaluator", "评分人", "标注员"]),
    "criterion": Field("text", ["criteria", "dimension", "维度", "评分标准"], required=True),
    "score": Field("text", ["rating", "评分", "分数"], expected=True),
    "comment": Field("text", ["comments", "notes", "备注", "评语"]),
}


class _Row(NamedTuple):
    origin: Origin
    line: int
    item: str
    rater: str
    criterion: str
    score: str | None
    comment: str | None


@dataclass(frozen=True)
class Imported:
    review: str
    created: bool
    ratings: int
    replaced: int
    """Ratings that took the place of the same rater's earlier one, stored or in the file."""
    items: int
    raters: int
    new_criteria: list[str]


def import_ratings(
    store: Store,
    path: Path,
    name: str,
    *,
    rater: str | None = None,
    criteria: Sequence[Criterion] = (),
    raters_needed: int = RATERS_NEEDED,
    options: ReadOptions | None = None,
) -> Imported:
    """Read rows of item, rater, criterion and score. `rater` serves for rows that name none.

    What is new is created: the review, raters, and criteria, which have five points unless
    `criteria` describes them. A review that has its own items gains no others.
    """
    rows = list(_read_rows(path, rater, options))
    if not any(row.score is not None for row in rows):
        raise InputError(f"{path} holds no ratings: its `score` column is empty.")
    with store.write() as connection:
        new = add_review(store, connection, name, Source("imported", path.name), [], raters_needed)
        review_id = connection.scalars(select(reviews.c.id).where(reviews.c.name == name)).one()
        before = lock_review(connection, review_id)
        review, columns = _with_criteria(connection, before, rows, criteria)
        items = _with_items(connection, review, rows)
        raters = ensure_raters(store, connection, dict.fromkeys(row.rater for row in rows))
        scores, count = {}, 0
        comments: dict[tuple[int, int], dict[str, None]] = {}
        for row in rows:
            turn, column = (items[row.item], raters[row.rater]), columns[row.criterion]
            if row.comment:
                comments.setdefault(turn, {})[row.comment] = None
            if row.score is not None:
                count += 1
                try:
                    scores[*turn, column] = checked_score(review.criteria[column], row.score)
                except InputError as error:
                    raise row.origin.error(row.line, str(error)) from None
        stored = select(func.count()).where(ratings.c.review == review.id)
        held = connection.scalars(stored).one()
        joined = {turn: "\n".join(texts) for turn, texts in comments.items()}
        write_ratings(store, connection, review, scores, joined)
        recount(store, connection, review)
        added = connection.scalars(stored).one() - held
    return Imported(
        review=name,
        created=new is not None,
        ratings=count,
        replaced=count - added,
        items=len({item for item, _, _ in scores}),
        raters=len({who for _, who, _ in scores}),
        new_criteria=[each.name for each in review.criteria[len(before.criteria) :]],
    )


def _read_rows(path: Path, rater: str | None, options: ReadOptions | None) -> Iterator[_Row]:
    for batch in read_table(path, _FIELDS, options=options):
        cells = (batch.columns[name].to_pylist() for name in _FIELDS)
        for line, item, who, criterion, score, comment in zip(
            batch.lines.tolist(), *cells, strict=True
        ):
            score = None if score is None or score.lower() in MISSING else score
            if score is None and not comment:
                continue  # A row of an exported sheet that was left open.
            if not (who := who or rater):
                raise batch.origin.error(
                    line, "no rater is named. Fill in `rater`, or give --rater"
                )
            if len(comment or "") > MAX_COMMENT:
                raise batch.origin.error(line, f"the comment is over {MAX_COMMENT:,} characters")
            if "\0" in item or "\0" in (comment or ""):
                raise batch.origin.error(line, "a cell holds a NUL character")
            yield _Row(batch.origin, line, item, who, criterion, score, comment)


def _with_criteria(
    connection: Connection, review: Review, rows: list[_Row], described: Sequence[Criterion]
) -> tuple[Review, dict[str, int]]:
    """Return the review with the criteria that it lacked, and the position of each name."""
    catalogue = replace(review, criteria=[*described, *Criteria().criteria])
    established = [] if review.source.draw == "imported" else [c.name for c in review.criteria]
    columns: dict[str, int] = {}
    for row in rows:
        if row.criterion in columns:
            continue
        position = review.criterion_position(row.criterion)
        if position is None:
            if catalogue.criterion_position(row.criterion) is None:
                _refuse_misspelling(row, established)
            position = len(review.criteria)
            review = replace(review, criteria=[*review.criteria, _new_criterion(row, catalogue)])
        if position >= MAX_CRITERIA:
            raise row.origin.error(row.line, f"a review has at most {MAX_CRITERIA} criteria")
        columns[row.criterion] = position
    stored = [criterion.model_dump() for criterion in review.criteria]
    connection.execute(update(reviews).where(reviews.c.id == review.id).values(criteria=stored))
    return review, columns


def _refuse_misspelling(row: _Row, established: Sequence[str]) -> None:
    """A new criterion reopens every item, and cannot be taken back."""
    if alike := get_close_matches(row.criterion.lower(), established, n=1, cutoff=0.8):
        advice = "If it is meant as another criterion, describe it with --criteria"
        raise row.origin.error(row.line, f"'{row.criterion}' looks like '{alike[0]}'. {advice}")


def _new_criterion(row: _Row, catalogue: Review) -> Criterion:
    if (known := catalogue.criterion_position(row.criterion)) is not None:
        return catalogue.criteria[known]
    try:
        return Criterion(name=row.criterion)
    except ValidationError:
        cause = f"'{row.criterion[:120]}' cannot name a criterion: use letters, digits and spaces"
        raise row.origin.error(row.line, cause) from None


def _with_items(connection: Connection, review: Review, rows: list[_Row]) -> dict[str, int]:
    positions = positions_by_key(connection, review)
    unknown = {row.item: row for row in rows if row.item not in positions}
    if unknown and review.source.draw != "imported":
        row = next(iter(unknown.values()))
        hint = "Use the items that `evalcore review export` writes"
        raise row.origin.error(row.line, f"review '{review.name}' has no item '{row.item}'. {hint}")
    last = select(func.max(review_items.c.position)).where(review_items.c.review == review.id)
    first = (connection.scalar(last) or 0) + 1
    add_items(connection, review, [Item(key, sample=key) for key in unknown], first)
    return positions | {key: position for position, key in enumerate(unknown, first)}
