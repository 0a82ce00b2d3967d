"""What users said in a period, against the period before. Every text in it is masked."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func

from evalcore.feedback.analysis.analyst import COMPLAINT, Analyst, Comment, open_analyst
from evalcore.feedback.analysis.phrases import CLASSES, OTHER
from evalcore.feedback.analysis.priority import PRIORITIES, priority_of
from evalcore.feedback.figures import Figures, change_of, period_figures
from evalcore.feedback.linking import link_late_events
from evalcore.feedback.periods import Period
from evalcore.feedback.records import LONG_COMMENT, column, count_where, in_state
from evalcore.feedback.training.selecting import FOR_TRAINING, PRAISED_AS_IT_IS
from evalcore.settings.project import Project
from evalcore.stats.intervals import rate_interval
from evalcore.store.store import Store

Summary = dict[str, Any]

MOST_THEMES, MOST_SUGGESTIONS, MOST_LONG_COMMENTS, _EXAMPLES = 12, 20, 10, 3
_WORTH_READING = COMPLAINT | (func.length(column.comment) > LONG_COMMENT)


def summarize(
    store: Store, project: Project, period: Period, *, unattended: bool = False
) -> Summary:
    link_late_events(store, period.condition())
    now, before = (period_figures(store, each) for each in (period, period.before()))
    with open_analyst(store, project, unattended=unattended) as analyst:
        comments, now["complaints"] = _complaints(analyst, period)
        before["complaints"] = _complaints(analyst, period.before())[1]
        suggestions = analyst.sample(period.condition(), column.type == "suggestion")
        analyst.classify(suggestions)  # A judge gives each the topic by which they are grouped.
        groups = _themes(analyst, [c for c in comments if c.type != "suggestion"])
        ranked = sorted(map(_suggestion, analyst.group(suggestions)), key=_rank)
    long_ones = [comment for comment in comments if len(comment.text) > LONG_COMMENT]
    long_ones.sort(key=lambda comment: (not comment.classes, -len(comment.text)))
    distinct = list({comment.text: comment for comment in long_ones}.values())
    return now | {
        "previous": before,
        "change": change_of(now["satisfaction"], before["satisfaction"]),
        "themes": [_theme(group) for group in groups[:MOST_THEMES] if len(group) > 1],
        "suggestions": ranked[:MOST_SUGGESTIONS],
        "suggestions_read": len(suggestions),
        "long_comments": list(map(_example, distinct[:MOST_LONG_COMMENTS])),
        "training": _training(store, period),
        "classed_by": analyst.method,
        "notes": analyst.notes,
        "timezone": period.zone.key,
    }


def _complaints(analyst: Analyst, period: Period) -> tuple[list[Comment], Figures]:
    store, within = analyst.store, period.condition()
    comments = analyst.sample(within, _WORTH_READING)
    analyst.classify(comments)
    classed = [comment.classes for comment in comments if comment.classes]
    counts = Counter(name for classes in classed for name in classes)
    return comments, {
        "comments": count_where(store, within, _WORTH_READING, column.comment.is_not(None)),
        "read": sum(comment.classes is not None for comment in comments),
        "unreadable": sum(comment.classes is None for comment in comments),
        "without_comment": count_where(store, within, COMPLAINT, column.comment.is_(None)),
        "n": len(classed),
        "classes": {name: _share(counts[name], len(classed)) for name in (*CLASSES, OTHER)},
    }


def _themes(analyst: Analyst, comments: list[Comment]) -> list[list[Comment]]:
    """Group within each first class: "not correct" and "not clear" are worded much alike."""
    groups = [
        group
        for name in (*CLASSES, OTHER)
        for group in analyst.group([c for c in comments if c.classes and c.classes[0] == name])
    ]
    return sorted(groups, key=len, reverse=True)


def _share(count: int, among: int) -> Figures:
    rate = rate_interval(count, among)
    bounds = (rate.mean, rate.low, rate.high) if rate else (None, None, None)
    return {"count": count} | dict(zip(("rate", "low", "high"), bounds, strict=True))


def _example(comment: Comment) -> dict[str, Any]:
    return {
        "id": comment.id,
        "comment": comment.text,
        "question": comment.question,
        "type": comment.type,
        "rating": comment.rating,
        "classes": comment.classes or [],
    }


def _group(comments: Sequence[Comment]) -> dict[str, Any]:
    first_with = {comment.text: comment for comment in reversed(comments)}
    texts = list(dict.fromkeys(comment.text for comment in comments))
    return {
        "title": comments[0].topic or comments[0].text,
        "count": len(comments),
        "examples": [_example(first_with[text]) for text in texts[:_EXAMPLES]],
    }


def _theme(comments: Sequence[Comment]) -> dict[str, Any]:
    counts = Counter(name for comment in comments for name in comment.classes or ())
    usual = [name for name, count in counts.most_common() if 3 * count >= len(comments)]
    return _group(comments) | {"classes": usual}


def _suggestion(comments: Sequence[Comment]) -> dict[str, Any]:
    stated = (priority_of(comment.text, comment.rating, comment.tags) for comment in comments)
    return _group(comments) | {"priority": min(stated, key=PRIORITIES.index)}


def _rank(suggestion: dict[str, Any]) -> tuple[int, int]:
    return PRIORITIES.index(suggestion["priority"]), -suggestion["count"]


def _training(store: Store, period: Period) -> dict[str, Figures]:
    """What an export would start from, in all and from this period."""
    kinds = {
        "approved": FOR_TRAINING,
        "praised": PRAISED_AS_IT_IS,
        "golden": in_state("approved") & column.golden.is_not(None),
        "pending": in_state("pending"),
    }
    return {
        name: {
            "all": count_where(store, where),
            "new": count_where(store, where, period.condition()),
        }
        for name, where in kinds.items()
    }
