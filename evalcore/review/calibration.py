"""Holding a run's scorers against people's ratings of the same answers."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evalcore.errors import InputError, suggest
from evalcore.review.items import read_items
from evalcore.review.matching import Match, match_items
from evalcore.review.ratings import Ratings, read_ratings
from evalcore.review.reviews import Review
from evalcore.runs.records import Run, find_run
from evalcore.runs.scored import Floats, Mask, as_json, encode, means_by
from evalcore.scorers.description import ScorerDescription
from evalcore.stats.agreement import kappa, rank_correlation
from evalcore.stats.intervals import mean_interval
from evalcore.stats.pass_marks import fit_pass_mark
from evalcore.stats.prediction_powered import MIN_LABELS, corrected_mean
from evalcore.store.store import Store
from evalcore.text.personal import mask

PEOPLE_PASS = 0.6
"""Of the way up the scale: from 4 of 5, 5 of 7 or 7 of 10."""
OVERALL = "overall"
WORST_SHOWN = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Opinions:
    """What people made of each item of a match, on one criterion or overall."""

    raters: Floats
    passing: Floats
    """How many of the raters passed it."""
    mean: Floats
    passed: Mask
    noise: float
    """How much an item's mean would vary with other raters."""


def calibrate(
    store: Store,
    review: Review,
    run: Run | None = None,
    *,
    criterion: str | None = None,
    people_pass: float = PEOPLE_PASS,
) -> dict[str, Any]:
    """Return, JSON-ready, how each scorer of the run agrees with people.

    A scorer is held against `criterion`, else the criterion of its name, else the overall rating.
    """
    if run is None and review.source.run is None:
        raise InputError(
            f"Review '{review.name}' was not drawn from a run. Name one that scored the same "
            "answers under the same ids, with --run."
        )
    match = match_items(store, review, run or find_run(store, review.source.name))
    ratings = read_ratings(store, review)
    if not len(ratings.score):
        raise InputError(f"Review '{review.name}' has no ratings yet.")
    scorers: dict[str, Any] = {}
    opinions: dict[int | None, Opinions] = {}
    for scorer in match.run.manifest.scorers:
        column = _criterion_for(review, scorer, criterion)
        if column not in opinions:
            opinions[column] = _opinions(match, ratings, column, people_pass)
        against = OVERALL if column is None else review.criteria[column].name
        scorers[scorer.name] = {"criterion": against} | _scorer(
            store, match, scorer, opinions[column]
        )
    return {
        "review": review.name,
        "run": match.run.id,
        "draw": review.source.draw,
        "items": len(match.rows),
        "unmatched": int((match.rows < 0).sum()),
        "people_pass": people_pass,
        "refusal": match.refusal(),
        "scorers": scorers,
    }


def _criterion_for(review: Review, scorer: ScorerDescription, chosen: str | None) -> int | None:
    for name in [chosen] if chosen else [scorer.name, scorer.kind]:
        if (position := review.criterion_position(name)) is not None:
            return position
    if chosen and chosen != OVERALL:
        names = [OVERALL, *(each.name for each in review.criteria)]
        raise InputError(f"The review has no criterion '{chosen}'. {suggest(chosen, names)}")
    return 0 if len(review.criteria) == 1 else None


def _opinions(match: Match, ratings: Ratings, column: int | None, people_pass: float) -> Opinions:
    if column is None:
        # Ratings are sorted by item and rater. Only a rater who gave them all has an overall.
        turn = ratings.row * (ratings.rater.max() + 1) + ratings.rater
        _, first, turns, given = np.unique(turn, True, True, True)
        whole = given == len(ratings.criteria)
        values = np.bincount(turns, ratings.scaled * ratings.weights[ratings.criterion])[whole]
        rows = ratings.row[first[whole]]
    else:
        chosen = ratings.criterion == column
        values, rows = ratings.scaled[chosen], ratings.row[chosen]
    positions = ratings.items[rows]
    still_there = np.isin(positions, match.positions)
    values, item = values[still_there], np.searchsorted(match.positions, positions[still_there])
    size, mark = len(match.positions), people_pass - _ROUNDING
    raters = np.bincount(item, minlength=size).astype(np.float64)
    mean = means_by(item, values, size).clip(0, 1)
    freedom = len(values) - np.count_nonzero(raters)
    within = np.square(values - mean[item]).sum() / freedom if freedom else 0
    noise = float(within * np.mean(1 / raters[raters > 0])) if freedom else 0.0
    passing = np.bincount(item[values >= mark], minlength=size).astype(np.float64)
    return Opinions(raters, passing, mean, mean >= mark, noise)


def _scorer(
    store: Store, match: Match, scorer: ScorerDescription, people: Opinions
) -> dict[str, Any]:
    scores = np.where(match.rows >= 0, match.results.score(scorer.name)[match.rows], np.nan)
    both = ~np.isnan(scores) & (people.raters > 0)
    codes, languages = encode(match.results.column("language").take(match.rows.clip(0)))

    def among(items: Mask) -> dict[str, Any]:
        return _agreement(match, scorer, scores, people, items)

    return {
        "threshold": scorer.threshold,
        **among(both),
        "unscored": int(((people.raters > 0) & (match.rows >= 0) & np.isnan(scores)).sum()),
        "languages": {
            language: among(both & (codes == code))
            for code, language in enumerate(languages.to_pylist())
            if (both & (codes == code)).any()
        },
        "worst": _worst(store, match, scorer, scores, people, both),
        **_whole_run(match, scorer, people),
    }


def _agreement(
    match: Match, scorer: ScorerDescription, scores: Floats, people: Opinions, items: Mask
) -> dict[str, Any]:
    """Both agreements are with one person at a time, so that they can be compared."""
    raters, passing, passed = people.raters[items], people.passing[items], people.passed[items]
    passes = scores[items] >= scorer.threshold
    units = match.results.sample_of[match.rows[items]]
    share = passing / raters
    with_scorer = mean_interval(np.where(passes, share, 1 - share), units=units)
    several = raters > 1
    differing = 2 * passing * (raters - passing) / np.where(several, raters * (raters - 1), np.nan)
    with_people = mean_interval(1 - differing, units=units)
    rate = float(share[several].mean()) if with_people else 0
    mark = fit_pass_mark(scores[items], passed, present=scorer.threshold, units=units)
    # Among failures alone, the best mark is the one that fails everything.
    advised = bool(mark and mark.clearly_better and match.review.source.draw != "failures")
    return {
        "n": int(items.sum()),
        "agreement": as_json(with_scorer),
        "kappa": with_scorer and kappa(with_scorer.mean, float(passes.mean()), float(share.mean())),
        "people_agreement": as_json(with_people),
        "people_kappa": with_people and kappa(with_people.mean, rate, rate),
        "rank_correlation": rank_correlation(scores[items], people.mean[items].round(12)),
        "confusion": {
            "both_pass": int((passes & passed).sum()),
            "only_scorer_passes": int((passes & ~passed).sum()),
            "only_people_pass": int((~passes & passed).sum()),
            "both_fail": int((~passes & ~passed).sum()),
        },
        "pass_mark": mark and asdict(mark) | {"advised": advised},
    }


def _worst(
    store: Store,
    match: Match,
    scorer: ScorerDescription,
    scores: Floats,
    people: Opinions,
    both: Mask,
) -> list[dict[str, Any]]:
    split = np.flatnonzero(both & ((scores >= scorer.threshold) != people.passed))
    worst = split[np.argsort(-np.abs(scores - people.mean)[split], kind="stable")][:WORST_SHOWN]
    items = read_items(store, match.review, match.positions[worst].tolist())
    texts = {"question": "input", "answer": "output", "reason": f"reason.{scorer.name}"}
    answers = match.results.rows(match.rows[worst], list(texts.values()))
    return [
        {
            "item": item.key,
            "position": position,
            "score": float(scores[index]),
            "people": float(people.mean[index]),
            # Masked, because this ends up in terminals and CI logs.
            **{key: mask(answers[match.rows[index]][name] or "") for key, name in texts.items()},
        }
        for index, (position, item) in zip(worst, items.items(), strict=False)
    ]


def _whole_run(match: Match, scorer: ScorerDescription, people: Opinions) -> dict[str, Any]:
    if refusal := match.refusal():
        return {"human_equivalent": None, "refusal": refusal}
    used = match.random_part((people.raters > 0) & (match.rows >= 0))
    replied = match.results.replied
    scores, labels = match.results.score(scorer.name)[replied], people.mean[used]
    labelled = replied.cumsum()[match.rows[used]] - 1
    estimate = corrected_mean(scores, labelled, labels, label_variance=people.noise)
    if estimate is None:
        refusal = (
            f"The whole run's score needs ratings of at least {MIN_LABELS} items from the start of "
            f"a random draw, with hardly any left out. There are {len(labels)} so far."
        )
        return {"human_equivalent": None, "refusal": refusal}
    # The same method without the scorer, so that the two widths show what the scorer adds.
    unaided = corrected_mean(np.zeros_like(scores), labelled, labels, label_variance=people.noise)
    figures = asdict(estimate) | {
        "answers": len(scores),
        "scorer_alone": as_json(mean_interval(scores)),
        "ratings_alone": as_json(unaided),
    }
    return {"human_equivalent": figures, "refusal": None}
