"""Finding the verdicts in a judge's reply, however it is wrapped."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from pydantic_core import from_json

_DECODER = json.JSONDecoder(strict=False)
_MOST_ATTEMPTS = 50


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield the outermost JSON objects, and what is complete of one that was cut off."""
    start = text.find("{")
    for _ in range(_MOST_ATTEMPTS):
        if start < 0:
            return
        try:
            found, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            try:
                # A number at the very end may have lost digits.
                found = from_json(text[start:].rstrip("0123456789."), allow_partial=True)
            except ValueError:
                found = {}
            end = len(text) if found else start + 1
        yield found
        start = text.find("{", end)


def find_verdicts(text: str, names: Collection[str]) -> dict[str, list[dict[str, Any]]]:
    """Return every verdict that the reply gives under each name."""
    verdicts: dict[str, list[dict[str, Any]]] = {name: [] for name in names}
    for found in _objects(text):
        entries = {key.lower(): value for key, value in found.items()}
        for name in names:
            if name.lower() in entries:
                entry = entries[name.lower()]
                verdicts[name].append(entry if isinstance(entry, dict) else {"score": entry})
            elif len(names) == 1 and "reason" in entries:
                verdicts[name].append(entries)
    return verdicts
