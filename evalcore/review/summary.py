"""What a review's ratings say: scores, agreement, each rater's part, and disputes."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.review.items import positions_by_key, read_items
from evalcore.review.raters import list_raters
from evalcore.review.ratings import Ratings, read_comments, read_ratings
from evalcore.review.reviews import Review, progress_of
from evalcore.runs.scored import Floats, as_json, means_by
from evalcore.settings.criteria import Criterion
from evalcore.stats.agreement import ordinal_alpha
from evalcore.stats.intervals import mean_interval
from evalcore.store.store import Store

DISPUTED_SHOWN = 10


def known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def summarize_review(store: Store, review: Review, ratings: Ratings) -> dict[str, Any]:
    """Return the JSON-ready report, without the list of all items."""
    disputed = most_disputed(ratings)[:DISPUTED_SHOWN]
    return {
        "review": review.name,
        "source": asdict(review.source),
        "raters_needed": review.raters_needed,
        "progress": asdict(progress_of(store, review)) | {"ratings": len(ratings.score)},
        "overall": as_json(mean_interval(ratings.overall)),
        "criteria": {
            criterion.name: _criterion(ratings, position, criterion)
            for position, criterion in enumerate(review.criteria)
        },
        "raters": _raters(store, review, ratings),
        "disputed": describe_items(store, review, ratings, disputed.tolist()),
    }


def review_report(store: Store, review: Review, *, with_items: bool) -> dict[str, Any]:
    """Return the document that `evalcore review report --json` prints."""
    ratings = read_ratings(store, review)
    report = summarize_review(store, review, ratings)
    if with_items:
        with store.read() as connection:
            positions = list(positions_by_key(connection, review).values())
        report["items"] = describe_items(store, review, ratings, positions)
    return report


def _spreads(counts: NDArray[np.intp]) -> dict[str, Floats]:
    """Describe ratings given as counts of each point on the last axis. NaN stands for unknown."""
    points = np.arange(1, counts.shape[-1] + 1)
    n = counts.sum(axis=-1)
    rated, below = np.where(n > 0, 1, np.nan), counts.cumsum(axis=-1)
    mean = rated * (counts @ points) / np.maximum(n, 1)
    squares = np.maximum(counts @ points**2 - n * mean**2, 0)

    def nth(rank: Any) -> Floats:
        return np.asarray(rated * ((below < np.asarray(rank)[..., None]).sum(axis=-1) + 1))

    return {
        "mean": mean,
        "median": (nth((n + 1) // 2) + nth(n // 2 + 1)) / 2,
        "sd": np.sqrt(squares / np.where(n > 1, n - 1, np.nan)),
        "min": nth(1),
        "max": nth(n),
        "count": n,
    }


def _listed(spreads: dict[str, Floats]) -> dict[str, Any]:
    return {name: np.where(np.isnan(v), None, v).tolist() for name, v in spreads.items()}  # type: ignore[call-overload]


def _criterion(ratings: Ratings, position: int, criterion: Criterion) -> dict[str, Any]:
    counts = ratings.counts[:, position, : criterion.points]
    # Each item counts once, however many rated it; the interval is over items too.
    scaled, alpha = mean_interval(ratings.means[:, position]), ordinal_alpha(counts)
    on_scale = {
        name: scaled and 1 + getattr(scaled, name) * (criterion.points - 1)
        for name in ("mean", "low", "high")
    }
    return {
        "points": criterion.points,
        "weight": criterion.weight,
        **_listed(_spreads(counts.sum(axis=0))),
        **on_scale,
        "scaled": as_json(scaled),
        "histogram": counts.sum(axis=0).tolist(),
        "alpha": alpha and alpha.mean,
        "alpha_low": alpha and alpha.low,
        "alpha_high": alpha and alpha.high,
        "alpha_items": alpha.n if alpha else 0,
    }


def _raters(store: Store, review: Review, ratings: Ratings) -> list[dict[str, Any]]:
    """Bias is against the others who rated the same thing, so hard items make nobody harsh."""
    others = np.bincount(ratings.cell)[ratings.cell] - 1
    others_total = np.bincount(ratings.cell, ratings.scaled)[ratings.cell] - ratings.scaled
    gaps = ratings.scaled - others_total / np.where(others > 0, others, np.nan)
    practice = read_ratings(store, review, practice=True)
    misses = _practice_misses(store, review, practice)
    order = np.argsort(ratings.rater, kind="stable")
    sorted_ids = ratings.rater[order]
    entries = []
    for rater in list_raters(store):
        own = order[slice(*np.searchsorted(sorted_ids, [rater.id, rater.id + 1]))]
        own_misses = misses[practice.rater == rater.id]
        if not (own.size or own_misses.size or rater.id in review.invited):
            continue
        rows, units, per_item = np.unique(ratings.row[own], return_inverse=True, return_counts=True)
        bias = as_json(mean_interval((gaps[own] + 1) / 2, units=units))
        by_criterion = means_by(ratings.criterion[own], gaps[own], len(review.criteria))
        entries.append(
            {
                "name": rater.name,
                "expertise": rater.expertise,
                "items": len(rows),
                "finished": int((per_item == len(review.criteria)).sum()),
                "ratings": len(own),
                "share": len(own) / max(len(ratings.score), 1),
                "mean": float(ratings.scaled[own].mean()) if own.size else None,
                **{
                    name: None if bias[end] is None else 2 * bias[end] - 1
                    for name, end in (("bias", "mean"), ("bias_low", "low"), ("bias_high", "high"))
                },
                "bias_in_points": {
                    criterion.name: known(gap * (criterion.points - 1))
                    for criterion, gap in zip(review.criteria, by_criterion, strict=True)
                },
                "practice_error": float(own_misses.mean()) if own_misses.size else None,
            }
        )
    return entries


def _practice_misses(store: Store, review: Review, practice: Ratings) -> Floats:
    """Return by how many points each practice rating missed; 0 for a criterion added later."""
    right = np.full((len(practice.items), len(review.criteria)), np.nan)
    for row, item in enumerate(read_items(store, review, practice.items.tolist()).values()):
        if item.content:
            right[row, : len(item.content.known)] = item.content.known
    return np.asarray(np.nan_to_num(np.abs(practice.score - right.ravel()[practice.cell])))


def most_disputed(ratings: Ratings) -> NDArray[np.intp]:
    """Return the items on which raters differ, by the widest spread on any one criterion."""
    widest = ratings.variances.max(axis=1)
    order = np.lexsort((-ratings.variances.sum(axis=1), -widest))
    return np.asarray(ratings.items[order[widest[order] > 0]])


def describe_items(
    store: Store, review: Review, ratings: Ratings, positions: Sequence[int]
) -> list[dict[str, Any]]:
    """Return these items, rated or not, with their figures and who gave what."""
    items = read_items(store, review, positions)
    names = {rater.id: rater.name for rater in list_raters(store)}
    criteria = [criterion.name for criterion in review.criteria]
    chosen = np.isin(ratings.items, list(items))
    spreads = _listed(_spreads(ratings.counts[chosen]))
    entries: dict[int, dict[str, Any]] = {
        position: {
            "item": item.key,
            "position": position,
            "question": item.content and item.content.question,
            "overall": None,
            "most_disputed": None,
            "criteria": {},
            "ratings": {},
            "comments": {},
        }
        for position, item in items.items()
    }
    overall, widest = ratings.overall[chosen], ratings.variances[chosen].argmax(axis=1)
    for row, position in enumerate(ratings.items[chosen].tolist()):
        entries[position]["overall"] = known(overall[row])
        entries[position]["most_disputed"] = criteria[widest[row]]
        entries[position]["criteria"] = {
            name: {figure: values[row][column] for figure, values in spreads.items()}
            for column, name in enumerate(criteria)
            if spreads["count"][row][column]
        }
    columns = (ratings.items[ratings.row], ratings.rater, ratings.criterion, ratings.score)
    for position, rater, criterion, score in np.stack(columns, 1)[chosen[ratings.row]].tolist():
        entries[position]["ratings"].setdefault(names[rater], {})[criteria[criterion]] = score
    for (position, rater), comment in read_comments(store, review, list(items)).items():
        entries[position]["comments"][names[rater]] = comment
    for entry in entries.values():
        finished = sum(len(given) == len(criteria) for given in entry["ratings"].values())
        entry |= {"finished": finished, "complete": finished >= review.raters_needed}
    return list(entries.values())
