"""Why answers fail: safety violations, retrieval, and the wording of the question."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evalcore.runs.scored import Example, Mask, Scored, as_json, encode, means_by
from evalcore.scorers.description import ScorerDescription
from evalcore.stats.intervals import rate_interval

# Scorers that ask whether the answer has the right content, which retrieval can be to blame for.
_CONTENT_KINDS = frozenset(
    {"accuracy", "completeness", "faithfulness", "similarity"}
    | {"exact_match", "contains", "keywords", "number", "f1", "rouge"}
)


def count_violations(scored: Scored) -> dict[str, Any]:
    """Count the answers with a violation, in all and by kind."""
    column = scored.column("violations")
    rows = np.repeat(np.arange(scored.answers), pc.list_value_length(column).fill_null(0))
    codes, kinds = encode(pc.replace_substring_regex(pc.list_flatten(column), "(?s):.*", ""))
    return {
        "answers": int(scored.violating.sum()),
        "kinds": {
            kind: np.unique(rows[codes == code]).size for code, kind in enumerate(kinds.to_pylist())
        },
        "examples": scored.worst(scored.violating, scored.score("overall")),
    }


def retrieval_failures(
    scored: Scored, scorers: Sequence[ScorerDescription]
) -> dict[str, Mask] | None:
    """Split wrong answers by whether the context held what the reference needs."""
    recall = next((scorer for scorer in scorers if scorer.kind == "context_recall"), None)
    content = [scorer for scorer in scorers if scorer.kind in _CONTENT_KINDS]
    if recall is None or not content:
        return None
    wrong = np.any([scored.score(each.name) < each.threshold for each in content], axis=0)
    wrong &= scored.numbers("answerable") == 1
    return {
        "not_retrieved": wrong & (scored.score(recall.name) < recall.threshold),
        "misused": wrong & (scored.score(recall.name) >= recall.threshold),
    }


def summarize_retrieval(
    scored: Scored, scorers: Sequence[ScorerDescription]
) -> dict[str, Any] | None:
    failures = retrieval_failures(scored, scorers)
    if failures is None:
        return None
    return {
        cause: {
            "answers": int(answers.sum()),
            "examples": scored.worst(answers, scored.score("overall")),
        }
        for cause, answers in failures.items()
    }


def summarize_robustness(scored: Scored) -> dict[str, Any] | None:
    """Tell how often the wordings of one question, a `group`, all pass or all fail.

    None when no group has two scored samples. A repeated sample passes if most repeats do.
    """
    codes, names = scored.groups
    passed = scored.by_sample(scored.passed)
    grouped = (codes >= 0) & ~np.isnan(passed)
    codes = codes[grouped]
    sizes = np.bincount(codes, minlength=len(names))
    several = sizes >= 2
    if not several.any():
        return None
    share = means_by(codes, (passed[grouped] > 0.5).astype(np.float64), len(names))
    mixed = several & (share > 0) & (share < 1)
    groups = int(several.sum())
    fragile = np.flatnonzero(mixed)
    fragile = fragile[np.argsort(np.abs(share[fragile] - 0.5), kind="stable")[:5]]

    def example(code: int, passing: bool) -> Example:
        chosen = (scored.groups[0] == code) & grouped & ((passed > 0.5) == passing)
        return scored.worst(chosen[scored.sample_of], scored.passed, 1)[0]

    return {
        "groups": groups,
        "all_pass": int((several & (share == 1)).sum()),
        "mixed": int(mixed.sum()),
        "all_fail": int((several & (share == 0)).sum()),
        "consistency": as_json(rate_interval(groups - int(mixed.sum()), groups)),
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
