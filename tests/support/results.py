"""Results tables written by hand, for tests of what is made from them."""

import pyarrow as pa

from evalcore.scorers.description import ScorerDescription
from evalcore.store import files

_TEXTS = ["id", "input", "messages", "output", "category", "difficulty", "language", "group"]
_TEXTS += ["status", "error", "reasoning", "tool_calls", "model"]
_LISTS = ["reference", "context", "keywords", "key_points", "tags", "violations"]
_TYPES = (
    dict.fromkeys(_TEXTS, pa.string())
    | dict.fromkeys(_LISTS, pa.list_(pa.string()))
    | dict.fromkeys(["latency", "first_token", "cost", "score.overall"], pa.float64())
    | dict.fromkeys(["repeat", "input_tokens", "output_tokens"], pa.int64())
    | dict.fromkeys(["critical", "answerable", "declined", "passed"], pa.bool_())
)


def describe(name, **changes):
    plain = {"kind": name, "threshold": 0.5, "weight": 1, "signature": "test"}
    return ScorerDescription(name=name, **plain | changes)


def write_results(path, scorers, rows):
    """Write rows that give each score under its scorer's name; the rest is filled in."""
    types = dict(_TYPES)
    for scorer in scorers:
        types[f"score.{scorer.name}"] = pa.float64()
        types[f"reason.{scorer.name}"] = pa.string()
        types[f"failed.{scorer.name}"] = pa.bool_()
    filled = []
    for position, row in enumerate(rows):
        scores = {each.name: row.get(each.name) for each in scorers}
        known = [each for each in scorers if scores[each.name] is not None]
        full = {"id": f"s{position}", "repeat": 0, "status": "ok", "answerable": True}
        full |= {f"score.{name}": score for name, score in scores.items()}
        if known:
            full["score.overall"] = sum(scores[each.name] for each in known) / len(known)
            reached = all(scores[each.name] >= each.threshold for each in known)
            full["passed"] = reached and not row.get("violations")
        types |= {key: pa.string() for key in row if key not in types and key not in scores}
        filled.append(full | row)
    files.write_parquet(str(path), pa.Table.from_pylist(filled, pa.schema(types)))
    return str(path)
