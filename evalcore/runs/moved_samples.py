"""The samples that got worse and better, with both answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.runs.pairing import Pairing
from evalcore.runs.scored import Positions
from evalcore.runs.sides import Side
from evalcore.stats.paired import Pairs

EXAMPLES = 20
MOST_CHARACTERS = 4000
_FIRST_WEIGHT = 1000
_NO_SHIFT = 1e-6

Example = dict[str, Any]


class MovedSamples:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._means: dict[str, NDArray[np.float32]] = {}

    def add(self, scorer: str, pairs: Pairs) -> None:
        means = np.full((2, self._pairing.candidate.samples), np.nan, dtype=np.float32)
        means[0, pairs.samples], means[1, pairs.samples] = pairs.before, pairs.after
        self._means[scorer] = means

    def pick(
        self, scorers: Sequence[str], *, first: Sequence[str]
    ) -> tuple[dict[str, int], dict[str, list[Example]]]:
        """Count the samples that moved, and return those that moved most.

        A sample moves by the sum over `scorers`, in which those in `first` outweigh the rest.
        """
        weights = {
            name: _FIRST_WEIGHT if name in first else 1 for name in scorers if name in self._means
        }
        shifts = np.zeros(self._pairing.candidate.samples)
        for name, weight in weights.items():
            shifts += weight * np.nan_to_num(self._means[name][1] - self._means[name][0])
        counts, examples = {}, {}
        for direction, sign in (("worse", -1), ("better", 1)):
            moved = np.flatnonzero(sign * shifts > _NO_SHIFT)
            chosen = moved[np.argsort(-sign * shifts[moved], kind="stable")[:EXAMPLES]]
            counts[direction] = len(moved)
            examples[direction] = self._examples(chosen, weights, sign) if len(chosen) else []
        return counts, examples

    def _examples(self, samples: Positions, weights: dict[str, int], sign: int) -> list[Example]:
        pairing = self._pairing
        olds = _answers(list(zip(pairing.parts, pairing.sample_of, strict=True)), samples, weights)
        news = _answers([(pairing.candidate, pairing.candidate.sample_of)], samples, weights)
        examples = []
        for sample in samples.tolist():
            means = {name: self._means[name][:, sample].tolist() for name in weights}
            scores = {
                name: {"before": round(before, 6), "after": round(after, 6)}
                for name, (before, after) in means.items()
                if abs(after - before) > 0
            }
            shifts = {name: weights[name] * (means[name][1] - means[name][0]) for name in scores}
            scorer = max(shifts, key=lambda name: sign * shifts[name])
            new = _furthest(news[sample], scorer, sign)
            examples.append(
                {
                    "id": new["id"],
                    "input": _cut(new["input"]),
                    "reference": [_cut(text) for text in new["reference"] or []],
                    "scorer": scorer,
                    "scores": scores,
                    "before": _shown(_furthest(olds[sample], scorer, -sign), scorer),
                    "after": _shown(new, scorer),
                }
            )
        return examples


def _answers(
    sides: list[tuple[Side, Positions]], samples: Positions, scorers: dict[str, int]
) -> dict[int, list[Example]]:
    columns = ["id", "input", "reference", "output", "status"]
    columns += [f"{kind}.{name}" for name in scorers for kind in ("score", "reason")]
    found: dict[int, list[Example]] = {}
    for side, sample_of in sides:
        for position, row in side.rows(
            np.flatnonzero(np.isin(sample_of, samples)), columns
        ).items():
            found.setdefault(int(sample_of[position]), []).append(row)
    return found


def _furthest(rows: list[Example], scorer: str, sign: int) -> Example:
    """Of a sample's repeats and pooled answers, the one that shows the move best."""
    scored = [row for row in rows if row[f"score.{scorer}"] is not None]
    return max(scored, key=lambda row: sign * row[f"score.{scorer}"])


def _shown(row: Example, scorer: str) -> Example:
    reason = _cut(row[f"reason.{scorer}"])
    return {"output": _cut(row["output"]), "status": row["status"], "reason": reason}


def _cut(text: str | None) -> str | None:
    return text[:MOST_CHARACTERS] + "…" if text and len(text) > MOST_CHARACTERS else text
