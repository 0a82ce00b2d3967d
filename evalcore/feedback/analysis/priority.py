"""How pressing a suggestion is, by what its author says."""

import re
from collections.abc import Sequence

from evalcore.feedback.records import LOW_RATING
from evalcore.text.tokens import fold

PRIORITIES = ("high", "medium", "low")
_TAGS = {
    **dict.fromkeys(["high", "urgent", "critical", "p0", "p1", "高", "紧急"], "high"),
    **dict.fromkeys(["medium", "p2", "中"], "medium"),
    **dict.fromkeys(["low", "minor", "p3", "低"], "low"),
}
_CAN_WAIT = re.compile(
    r"(?:\bnot|\bno|\bnothing|n['’]t) (?:\w+ )?(?:urgent|critical|important|rush|hurry|big deal)"
    r"|\b(?:nice to have|low priority|minor|someday|some day|when you have time)\b"
    r"|不[太是很]{0,2}(?:着?急|紧急|重要|严重|必须)|有空|小建议|锦上添花|可有可无"
)
_PRESSING = re.compile(
    r"\b(?:urgent\w*|asap|immediately|critical|must|essential|blocker|deal.?breaker|high priority"
    r"|(?:can['’]?t|cannot) (?:use|work)|unusable)\b"
    r"|紧急|急需|尽快|立[即刻]|马上|赶紧|必须|务必|严重|[非很]常?重要|[无没]法使?用"
)


def priority_of(comment: str, rating: int | None, tags: Sequence[str]) -> str:
    """A tag decides, else the wording, else a low rating."""
    if tagged := [_TAGS[tag] for tag in map(fold, tags) if tag in _TAGS]:
        return min(tagged, key=PRIORITIES.index)
    text = fold(comment)
    if _CAN_WAIT.search(text):
        return "low"
    pressing = _PRESSING.search(text) or (rating is not None and rating <= LOW_RATING)
    return "high" if pressing else "medium"
