"""Checks that compare the answer's tokens with those of its best reference."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from evalcore.scorers.scorer import NO_REFERENCE, Check, Score
from evalcore.settings.scorers import RougeSettings, ScorerSettings
from evalcore.text.tokens import tokenize

_SHORTEST, _LONGEST = 0.5, 2.0


def _f_measure(shared: int, given: int, expected: int, unit: str) -> tuple[float, str]:
    reason = f"Shares {shared} {unit}: the answer has {given}, the reference {expected}."
    return (2 * shared / (given + expected) if shared else 0.0), reason


def _bag_overlap(
    given: Sequence[Hashable], expected: Sequence[Hashable], unit: str
) -> tuple[float, str]:
    distinct = set(expected)
    common = distinct.intersection(given)
    if not common or len(distinct) == len(expected):
        shared = len(common)
    else:
        shared = (Counter(given) & Counter(expected)).total()
    return _f_measure(shared, len(given), len(expected), unit)


class _Overlap:
    def compare(self, given: list[str], expected: list[str]) -> tuple[float, str]:
        raise NotImplementedError

    def judge(self, output: str, references: list[str]) -> Score:
        given = tokenize(output)
        results = [self.compare(given, tokens) for tokens in map(tokenize, references) if tokens]
        return Score(*max(results)) if results else NO_REFERENCE


class F1(_Overlap, Check[ScorerSettings]):
    def compare(self, given: list[str], expected: list[str]) -> tuple[float, str]:
        return _bag_overlap(given, expected, "tokens")


class Rouge(_Overlap, Check[RougeSettings]):
    """The F-measure of ROUGE-L, -1 or -2, without stemming."""

    def compare(self, given: list[str], expected: list[str]) -> tuple[float, str]:
        if self.settings.variant == "L":
            shared = LCSseq.similarity(given, expected)
            return _f_measure(shared, len(given), len(expected), "tokens in order")
        # A reference of one token has no pairs, and its exact copy must still score 1.
        if int(self.settings.variant) == 1 or len(expected) == 1:
            return _bag_overlap(given, expected, "tokens")
        return _bag_overlap(list(pairwise(given)), list(pairwise(expected)), "token pairs")


class LengthRatio(_Overlap, Check[ScorerSettings]):
    def compare(self, given: list[str], expected: list[str]) -> tuple[float, str]:
        ratio = len(given) / len(expected)
        value = min(1.0, ratio / _SHORTEST, _LONGEST / ratio) if ratio else 0.0
        return value, f"The answer is {ratio:.2f} times as long as the reference."
