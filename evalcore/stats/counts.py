"""Tests on how many users each group has, and on how many of them responded."""

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc, gammaln

from evalcore.stats.permutation import Floats

_FEWEST_EXPECTED = 5
_PRIOR_USERS = 200
"""The prior's weight. At this one it expects an even split to be off by 3.5 points."""


def split_p(counts: Floats, shares: Floats) -> float:
    """Return the chance of a split this far from `shares`, by the chi-squared test."""
    if counts[shares == 0].any():
        return 0.0
    counts, shares = counts[shares > 0], shares[shares > 0]
    total = int(counts.sum())
    expected = total * shares
    if expected.min() >= _FEWEST_EXPECTED:
        return float(chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum()))
    # The approximation cries wolf on small counts: test each group exactly, with Bonferroni.
    tails = np.minimum(bdtr(counts, total, shares), bdtrc(counts - 1, total, shares))
    return min(1.0, float(tails.min()) * 2 * (len(counts) if len(counts) > 2 else 1))


def equal_rates_p(hits: tuple[int, int], trials: tuple[int, int]) -> float:
    """Return the chance of two rates this far apart, by chi-squared with Yates's correction."""
    total, all_hits = sum(trials), sum(hits)
    margins = trials[0] * trials[1] * all_hits * (total - all_hits)
    if not margins:
        return 1.0
    gap = max(0.0, abs(hits[0] * trials[1] - hits[1] * trials[0]) - total / 2)
    return float(chdtrc(1, total * gap**2 / margins))


def sequential_split_p(counts: Floats, shares: Floats) -> float:
    """Return the like of `split_p` that stays valid however often one looks.

    It is the inverse of the likelihood ratio, mixed over a Dirichlet prior round `shares`
    (Lindon and Malek, 2022), which is a martingale while users do follow `shares`.
    """
    if counts[shares == 0].any():
        return 0.0
    counts, shares = counts[shares > 0], shares[shares > 0]
    prior = _PRIOR_USERS * shares
    evidence = (gammaln(prior + counts) - gammaln(prior) - counts * np.log(shares)).sum()
    evidence -= gammaln(_PRIOR_USERS + counts.sum()) - gammaln(_PRIOR_USERS)
    return float(np.exp(-max(evidence, 0)))
