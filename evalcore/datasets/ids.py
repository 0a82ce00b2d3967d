"""Giving each sample a stable key."""

from collections.abc import Iterable
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Origin


class Ids:
    """The ids of one file. Those that it gives are checked first, so that none is derived too."""

    def __init__(self) -> None:
        self._given: dict[str, int] = {}
        self._repeats: dict[str, int] = {}

    def reserve(self, origin: Origin, ids: Iterable[str | None], lines: Iterable[int]) -> None:
        for name, line in zip(ids, lines, strict=True):
            if name in self._given:
                first = origin.place(self._given[name]).rpartition(", ")[2]
                raise origin.error(line, f"the id '{name[:80]}' is already that of {first}")
            if name is not None:
                self._given[name] = line

    def complete(self, fields: dict[str, pa.Array]) -> pa.Array:
        """Return the ids, deriving missing ones from the input and context, else the output."""
        ids = fields["id"]
        if not ids.null_count:
            return ids
        asked = pc.coalesce(fields["messages"], fields["input"], fields["output"], "")
        context = pc.binary_join(fields["context"], "\x1e")
        content = pc.binary_join_element_wise(asked, context.fill_null(""), "\x1f")
        missing = content.filter(ids.is_null()).cast(pa.binary()).to_pylist()
        names = [blake2b(data, digest_size=6).hexdigest() for data in missing]
        fresh = dict.fromkeys(names, 1)
        taken = (self._repeats.keys(), self._given.keys())
        if len(fresh) == len(names) and all(keys.isdisjoint(names) for keys in taken):
            self._repeats |= fresh
        else:
            names = list(map(self._numbered, names))
        return pc.replace_with_mask(ids, ids.is_null(), pa.array(names, pa.string()))

    def _numbered(self, name: str) -> str:
        while True:
            count = self._repeats[name] = self._repeats.get(name, 0) + 1
            numbered = name if count == 1 else f"{name}-{count}"
            if numbered not in self._given:
                return numbered
