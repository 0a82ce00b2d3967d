"""The form in which two texts are compared for equality."""

import regex

from evalcore.text.tokens import UNSPACED, tokenize

_NEEDLESS_SPACE = regex.compile(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")


def normalize(text: str) -> str:
    """Return the tokens of `text` in a row: `Paris.` gives `paris`, and `３０ 天` gives `30天`."""
    joined = " ".join(tokenize(text))
    return joined if joined.isascii() else _NEEDLESS_SPACE.sub("", joined)
