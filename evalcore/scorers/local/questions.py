"""The parts of a question that a model needs in order to read the answer."""

import re
from functools import lru_cache

from evalcore.models.local.entailment import Pair
from evalcore.scorers.local.evidence import short_sentences
from evalcore.scorers.local.wording import Wording, wording
from evalcore.text.claims import find_claims

_MOST_SENTENCES = 2
_TERSE = {False: 6, True: 12}  # Words, by whether they are Chinese characters.
_YES_OR_NO = re.compile(
    r"(?:^|, )\W*(?:(?:and|so|but) )?(?:is|are|am|was|were|do|does|did|can|could|will|would|may"
    r"|should|has|have|must)(?:n?['’]t)? (?!(?:\w+ ){1,2}(?:tell|know|explain))"
    r"|, (?:right|correct)\W*$|吗|吧[?？]|是否|能否|可否|(\w)[不没]\1",
    re.IGNORECASE,
)


def expects_yes_or_no(sentence: str) -> bool:
    return bool(_YES_OR_NO.search(sentence))


@lru_cache(maxsize=256)
def _sentences(question: str) -> list[str]:
    return short_sentences(question)


def gist(question: str) -> str:
    """Return the end of the input, where the question is, with a closing mark."""
    end = " ".join(_sentences(question)[-_MOST_SENTENCES:])
    return end + "?" * end[-1:].isalnum()


def as_replies(question: str, premise: str, hypothesis: str) -> Pair:
    """`Paris` and `Yes` are statements only after their question."""
    return f"{gist(question)} {premise}".strip(), f"{gist(question)} {hypothesis}".strip()


def leans_on(question: str, reply: str) -> bool:
    """Tell whether a whole reply is so terse that it may mean nothing without the question."""
    words = wording(reply)
    if len(words.stems) > _TERSE[words.chinese] or not (asked := gist(question)):
        return False
    return not (expects_yes_or_no(asked) and find_claims(reply))


def borrowed_from(question: str, claim: Wording, source: Wording) -> list[str]:
    """Return the question's sentences with words that the claim has and its source lacks.

    A policy speaks of "items", and the answer of the jacket that was asked about.
    """
    wanted = claim.terms - source.terms
    lenders = [sentence for sentence in _sentences(question) if wanted & wording(sentence).terms]
    return lenders[-_MOST_SENTENCES:]
