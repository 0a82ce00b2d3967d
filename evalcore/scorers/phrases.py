"""Finding a phrase in a text, whole: `cat` is not in `category`, nor `30天` in `130天`."""

from functools import lru_cache

from evalcore.text.tokens import tokenize

_NUMERALS = frozenset("零一二两三四五六七八九十百千万亿")


def spaced(text: str) -> str:
    """Return the tokens of `text` with a space on both sides of each."""
    return f" {' '.join(tokenize(text))} "


_spaced_phrase = lru_cache(maxsize=4096)(spaced)


def has_phrase(spaced_text: str, phrase: str) -> bool:
    wanted = _spaced_phrase(phrase)
    start = spaced_text.find(wanted) if wanted.strip() else -1
    while start >= 0:
        end = start + len(wanted)
        # Chinese numerals are tokens of their own, yet 三天 is not in 十三天.
        cut_before = wanted[1] in _NUMERALS and spaced_text[start - 1 : start] in _NUMERALS
        cut_after = wanted[-2] in _NUMERALS and spaced_text[end : end + 1] in _NUMERALS
        if not (cut_before or cut_after):
            return True
        start = spaced_text.find(wanted, start + 1)
    return False
