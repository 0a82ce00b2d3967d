"""Splitting text into comparable tokens: a word in spaced scripts, a character in Chinese."""

import unicodedata
from functools import lru_cache
from itertools import chain

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
"""Scripts written without spaces, for use in a character class of the `regex` package."""

_WORD = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]*"
_TOKEN = regex.compile(
    rf"""[{UNSPACED}]
    | (?:(?<![0-9a-z)%\-{UNSPACED}])-(?=\d) | (?<=[是为下到至约])(?<!\d.)-(?=\d))?  # a minus sign
      (?:(?<![\w.])\.(?=\d))?
      {_WORD} (?:(?<=\d)\.(?=\d){_WORD})*                  # 3.5 and v1.2.3 are one token
      (?:(?<=\b[a-z])(?:\+\+|\#)(?!\w))?                   # C++ and C# are not C
    | [[\p{{Sc}}\p{{Sm}}\p{{So}}%]--[|~\ufffd]]            # symbols carry meaning: $ < + %
    | (?<=\d)[*/](?=\d)""",
    regex.VERBOSE | regex.VERSION1,
)
_SILENT = regex.compile(
    r"(?<=(?<![\d.])\d{1,3}(?:,\d{3})*),(?=\d{3}(?!\d))"  # 1,000
    r"|(?<=(?<![a-z0-9])[a-z])\.(?=[a-z](?![a-z0-9]))"  # U.S.
    r"|\p{Cf}"  # zero-width spaces and soft hyphens
)
_LONGEST_REMEMBERED = 4096


def fold(text: str) -> str:
    """Return `text` without differences of case and width. Punctuation and spacing stay."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")


def tokenize(text: str) -> list[str]:
    """Return the folded words, numbers, symbols and Chinese characters of `text`.

    Punctuation is dropped, except where it changes a number: `-3.5` is one token and `1,000`
    is `1000`. Hyphens and apostrophes part words: `don't` gives `don` and `t`.
    """
    if not text.isascii():
        # The Chinese comma never groups thousands, but folding would turn it into one that does.
        return _split(fold(text.replace("，", " ")))
    if len(text) > _LONGEST_REMEMBERED:
        return _split(text.lower())
    return list(chain.from_iterable(map(_split_word, text.lower().split())))


def _split(folded: str) -> list[str]:
    return _TOKEN.findall(_SILENT.sub("", folded))


@lru_cache(maxsize=1 << 15)
def _split_word(word: str) -> tuple[str, ...]:
    """No token spans a space and words recur, so most are looked up instead of parsed."""
    return (word,) if word.isalnum() else tuple(_split(word))
