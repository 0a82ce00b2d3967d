"""Whether a question that is answered rightly in one wording is in the others too."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.schema import VARIANT_OF
from evalcore.runs.scored import Example, Mask, Positions, Scored, as_json, encode, means_by
from evalcore.stats.intervals import rate_interval

_EXPECTED = ("reference", "keywords", "key_points")
_FRAGILE_SHOWN = 5


def summarize_robustness(scored: Scored) -> dict[str, Any] | None:
    """Tell how many of the questions that pass in some wording pass in all.

    None when no question has two scored wordings. A repeated sample passes if most repeats do.
    """
    if not len(scored.groups[1]):
        return None
    questions, names = _questions(scored)
    passed = scored.by_sample(scored.passed)
    known = (questions >= 0) & ~np.isnan(passed)
    sizes = np.bincount(questions[known], minlength=len(names))
    several = sizes >= 2
    if not several.any():
        return None
    share = means_by(questions[known], (passed[known] > 0.5).astype(np.float64), len(names))
    steady = int((several & (share == 1)).sum())
    mixed = np.flatnonzero(several & (share > 0) & (share < 1))
    fragile = mixed[np.argsort(np.abs(share[mixed] - 0.5), kind="stable")[:_FRAGILE_SHOWN]]

    def example(code: int, passing: bool) -> Example:
        chosen = (questions == code) & known & ((passed > 0.5) == passing)
        return scored.worst(chosen[scored.sample_of], scored.passed, 1)[0]

    return {
        "groups": int(several.sum()),
        "all_pass": steady,
        "mixed": len(mixed),
        "all_fail": int((several & (share == 0)).sum()),
        "consistency": as_json(rate_interval(steady, steady + len(mixed))),
        "fragile": [
            {
                "group": names[code].as_py(),
                "samples": int(sizes[code]),
                "passed": round(share[code] * sizes[code]),
                "passing": example(code, True),
                "failing": example(code, False),
            }
            for code in fragile.tolist()
        ],
    }


def _questions(scored: Scored) -> tuple[Positions, pa.Array]:
    """Return for each sample the question that it words, or -1, and the questions' names."""
    groups, names = scored.groups
    questions = np.where((groups >= 0) & _reworded_groups(scored)[groups], groups, -1)
    if VARIANT_OF not in scored.columns:
        return questions, names
    parents = scored.sample_column(VARIANT_OF).cast(pa.string())
    originals = pc.unique(parents).drop_null()
    own = pc.index_in(pc.coalesce(parents, scored.sample_column("id")), originals)
    marked = own.fill_null(-1).to_numpy()
    questions = np.where((questions < 0) & (marked >= 0), len(names) + marked, questions)
    return questions, pa.concat_arrays([names.cast(pa.string()), originals])


def _reworded_groups(scored: Scored) -> Mask:
    """A group may also hold different questions, as on one article. Those expect other answers."""
    groups, names = scored.groups
    alike, expects = np.ones(len(names), np.bool_), np.zeros(len(names), np.bool_)
    members = np.flatnonzero(groups >= 0)
    codes = groups[members]
    _, first, sizes = np.unique(codes, return_index=True, return_counts=True)
    for field in _EXPECTED:
        texts = pc.binary_join(scored.sample_column(field).take(members), "\x1f")
        values = encode(pc.if_else(pc.equal(texts, ""), None, texts))[0]
        alike[codes[values != values[first][codes]]] = False
        expects[codes[values >= 0]] = True
    judged = expects & (sizes >= 2)
    # Where most groups differ, the few that agree do so by chance, as with yes and no.
    usual = 2 * (alike & judged).sum() > judged.sum()
    reworded: Mask = alike & judged & usual
    return reworded
