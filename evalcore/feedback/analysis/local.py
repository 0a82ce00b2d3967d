"""Complaint classes from the phrases and, where they find nothing, the local embedding model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from evalcore.feedback.analysis.phrases import CLASSES, OTHER, clauses
from evalcore.models.local.embeddings import embed
from evalcore.store.cache import Cache

EXAMPLES = Path(__file__).with_name("examples.yaml")
SHARPNESS, RIDGE, LEAST_SCORE = 1.0, 0.1, 0.3
_MOST_CLAUSES = 8


def _scores(texts: Sequence[str], cache: Cache | None) -> NDArray[np.float64]:
    """Return how much each text is like each class and OTHER, by kernel ridge regression."""
    examples = yaml.load(EXAMPLES.read_bytes(), yaml.BaseLoader)
    names = [*CLASSES, OTHER]
    known = embed([text for name in names for text in examples[name]], cache)
    labels = np.repeat(np.eye(len(names)), [len(examples[name]) for name in names], axis=0)

    def likeness(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.exp(SHARPNESS * (vectors @ known.T - 1), dtype=np.float64)

    weights = np.linalg.solve(likeness(known) + RIDGE * np.eye(len(known)), labels)
    return likeness(embed(texts, cache)) @ weights


def classes_by_model(comments: Sequence[str], cache: Cache | None) -> list[set[str]]:
    """Embeddings are blind to negation, so a clause that the phrases settle is left to them."""
    found: list[set[str]] = []
    unsettled: list[tuple[int, str]] = []
    for row, comment in enumerate(comments):
        parts = clauses(comment)
        found.append({name for part in parts for name in part.blames})
        texts = [part.text for part in parts if not part.settled]
        if len(texts) == len(parts):
            texts = [comment]
        unsettled += [(row, text) for text in texts[:_MOST_CLAUSES]]
    if unsettled:
        scores = _scores([text for _, text in unsettled], cache)
        for (row, _), score in zip(unsettled, scores, strict=True):
            if (best := int(score.argmax())) < len(CLASSES) and score[best] >= LEAST_SCORE:
                found[row].add(CLASSES[best])
    return found
