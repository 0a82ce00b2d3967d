"""The people who rate."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from evalcore.datasets.fields import TAG_SEPARATORS
from evalcore.errors import InputError, suggest
from evalcore.settings.criteria import Language
from evalcore.store.schema.reviews import raters
from evalcore.store.store import Store
from evalcore.text.tokens import fold

_ALL = select(raters.c.id, raters.c.name, raters.c.expertise, raters.c.language)


@dataclass(frozen=True)
class Rater:
    id: int
    name: str
    expertise: list[str]
    """Categories and tags whose items they are given first."""
    language: Language | None
    """None follows their browser."""


def plain_key(name: str) -> str:
    """Return what `Li Na` and `li  na` have in common."""
    return " ".join(fold(name).split())


def split_names(text: str) -> list[str]:
    """Read a list typed on one line, with English or Chinese separators."""
    return [name.strip() for name in re.split(TAG_SEPARATORS, text) if name.strip()]


def list_raters(store: Store) -> list[Rater]:
    with store.read() as connection:
        return [Rater(*row) for row in connection.execute(_ALL.order_by(raters.c.key))]


def find_rater(store: Store, name: str) -> Rater:
    with store.read() as connection:
        row = connection.execute(_ALL.where(raters.c.key == plain_key(name))).first()
    if row is None:
        known = (rater.name for rater in list_raters(store))
        raise InputError(f"There is no rater '{name}'. {suggest(name, known)}")
    return Rater(*row)


def ensure_raters(store: Store, connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """Return the id of each name, adding the raters who are new."""
    keys = {name: plain_key(name) for name in names}
    for name, key in keys.items():
        if not key or len(name) > 100 or not " ".join(name.split()).isprintable():
            raise InputError(
                f"A rater's name has 1 to 100 printable characters, unlike {name!r:.120}."
            )
    new = [{"key": k, "name": " ".join(name.split()), "expertise": []} for name, k in keys.items()]
    if new:
        connection.execute(store.insert(raters).on_conflict_do_nothing(), new)
    ids = {row.key: row.id for row in connection.execute(select(raters.c.key, raters.c.id))}
    return {name: ids[key] for name, key in keys.items()}


def save_rater(
    store: Store,
    name: str,
    *,
    expertise: Sequence[str] | None = None,
    language: Language | None = None,
) -> Rater:
    """Add the rater if they are new, and change what is given."""
    given = {"expertise": expertise, "language": language}
    changes = {column: value for column, value in given.items() if value is not None}
    with store.write() as connection:
        this = raters.c.id == ensure_raters(store, connection, [name])[name]
        if changes:
            connection.execute(update(raters).where(this).values(changes))
    return find_rater(store, name)
