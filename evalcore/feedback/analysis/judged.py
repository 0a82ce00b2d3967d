"""Complaint classes, and a topic to group by, from the project's LLM judge."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evalcore.feedback.analysis.phrases import CLASSES
from evalcore.models.reply import storable
from evalcore.scorers.judge.asking import Asker, Form, Question
from evalcore.scorers.judge.material import DATA_ONLY
from evalcore.scorers.scorer import Score
from evalcore.store.cache import content_key

_INSTRUCTIONS = f"""You sort a user's comment on an assistant's answer. It may be in any language.

{DATA_ONLY}

List every fault that the comment finds with the answer:
- inaccurate: wrong, outdated, invented or misleading.
- incomplete: something that was asked for or needed is left out.
- unclear: hard to understand, vague, rambling or full of jargon.
- unfriendly: rude, cold, condescending or blaming.
A fault that the comment denies ("not wrong, only slow") is not listed. Praise, and complaints \
about anything else, such as speed, the app, prices or delivery, give an empty list.

`topic` says in two to five plain English words what the comment is about, so that comments on one \
matter get the same words, such as "wrong return period" or "slow replies".

Reply with one JSON object: {{"comment": {{"reason": TEXT, "faults": [NAME], "topic": TEXT}}}}"""
_PROPERTIES = {
    "reason": {"type": "string"},
    "faults": {"type": "array", "items": {"type": "string", "enum": list(CLASSES)}},
    "topic": {"type": "string"},
}


class Reading(NamedTuple):
    classes: set[str]
    topic: str | None = None


def _read(verdict: dict[str, Any]) -> Score:
    faults, topic = verdict.get("faults"), verdict.get("topic")
    if not isinstance(faults, list):
        raise ValueError("it has no list of faults")
    names = {str(name).strip().lower() for name in faults} - {"other"}
    if not names <= set(CLASSES):
        raise ValueError("it lists a fault that was not offered")
    # The value only tells two verdicts in one reply apart.
    value = sum(0.5**place for place, name in enumerate(CLASSES, 1) if name in names)
    label = storable(topic.strip()[:80]).replace("\0", "") if isinstance(topic, str) else None
    return Score(value, label or None, violations=tuple(names))


def _question(comment: str) -> Question:
    tag = f"comment-{content_key(comment)[:10]}"
    material = f"<{tag}>\n{comment}\n</{tag}>\n\nReply with the JSON object only."
    return Question(_INSTRUCTIONS, material, {"comment": Form(_PROPERTIES, _read)})


def read_by_judge(asker: Asker, masked_comments: Sequence[str]) -> list[Reading | None]:
    """Return None for a comment on which the judge gave no usable verdict."""
    scores = (each["comment"] for each in asker.ask(list(map(_question, masked_comments))))
    return [None if s.failed else Reading(set(s.violations), s.reason) for s in scores]
