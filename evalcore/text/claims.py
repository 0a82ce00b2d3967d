"""Telling what an answer asserts from its greetings, questions and admissions of not knowing."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from evalcore.text.sentences import split_sentences
from evalcore.text.stock_phrases import COURTESY, DECLINING, FEELING, HEDGE, REFERRAL, YES_OR_NO

Role = Literal["claim", "feeling", "courtesy", "question", "declining", "referral"]


class Part(NamedTuple):
    role: Role
    text: str


_CLAUSE_END = re.compile(r"(?<=[，；])|(?<=[,;])(?!\d)|(?<= [-–—] )|(?= but )", re.IGNORECASE)
_CONTRAST = re.compile(
    r"(?=\b(?:but|however|although|though)\b|但|不过|可是)|(?<=[;；])|(?<=,) and ", re.IGNORECASE
)
_MARKUP = re.compile(r"^(?:[-*•#>]+ +|\(?\d{1,2}(?:[.)] +|[、）]))|\*\*|`|\[\^?\d{1,2}\^?\]")
_LEAD_IN = re.compile(r"\s*(?:(?:but|however),? |但是?|不过)", re.IGNORECASE)
_RHETORICAL = re.compile(r"did you know(?: that)? (.*?)\W*$", re.IGNORECASE)
_SPECIFIC = re.compile(r"[\d@]")
_HEADING = re.compile(r"\D{1,60}[:：]")
_LOOSE_APOSTROPHE = re.compile(r"(?<=\w) ['’] ?(?=(?:[stmd]|re|ve|ll)\b)")
_QUESTION = re.compile(r"[?？]\W{0,3}$")


def _is_courtesy(clause: str) -> bool:
    return bool(COURTESY.match(clause)) and not _SPECIFIC.search(clause)


def _after(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text


def _sentence_parts(sentence: str) -> Iterator[Part]:
    if _HEADING.fullmatch(sentence) and not DECLINING.search(sentence):
        yield Part("courtesy", sentence)
        return
    if rhetorical := _RHETORICAL.match(sentence):
        sentence = rhetorical[1]
    elif _QUESTION.search(sentence):
        yield Part("declining" if DECLINING.search(sentence) else "question", sentence)
        return
    rest = "".join(clause for clause in _CLAUSE_END.split(sentence) if not _is_courtesy(clause))
    if not rest.strip():
        yield Part("declining" if DECLINING.search(sentence) else "courtesy", sentence)
        return
    may_turn = DECLINING.search(rest) or FEELING.match(_CONTRAST.split(rest)[0])
    for piece in _CONTRAST.split(rest) if may_turn else [rest]:
        piece = _after(HEDGE, _after(_LEAD_IN, piece).lstrip())
        if not any(map(str.isalnum, piece := piece.strip(" ,，"))):
            continue
        if DECLINING.search(piece):
            yield Part("declining", piece)
        elif FEELING.match(piece):
            yield Part("feeling", piece)
        else:
            yield Part("referral" if REFERRAL.match(piece) else "claim", piece)


def split_parts(text: str) -> Iterator[Part]:
    """Yield the sentences of `text` with their roles, claims without the courtesies around them."""
    for sentence in split_sentences(_LOOSE_APOSTROPHE.sub("'", text)):
        yield from _sentence_parts(_MARKUP.sub("", sentence).strip())


def only_courtesies(text: str) -> bool:
    """Tell whether `text` greets, thanks or asks to wait, and says not even yes or no."""
    parts = list(split_parts(text))
    says_nothing = all(p.role == "courtesy" and _is_courtesy(p.text) for p in parts)
    return bool(parts) and says_nothing and not YES_OR_NO.search(text)


def find_claims(text: str) -> list[str]:
    """Return the statements of `text` that could be true or false, each once.

    The speaker's feelings are small talk beside a statement of fact, and count only without one.
    """
    parts = dict.fromkeys(split_parts(text))
    claims = [part.text for part in parts if part.role == "claim"]
    return claims or [part.text for part in parts if part.role == "feeling"]
