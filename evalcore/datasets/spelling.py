"""Writing a sample's values so that they read back the same."""

import re
from typing import Any

from evalcore.datasets.fields import TAG_SEPARATORS
from evalcore.datasets.schema import LISTS


def spell(field: str, value: Any, *, holds_lists: bool) -> Any:
    """Return a field's value for a file: a list of one item as plain text, where that is safe."""
    if field == "output" and value == "" and not holds_lists:
        return " "  # An empty cell would read as no answer at all.
    if field not in LISTS or not isinstance(value, list | str):
        return value
    items = [value] if isinstance(value, str) and field != "tags" else value
    if isinstance(items, str) or len(items) != 1 or not isinstance(items[0], str):
        return items or None
    if holds_lists:
        return items[0] if field == "reference" else items
    looks_like_more = items[0].lstrip().startswith("[") or (
        field == "tags" and re.search(TAG_SEPARATORS, items[0])
    )
    return items if looks_like_more else items[0]
