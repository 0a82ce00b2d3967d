"""Why answers fail: safety violations and retrieval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evalcore.runs.scored import Mask, Scored, encode
from evalcore.scorers.description import ScorerDescription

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
