"""Choosing the few sentences of a long text that bear on a claim.

An entailment model is near chance on a whole article, and many times slower.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from evalcore.models.local.embeddings import embed
from evalcore.scorers.local.wording import Wording, joined, term_recall, wording
from evalcore.store.cache import Cache
from evalcore.text.claims import find_claims
from evalcore.text.normalize import normalize
from evalcore.text.sentences import split_sentences

_WHOLE_UP_TO = 45  # In words or Chinese characters.
_MOST_SENTENCES = 3
_LEAST_GAIN = 0.08
_WORDS_SUFFICE = 0.6
_MOST_EMBEDDED = 200
_LONGEST_SENTENCE = {False: 600, True: 160}  # Characters, by whether the text is Chinese.
_REFERS_BACK = re.compile(
    r"(?:it|its|they|their|this|these|those|he|she|his|her|otherwise|after that)\b"
    r"|它|他|她|该|此|这|其|否则",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """The text that claims are checked against."""

    whole: Wording
    sentences: list[Wording]
    spread: Counter[object]
    """In how many sentences each term and pair occurs."""

    @cached_property
    def _statements(self) -> frozenset[str]:
        return frozenset(map(normalize, short_claims(self.whole.text)))

    def states(self, claim: str) -> bool:
        """Tell whether one of its whole sentences is this claim, word for word."""
        return normalize(claim) in self._statements


def short_sentences(text: str) -> list[str]:
    """Split `text` into sentences, cutting any that the model could not read whole."""
    width = _LONGEST_SENTENCE[wording(text).chinese]
    return [
        piece
        for sentence in split_sentences(text)
        for piece in (textwrap.wrap(sentence, width) if len(sentence) > width else [sentence])
    ]


def short_claims(text: str) -> list[str]:
    return [piece for claim in find_claims(text) for piece in short_sentences(claim)]


@lru_cache(maxsize=64)
def read_source(*passages: str) -> Source:
    sentences = [wording(each) for passage in passages for each in short_sentences(passage)]
    spread = Counter[object](unit for each in sentences for unit in (*each.terms, *each.pairs))
    return Source(wording("\n".join(passages)), sentences, spread)


def _by_words(claim: Wording, source: Source) -> list[int]:
    """Pick, in turn, the sentence that covers most of what is still uncovered."""
    weights: dict[object, float] = {
        unit: math.log(1 + len(source.sentences) / source.spread[unit]) * weight
        for units, weight in ((claim.terms, 1.0), (claim.pairs, 0.5))
        for unit in units
        if source.spread[unit]
    }
    least = _LEAST_GAIN * math.fsum(weights.values())
    chosen: list[int] = []
    while weights and len(chosen) < _MOST_SENTENCES:
        covered = [
            [unit for unit in weights if unit in each.terms or unit in each.pairs]
            for each in source.sentences
        ]
        gains = [math.fsum(map(weights.__getitem__, units)) for units in covered]
        best = max(range(len(gains)), key=gains.__getitem__)
        if chosen and gains[best] < least:
            break
        chosen.append(best)
        for unit in covered[best]:
            del weights[unit]
    return chosen


def _is_short(source: Source) -> bool:
    return len(source.whole.stems) <= _WHOLE_UP_TO or len(source.sentences) <= 1


def _candidates(claim: Wording, source: Source) -> list[str]:
    """Return the sentences to compare by meaning: none if words were enough to choose by."""
    same_language = claim.chinese == source.whole.chinese
    if _is_short(source) or (same_language and term_recall(claim, source.whole) >= _WORDS_SUFFICE):
        return []
    ranked = sorted(source.sentences, key=lambda each: -term_recall(claim, each))
    return [each.text for each in (ranked[:_MOST_EMBEDDED] if same_language else ranked)]


def choose_evidence(claims: Sequence[tuple[Wording, Source]], cache: Cache) -> list[str]:
    """Return a premise for each claim: by shared words, and by meaning where there are few."""
    candidates = [_candidates(claim, source) for claim, source in claims]
    needed = {claim.text for (claim, _), some in zip(claims, candidates, strict=True) if some}
    texts = sorted(needed.union(*candidates))
    vectors = dict(zip(texts, embed(texts, cache), strict=True))
    premises = []
    for (claim, source), some in zip(claims, candidates, strict=True):
        sentences = [each.text for each in source.sentences]
        chosen = list(range(len(sentences))) if _is_short(source) else _by_words(claim, source)
        if some:
            closeness = np.array([vectors[text] for text in some]) @ vectors[claim.text]
            nearest = [sentences.index(some[at]) for at in np.argsort(-closeness)[:2]]
            chosen = [*chosen[:1], *nearest]
        # A sentence that opens with a pronoun and the one before it are read together.
        for at in chosen[:1]:
            for later in {at, at + 1} - {0, len(sentences)}:
                chosen += [later - 1, later] if _REFERS_BACK.match(sentences[later]) else []
        premises.append(joined(sentences[at] for at in sorted(set(chosen))) or source.whole.text)
    return premises
