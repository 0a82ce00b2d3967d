"""Making one slice of a category or tag that people typed in several ways."""

from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.text.tokens import fold

LABELS = ("category", "tags")


def label_key(label: str) -> str:
    """Return what `Returns`, `ｒｅｔｕｒｎｓ` and `returns.` have in common."""
    return fold(label).strip().rstrip(".。") or label


class Spellings:
    """Counts the labels of a whole file, and then gives each its commonest spelling."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def count(self, column: pa.Array) -> None:
        counted = _items(column).drop_null().value_counts()
        labels, counts = (part.to_pylist() for part in counted.flatten())
        self._counts.update(dict(zip(labels, counts, strict=True)))

    def rarer(self) -> dict[str, str]:
        """Return the usual spelling of each label that has one. A tie goes to the plainest."""
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for label in self._counts:
            alike[label_key(label)].append(label)
        respelled: dict[str, str] = {}
        for key, labels in alike.items():
            if len(labels) > 1:
                usual = min(labels, key=lambda label: (-self._counts[label], label != key, label))
                respelled |= {label: usual for label in labels if label != usual}
        return respelled


def respell(column: pa.Array, usual: dict[str, str]) -> pa.Array:
    if not usual:
        return column
    items = _items(column)
    places = pc.index_in(items, pa.array(list(usual)))
    items = pc.coalesce(pa.array(list(usual.values())).take(places), items)
    if pa.types.is_list(column.type):
        return pa.ListArray.from_arrays(column.offsets, items, mask=column.is_null())
    return items


def _items(column: pa.Array) -> pa.Array:
    return column.flatten() if pa.types.is_list(column.type) else column
