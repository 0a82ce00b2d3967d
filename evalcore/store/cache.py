"""Results of judges, embeddings and local models, kept so that none is computed twice."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import delete, func, select, update

from evalcore.store.schema.calls import cache
from evalcore.store.store import Store

_KEYS_PER_QUERY = 5000


def content_key(*parts: Any) -> str:
    """Return a stable hash of JSON-like values."""
    encoded = json.dumps(parts, sort_keys=True, default=str).encode()
    return hashlib.sha256(encoded).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    store: Store
    from_production: bool = False
    """Marks new entries as derived from customers' text, which an erasure must reach."""

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        now = datetime.now(UTC)
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            query = select(cache).where(cache.c.key.in_(keys[start : start + _KEYS_PER_QUERY]))
            with self.store.read() as connection:
                rows = connection.execute(query).all()
            found.update((row.key, row.value) for row in rows)
            # Pruning counts in days, so most reads need no write.
            if stale := [row.key for row in rows if now - row.used > timedelta(days=1)]:
                with self.store.write() as connection:
                    connection.execute(update(cache).where(cache.c.key.in_(stale)).values(used=now))
        return found

    def put(self, entries: Mapping[str, bytes]) -> None:
        if not entries:
            return
        shared = {"used": datetime.now(UTC), "from_production": self.from_production}
        rows = [{"key": key, "value": entries[key], **shared} for key in sorted(entries)]
        with self.store.write() as connection:
            connection.execute(self.store.insert(cache).on_conflict_do_nothing(), rows)

    def prune(self, unused_since: datetime, *, dry_run: bool = False) -> int:
        unused = cache.c.used < unused_since
        with self.store.write() as connection:
            if dry_run:
                return connection.execute(select(func.count()).where(unused)).scalar_one()
            return connection.execute(delete(cache).where(unused)).rowcount

    def forget_production(self) -> int:
        with self.store.write() as connection:
            return connection.execute(delete(cache).where(cache.c.from_production)).rowcount
