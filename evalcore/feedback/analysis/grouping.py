"""Grouping texts that say the same thing, by average-linkage clustering."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evalcore.text.tokens import tokenize

Groups = list[list[int]]
Matrix = NDArray[np.float32]

SAME_MEANING, SAME_WORDING = 0.5, 0.25
"""The least mean cosine between the texts of two groups that are joined."""
_FILLER = re.compile(
    "an?|the|and|or|but|of|to|in|on|at|for|with|is|are|was|were|be|been|its?|this|that|i|me|my"
    "|your?|we|s|t|so|too|very|just|really|please|would|could|should|can|ha(?:ve|s|d)|do|does|did"
    "|like|as|there|[的了是我你它太很吗吧啊呢也都就请和]"
)


def group_by_meaning(texts: Sequence[str], embed: Callable[[Sequence[str]], Matrix]) -> Groups:
    def cosines(distinct: list[str]) -> Matrix:
        vectors = embed(distinct)
        return vectors @ vectors.T

    return _group(texts, cosines, SAME_MEANING)


def group_by_wording(texts: Sequence[str]) -> Groups:
    return _group(texts, _shared_words, SAME_WORDING)


def _terms(text: str) -> set[str]:
    """Words without a plural ending, and for Chinese each pair of characters too."""
    tokens = [token for token in tokenize(text) if not _FILLER.fullmatch(token)]
    pairs = (a + b for a, b in pairwise(tokens) if not (a.isascii() or b.isascii()))
    return {*(token.removesuffix("s") for token in tokens), *pairs} or {text}


def _shared_words(texts: list[str]) -> Matrix:
    """Return the cosines of the texts' terms, in which a rare term weighs more."""
    from scipy.sparse import csr_array

    places: dict[str, int] = {}
    entries = [
        (row, places.setdefault(term, len(places)))
        for row, text in enumerate(texts)
        for term in sorted(_terms(text))
    ]
    rows, terms = np.array(entries).T
    weights = 1 + np.log(len(texts) / np.bincount(terms)[terms])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = csr_array((weights.astype(np.float32), (rows, terms)))
    cosines: Matrix = (vectors @ vectors.T).toarray()
    return cosines


def _group(texts: Sequence[str], cosines: Callable[[list[str]], Matrix], least: float) -> Groups:
    """Return the positions of each group's texts, the most typical first, largest group first."""
    counts = Counter(texts)
    if len(counts) < 2:
        return [list(range(len(texts)))] if texts else []
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distinct, weights = list(counts), np.array(list(counts.values()))
    alike = cosines(distinct)
    tree = linkage(squareform(np.clip(1 - alike, 0, 2), checks=False), "average")
    labels = fcluster(tree, 1 - least, "distance")
    typical = [alike[at, labels == own] @ weights[labels == own] for at, own in enumerate(labels)]
    place = {text: at for at, text in enumerate(distinct)}
    groups: dict[int, list[int]] = {}
    for row in sorted(range(len(texts)), key=lambda row: -typical[place[texts[row]]]):
        groups.setdefault(labels[place[texts[row]]], []).append(row)
    return sorted(groups.values(), key=lambda rows: (-len(rows), min(rows)))
