"""Simulated raters, who fill in a review's sheet by how much of the reference an answer has."""

import random

import pyarrow as pa

from evalcore.text.tokens import tokenize

LENIENCY = {"Simulated rater A": 0.2, "Simulated rater B": 0.1, "Simulated rater C": -0.5}
_UNFINISHED = 6
"""The last rater stops this many items short, so that the rating page has something to show."""


def fill_in(sheet: pa.Table, seed: int = 0) -> pa.Table:
    chance, rows = random.Random(seed), sheet.to_pylist()
    left = list(dict.fromkeys(row["item"] for row in rows))[-_UNFINISHED:]
    ratings = [
        {
            "item": row["item"],
            "rater": rater,
            "criterion": row["criterion"],
            "score": min(5, max(1, round(chance.gauss(_merit(row) + leniency, 0.45)))),
        }
        for rater, leniency in LENIENCY.items()
        for row in rows
        if rater != max(LENIENCY) or row["item"] not in left
    ]
    return pa.Table.from_pylist(ratings)


def _merit(row: dict[str, str]) -> float:
    wanted, given = set(tokenize(row["reference"])), set(tokenize(row["answer"]))
    covered = min(1, len(wanted & given) / max(1, len(wanted)) / 0.7)
    lowest, highest = {"clarity": (2.5, 4.8), "friendliness": (2, 4.2)}.get(
        row["criterion"], (0, 5)
    )
    return lowest + (highest - lowest) * covered
