"""How much of one text's wording is found in another."""

import unicodedata
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from evalcore.text.numbers import with_digits
from evalcore.text.tokens import tokenize

_FUNCTION_WORDS = """a an the of to in on at by for with from as and or but if so than that this
    these those
    there is are was were be been being am do does did has have had will would can could may
    might shall should it its s t re ll ve d m he she they them his her their you your we our us
    which who whom what when where how why also just very please about into up
    的 了 是 在 和 与 或 也 都 就 吗 呢 吧 啊 您 你 们 这 那 之 其 而 把 被 请 个 会 将"""
_FUNCTION = frozenset(_FUNCTION_WORDS.split())
_ENDINGS = ("ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y")
_STEM_LENGTH = 7


def is_chinese(term: str) -> bool:
    return "\u3400" <= term[0] <= "\u9fff"


@lru_cache(maxsize=1 << 15)
def _stem(token: str) -> str:
    """Fold accents and common English endings. Stems are only compared, never shown."""
    if not token.isalpha() or is_chinese(token):
        return token
    letters = unicodedata.normalize("NFKD", token)
    word = "".join(letter for letter in letters if not unicodedata.combining(letter)) or token
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:_STEM_LENGTH]


@dataclass(frozen=True)
class Wording:
    text: str
    stems: tuple[str, ...]
    terms: frozenset[str]
    """The stems that carry meaning."""
    pairs: frozenset[tuple[str, str]]
    chinese: bool


@lru_cache(maxsize=4096)  # Samples share passages.
def wording(text: str) -> Wording:
    tokens = tokenize(with_digits(text))
    stems = tuple(map(_stem, tokens))
    terms = frozenset(_stem(token) for token in tokens if token not in _FUNCTION)
    words = [token for token in tokens if token.isalpha()]
    chinese = 2 * sum(map(is_chinese, words)) > len(words)
    return Wording(text, stems, terms or frozenset(stems), frozenset(pairwise(stems)), chinese)


def share_found(wanted: Set[object], available: Set[object]) -> float:
    return len(wanted & available) / len(wanted) if wanted else 0.0


def term_recall(wanted: Wording, source: Wording) -> float:
    return share_found(wanted.terms, source.terms)


def joined(sentences: Iterable[str]) -> str:
    """Return sentences as one text, closing those that were headings or list items."""
    return " ".join(
        sentence + ("。" if is_chinese(sentence[-1]) else ".") * sentence[-1].isalnum()
        for sentence in sentences
    )
