"""Telling Chinese from English, and both from everything else."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import regex

_HAN = regex.compile(r"\p{Han}+")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER = regex.compile(r"[\p{L}--[\p{Han}\p{Latin}]]", regex.VERSION1)
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]+`|https?://[!-~]+", re.DOTALL)
_LETTER = re.compile("[a-z]")
_ENOUGH = 600


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _words(
    "the of and to is are was were it you your we i my what how who when where which why can do "
    "does did not for with that this have has be will on at by from in"
)
# Common in Spanish, French, German, Italian, Portuguese or Dutch, and not English words.
_NOT_ENGLISH = _words(
    "el la los las es una que qué por para puedo puede cómo cuál está del en de y le les est une "
    "je vous nous pas pour dans avec et des du sont quel quelle der das ist und ich nicht ein eine "
    "sie wie kann mit für wir können il che di è sono posso não uma você em het een niet ik"
)


def detect_language(text: str) -> str:
    """Return `zh`, `en`, `other`, or `unknown` for a text without letters, such as a number.

    Chinese prose is often full of English names and terms, and the reverse is rare, so a
    Chinese character counts for as much as an English word.
    """
    if "`" in text or "://" in text:
        text = _NOT_PROSE.sub(" ", text[: 20 * _ENOUGH])
    text = text[:_ENOUGH].lower()
    if text.isascii():
        return _latin_language(text.split()) if _LETTER.search(text) else "unknown"
    han = sum(map(len, _HAN.findall(text)))
    words = _LATIN.findall(text)
    other = len(_OTHER.findall(text))
    if other and (other > han + 4 * len(words) or 5 * len(_KANA.findall(text)) > han + len(words)):
        return "other"
    if han and (han > len(words) or (2 * han >= len(words) and _ENGLISH.isdisjoint(words))):
        return "zh"
    return _latin_language(words) if words else "unknown"


def detect_languages(texts: pa.Array) -> pa.Array:
    """Return `detect_language` of each text, settling the plain cases without a call for each."""
    heads = pc.utf8_lower(pc.utf8_slice_codeunits(texts.fill_null(""), 0, _ENOUGH))

    def has(pattern: str) -> pa.Array:
        return pc.match_substring_regex(heads, pattern)

    foreign = rf"\b(?:{'|'.join(_NOT_ENGLISH)})\b"
    english = pc.and_not(has("[a-z]"), has(rf"(?s)[^\x00-\x7f‘’“”–—]|`|://|{foreign}.*{foreign}"))
    chinese = pc.and_not(has("[一-龥]"), has("[^一-龥0-9 -@，。？！、：；“”（）《》]"))
    settled = pc.if_else(english, "en", pc.if_else(chinese, "zh", None))
    rest = texts.fill_null("").filter(settled.is_null()).to_pylist()
    found = pa.array(map(detect_language, rest), pa.string())
    return pc.replace_with_mask(settled, settled.is_null(), found)


def _latin_language(words: list[str]) -> str:
    if _NOT_ENGLISH.isdisjoint(words):
        return "en"
    foreign = len(_NOT_ENGLISH.intersection(words))
    return "other" if foreign > max(1, len(_ENGLISH.intersection(words))) else "en"
