"""Reviews: what each asks, where its items came from, and how far it is."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Row, delete, func, select, update

from evalcore.errors import InputError, suggest
from evalcore.review.raters import Rater, ensure_raters, save_rater
from evalcore.settings.base import Name
from evalcore.settings.criteria import Criterion
from evalcore.store.schema.reviews import review_items, reviews
from evalcore.store.store import Store
from evalcore.tables.header import name_key

RATERS_NEEDED = 3
MOST_RATERS_NEEDED = 100


@dataclass(frozen=True)
class Source:
    draw: Literal["random", "failures", "file", "imported"]
    name: str
    """The run's id, or the file's name."""
    seed: int | None = None
    population: int | None = None
    """How many answers the items were drawn from."""
    dataset_version: str | None = None

    @property
    def run(self) -> str | None:
        return self.name if self.draw in ("random", "failures") else None

    def __str__(self) -> str:
        return {
            "random": f"a random draw from run {self.name}, seed {self.seed}",
            "failures": f"failures of run {self.name}",
            "file": f"the answers in {self.name}",
            "imported": f"ratings imported from {self.name}",
        }[self.draw]


@dataclass(frozen=True)
class Review:
    id: int
    name: str
    created: datetime
    source: Source
    criteria: list[Criterion]
    raters_needed: int
    invited: list[int]
    """The ids of its raters. A review that names none is open to every rater."""

    def admits(self, rater: int) -> bool:
        """Imported ratings come without text, so there is nothing for a rater to read."""
        return self.source.draw != "imported" and (not self.invited or rater in self.invited)

    def criterion_position(self, name: str) -> int | None:
        """Find a criterion by its name, or by its title in either language."""
        keys = [[name_key(each.name) for each in self.criteria]]
        keys += [
            [name_key(each.label(tongue)) for each in self.criteria] for tongue in ("en", "zh")
        ]
        return next((row.index(name_key(name)) for row in keys if name_key(name) in row), None)


@dataclass(frozen=True)
class Progress:
    items: int = 0
    complete: int = 0
    turns_done: int = 0
    """One rater finishing one item is a turn. Turns beyond those needed do not count."""
    turns_needed: int = 0

    @property
    def share(self) -> float:
        return self.turns_done / self.turns_needed if self.turns_needed else 0


def _from_row(row: Row[Any]) -> Review:
    criteria = [Criterion.model_validate(each) for each in row.criteria]
    source = Source(**row.source)
    return Review(row.id, row.name, row.created, source, criteria, row.raters_needed, row.invited)


def list_reviews(store: Store) -> list[Review]:
    """Return the reviews, newest first."""
    with store.read() as connection:
        rows = connection.execute(select(reviews).order_by(reviews.c.id.desc()))
        return [_from_row(row) for row in rows]


def find_review(store: Store, reference: str | int) -> Review:
    """Return the review with this name, or this id."""
    column = reviews.c.name if isinstance(reference, str) else reviews.c.id
    with store.read() as connection:
        if row := connection.execute(select(reviews).where(column == reference)).first():
            return _from_row(row)
        names = connection.scalars(select(reviews.c.name)).all()
    hint = suggest(reference, names) if isinstance(reference, str) else "It may have been deleted."
    raise InputError(f"There is no review '{reference}'. {hint}")


def lock_review(connection: Connection, review_id: int) -> Review:
    """Make the review's other writers wait for this transaction, and return it as it now is."""
    this = select(reviews).where(reviews.c.id == review_id).with_for_update(key_share=True)
    row = connection.execute(this).first()
    if row is None:
        raise InputError("The review has been deleted.")
    return _from_row(row)


def add_review(
    store: Store,
    connection: Connection,
    name: str,
    source: Source,
    criteria: Sequence[Criterion],
    raters_needed: int,
) -> Review | None:
    """Add a review without items. Return None if the name is taken."""
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        advice = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"'{name[:120]}' cannot name a review: {advice}.") from None
    new = store.insert(reviews).values(
        name=name,
        created=datetime.now(UTC),
        source=asdict(source),
        criteria=[criterion.model_dump() for criterion in criteria],
        raters_needed=raters_needed,
        invited=[],
    )
    row = connection.execute(new.on_conflict_do_nothing().returning(reviews)).first()
    return _from_row(row) if row else None


def invite(store: Store, connection: Connection, review: Review, names: Iterable[str]) -> list[int]:
    """Add raters to those that the review names, and return the ids of them all."""
    invited = lock_review(connection, review.id).invited
    invited = sorted({*invited, *ensure_raters(store, connection, names).values()})
    connection.execute(update(reviews).where(reviews.c.id == review.id).values(invited=invited))
    return invited


def admit(store: Store, review: Review, name: str) -> Rater:
    """Let one more rater take part. A review that is open to all stays so."""
    if review.source.draw == "imported":
        raise InputError(f"Review '{review.name}' holds only ratings, so it has no text to rate.")
    if review.invited:
        with store.write() as connection:
            invite(store, connection, review, [name])
    return save_rater(store, name)


def progress_of(store: Store, review: Review) -> Progress:
    items = review_items.c
    query = select(items.finished, func.count()).group_by(items.finished)
    with store.read() as connection:
        rows = connection.execute(query.where(items.review == review.id, items.position > 0)).all()
    needed, total = review.raters_needed, sum(count for _, count in rows)
    return Progress(
        items=total,
        complete=sum(count for finished, count in rows if finished >= needed),
        turns_done=sum(min(finished, needed) * count for finished, count in rows),
        turns_needed=total * needed,
    )


def delete_review(store: Store, review: Review) -> None:
    with store.write() as connection:
        connection.execute(delete(reviews).where(reviews.c.id == review.id))


def runs_under_review(store: Store) -> set[str]:
    """Return the ids of the runs that pruning must spare, because calibration reads them."""
    return {review.source.run for review in list_reviews(store) if review.source.run}
