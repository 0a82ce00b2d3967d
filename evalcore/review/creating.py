"""Making a review from a run or from a file of questions and answers."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evalcore.datasets.reading import open_dataset
from evalcore.errors import InputError
from evalcore.review.items import SAMPLE_COLUMNS, USER_COLUMNS, Item, add_items, item_from_sample
from evalcore.review.ratings import checked_score
from evalcore.review.reviews import RATERS_NEEDED, Review, Source, add_review, invite
from evalcore.runs.records import Run
from evalcore.runs.scored import Positions
from evalcore.runs.sides import Side
from evalcore.settings.criteria import Criteria, Criterion
from evalcore.settings.dataset import DatasetSource
from evalcore.store.store import Store
from evalcore.tables.reader import Field, matching, read_table

logger = logging.getLogger(__name__)
DEFAULT_SIZE = 100
MAX_ITEMS = 100_000


@dataclass(frozen=True)
class Draw:
    source: Source
    items: list[Item]


def draw_from_run(
    run: Run,
    *,
    size: int = DEFAULT_SIZE,
    seed: int = 0,
    failures: bool = False,
    masked: bool = True,
) -> Draw:
    """Draw answers at random, or among the failures. Their order is random too."""
    results = Side.of(run)
    rows = np.flatnonzero(results.passed == 0 if failures else results.replied)
    if not rows.size:
        raise InputError(f"Run {run.id} has no {'failed ' if failures else ''}answers to review.")
    drawn = _shuffled(rows, size, seed)
    samples = results.rows(drawn, _with_user(results.columns))
    kind: Any = "failures" if failures else "random"
    source = Source(kind, run.id, seed, rows.size, run.manifest.dataset.version)
    return Draw(source, [item_from_sample(samples[row], masked=masked) for row in drawn.tolist()])


def draw_from_file(
    path: Path, *, size: int | None = None, seed: int = 0, masked: bool = True
) -> Draw:
    """Take every question and answer of a file, or `size` of them at random."""
    samples = list(_read_answers(path))
    rows = np.arange(len(samples))
    if size is not None or len(rows) > MAX_ITEMS:
        rows = _shuffled(rows, size or len(rows), seed)
    source = Source("file", path.name, None if size is None else seed, len(samples))
    return Draw(source, [item_from_sample(samples[row], masked=masked) for row in rows])


def _with_user(columns: Iterable[str]) -> list[str]:
    return [*SAMPLE_COLUMNS, *matching(columns, USER_COLUMNS)]


def _shuffled(rows: Positions, size: int, seed: int) -> Positions:
    if min(size, len(rows)) > MAX_ITEMS:
        raise InputError(f"A review holds at most {MAX_ITEMS:,} items. Give a smaller --size.")
    return np.random.default_rng(seed).permutation(rows)[:size]


def _read_answers(path: Path) -> Iterator[dict[str, Any]]:
    with open_dataset(DatasetSource(path=path)) as file:
        table = file.table()
    # In a dataset, a lone `answer` column is the reference. Here it is what people are to rate.
    lone_answer = table["output"].null_count == table.num_rows
    if lone_answer and table["reference"].null_count == table.num_rows:
        raise InputError(f"{path} has no answers to rate. Name their column `answer` or `output`.")
    wanted = [name for name in _with_user(table.column_names) if name in table.column_names]
    for sample in table.select(wanted).to_pylist():
        sample["repeat"] = 0
        if lone_answer:
            sample |= {"output": (sample["reference"] or [""])[0], "reference": None}
        yield sample


def read_practice(path: Path, criteria: Sequence[Criterion], *, masked: bool = True) -> list[Item]:
    """Read questions and answers that have the right rating in a column for each criterion."""
    fields = {
        criterion.name: Field("text", list(criterion.title.values()), required=True)
        for criterion in criteria
    }
    fields["explanation"] = Field("text", ["notes", "comment", "why", "说明", "备注"])
    answer_key: list[dict[str, Any]] = []
    for batch in read_table(path, fields):
        for row, cells in enumerate(batch.table.to_pylist()):
            try:
                known = [checked_score(each, cells[each.name]) for each in criteria]
            except InputError as error:
                raise batch.error(row, str(error)) from None
            answer_key.append({"known": known, "explanation": cells["explanation"] or ""})
    items = []
    for sample, solution in zip(_read_answers(path), answer_key, strict=True):
        item = item_from_sample(sample, masked=masked)
        content = item.content and replace(item.content, **solution)
        items.append(replace(item, key=f"practice:{item.key}", content=content))
    return items


def create_review(
    store: Store,
    name: str,
    draw: Draw,
    *,
    criteria: Sequence[Criterion] | None = None,
    raters: Sequence[str] = (),
    raters_needed: int = RATERS_NEEDED,
    practice: Sequence[Item] = (),
) -> Review:
    """Store a review. Raters who are new are added; with none named, any rater may take part."""
    with store.write() as connection:
        review = add_review(
            store, connection, name, draw.source, criteria or Criteria().criteria, raters_needed
        )
        if review is None:
            raise InputError(f"There already is a review '{name}'. Choose another name.")
        invited = invite(store, connection, review, raters)
        add_items(connection, review, practice, -len(practice))
        add_items(connection, review, draw.items, 1)
    if 0 < len(invited) < raters_needed:
        logger.warning(
            f"Each item needs {raters_needed} raters and the review has {len(invited)}. Add more "
            "with `evalcore review rater NAME --review REVIEW`."
        )
    return replace(review, invited=invited)
