"""Finding questions that are the same or nearly so, without comparing every pair.

Each text gets a MinHash signature of its byte 4-grams. The texts are sorted by several keys cut
from their signatures, so that similar ones lie side by side in at least one order (an LSH forest:
Bawa, Condie and Ganesan, 2005). Only such neighbours are compared in full. The work for a text is
bounded, however many look alike.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from evalcore.text.normalize import normalize
from evalcore.text.tokens import tokenize

Rows = NDArray[np.int64]

_SAME_CHARACTERS = 0.93  # A typing mistake in a short question.
_SAME_TOKENS = 0.87  # One word added to four, or one replaced among eight.
_LEAST_CHARACTERS = 0.7
_HASHES, _ORDERS, _KEY_HASHES, _KEY_BITS = 32, 24, 5, 12
_LEAST_AGREEMENT, _MOST_CANDIDATES = 10, 4
_LONGEST = 20_000  # Longer texts match only exactly: comparing two takes quadratic time.
_CHUNK_BYTES, _CHUNK_TEXTS = 250_000, 20_000
_NUMBER = re.compile(r"-?\d+(?:\.\d+)*")

_random = np.random.RandomState(0)
_MULTIPLIERS = _random.randint(0, 1 << 31, _HASHES).astype(np.uint32) * 2 + 1
_KEYS = [_random.permutation(_HASHES)[:_KEY_HASHES] for _ in range(_ORDERS)]


class _Signatures(NamedTuple):
    hashes: NDArray[np.uint16]
    numbers: NDArray[np.uint32]
    """A digest of each text's numbers. `2+2` and `2+3` are different questions."""

    def key(self, order: int) -> NDArray[np.uint64]:
        key = np.zeros(len(self.numbers), np.uint64)
        for column in _KEYS[order]:
            part = (self.hashes[:, column] ^ self.numbers) & ((1 << _KEY_BITS) - 1)
            key = (key << np.uint64(_KEY_BITS)) | part.astype(np.uint64)
        return key


class QuestionIndex:
    """A set of questions to look others up in. Case, width and punctuation never matter."""

    def __init__(self, questions: Sequence[str]) -> None:
        self.texts = [normalize(question) for question in questions]
        """The questions, normalised."""
        self._first = {text: row for row, text in reversed(list(enumerate(self.texts))) if text}
        self._distinct = np.array(sorted(self._first.values()), np.int64)
        self._signatures = _sign([self.texts[row] for row in self._distinct])
        self._orders = []
        for order in range(_ORDERS):
            keys = self._signatures.key(order)
            rows = np.argsort(keys, kind="stable").astype(np.int32)
            self._orders.append((keys[rows], rows))

    def find(self, questions: Sequence[str]) -> Rows:
        """Return, for each question, the position of an equal or near one in the index, or -1."""
        return self.find_normalized([normalize(question) for question in questions])

    def find_normalized(self, questions: list[str]) -> Rows:
        found = np.full(len(questions), -1)
        if not self._first:
            return found
        for start in range(0, len(questions), _CHUNK_TEXTS):
            texts = questions[start : start + _CHUNK_TEXTS]
            exact = np.array([self._first.get(text, -1) for text in texts])
            signatures = _sign(texts)
            places = [
                np.searchsorted(keys, signatures.key(order))
                for order, (keys, _) in enumerate(self._orders)
            ]
            near = self._nearest(texts, signatures, self._beside(places, (-2, -1, 0, 1)))
            found[start : start + len(texts)] = np.where(exact >= 0, exact, near)
        return found

    def earlier_copies(self) -> Rows:
        """Return, for each question of the index, the position of an earlier equal or near one."""
        found = np.array([self._first.get(text, -1) for text in self.texts], np.int64)
        ranks = [np.argsort(rows).astype(np.int32) for _, rows in self._orders]
        for start in range(0, len(self._distinct), _CHUNK_TEXTS):
            own = np.arange(start, min(start + _CHUNK_TEXTS, len(self._distinct)))
            candidates = self._beside([rank[own] for rank in ranks], (-2, -1, 1, 2))
            candidates[candidates >= own[:, None]] = -1
            texts = [self.texts[row] for row in self._distinct[own]]
            signatures = _Signatures(self._signatures.hashes[own], self._signatures.numbers[own])
            found[self._distinct[own]] = self._nearest(texts, signatures, candidates)
        return found

    def _beside(self, places: Sequence[NDArray[np.integer]], steps: Sequence[int]) -> Rows:
        """Return a row of neighbours for each text, from its place in every order."""
        return np.column_stack(
            [
                rows.take(place + step, mode="clip")
                for place, (_, rows) in zip(places, self._orders, strict=True)
                for step in steps
            ]
        )

    def _nearest(self, texts: list[str], signatures: _Signatures, candidates: Rows) -> Rows:
        candidates.sort(axis=1)
        usable = (candidates >= 0) & (np.diff(candidates, prepend=-1) != 0)
        usable &= self._signatures.numbers[candidates] == signatures.numbers[:, None]
        rows, others = np.nonzero(usable)[0], candidates[usable]
        same = signatures.hashes.take(rows, 0) == self._signatures.hashes.take(others, 0)
        agreement = np.einsum("ij->i", same.view(np.int8))  # Several times quicker than sum.
        likely = np.flatnonzero(agreement >= _LEAST_AGREEMENT)
        likely = likely[np.argsort(rows[likely] * 2 * _HASHES - agreement[likely], kind="stable")]
        rows, others = rows[likely], self._distinct[others[likely]]
        place = np.arange(len(rows)) - np.searchsorted(rows, np.arange(len(texts)))[rows]
        found = np.full(len(texts), -1)
        for attempt in range(_MOST_CANDIDATES):
            pick = np.flatnonzero((place == attempt) & (found[rows] < 0))
            near = _are_near([texts[i] for i in rows[pick]], [self.texts[i] for i in others[pick]])
            found[rows[pick[near]]] = others[pick[near]]
        return found


def _are_near(ones: list[str], others: list[str]) -> NDArray[np.bool_]:
    characters = cpdist(
        ones, others, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_CHARACTERS
    )
    near: NDArray[np.bool_] = characters >= _SAME_CHARACTERS
    for pair in np.flatnonzero((characters > 0) & ~near):
        tokens = (t.split() if t.isascii() else tokenize(t) for t in (ones[pair], others[pair]))
        near[pair] = Indel.normalized_similarity(*tokens) >= _SAME_TOKENS
    return near


def _sign(texts: Sequence[str]) -> _Signatures:
    hashes = np.empty((len(texts), _HASHES), np.uint16)
    # Padding gives the shortest text a 4-gram, and the last 4-grams something to end on.
    encoded = [f" {text[:_LONGEST]}    ".encode() for text in texts]
    for start, end in _chunks(encoded):
        data = b"".join(encoded[start:end])
        grams = np.ndarray(len(data) - 3, "<u4", data, strides=(1,)) * np.uint32(0x9E3779B1)
        grams ^= grams >> 15
        firsts = np.cumsum([0, *map(len, encoded[start : end - 1])])
        # The 4-grams that reach into the next text become copies of the last one within this.
        for back in (1, 2, 3):
            grams[firsts[1:] - back] = grams[firsts[1:] - 4]
        for column, multiplier in enumerate(_MULTIPLIERS):
            least = np.minimum.reduceat(grams * multiplier, firsts)
            hashes[start:end, column] = (least * np.uint32(0x85EBCA6B)) >> 16
    digests = [
        crc32((text if len(text) > _LONGEST else " ".join(sorted(_NUMBER.findall(text)))).encode())
        for text in texts
    ]
    return _Signatures(hashes, np.array(digests, np.uint32))


def _chunks(encoded: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Yield ranges of texts that are small enough to stay in the processor's cache."""
    ends = np.cumsum([len(data) for data in encoded], dtype=np.int64)
    cuts = np.flatnonzero(np.diff(ends // _CHUNK_BYTES, prepend=-1))
    return pairwise([*cuts.tolist(), len(encoded)])
