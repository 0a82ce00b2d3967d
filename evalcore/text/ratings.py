"""A rating as people write one: `4`, `4.0`, `4分`, `4 stars`, `4/5` or `★★★★☆`."""

import re

from evalcore.text.tokens import fold

_NUMBER = re.compile(
    r"(\d\d?)(?:[.,]0+)? ?(?:(?:/|out of) ?(\d\d?))? ?(?:stars?|points?|颗?星|分)?"
)
_STARS = re.compile("([★⭐]+)(☆*)")


def rating_in(text: str, points: int) -> int | None:
    """Return the rating, or None unless it is a whole number on a scale from 1 to `points`."""
    text = fold(text).replace("\ufe0f", "").strip()
    if found := _NUMBER.fullmatch(text):
        rating, scale = int(found[1]), int(found[2] or points)
    elif found := _STARS.fullmatch(text):
        rating, scale = len(found[1]), len(text) if found[2] else points
    else:
        return None
    return rating if scale == points and 1 <= rating <= points else None
