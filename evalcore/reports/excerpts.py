"""Makes users' text fit to show: no hidden control characters, and a bounded length."""

import re

# Control characters move a terminal's cursor, direction overrides reorder what follows them,
# and lone surrogates cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object, limit: int | None = None) -> str:
    """Return the text, with its line breaks, cut to `limit` characters. None is empty."""
    text = "" if value is None else str(value)
    if limit is not None and len(text) > limit:
        text = text[: limit - 1].rstrip() + "…"
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(value: object, limit: int | None = None) -> str:
    """Return the text as `printable` does, with each run of white space as one space."""
    return printable(None if value is None else " ".join(str(value).split()), limit)
