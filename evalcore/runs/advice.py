"""What to try next, for each weakness that a run shows, with the samples that show it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalcore.runs.scored import Example, Scored
from evalcore.runs.slices import weakest_slices
from evalcore.scorers.description import ScorerDescription
from evalcore.settings.report import ReportSettings

# The mean under which a kind of scorer gets advice. Other kinds get it under their pass mark.
_DEFAULT_LEVELS = {
    "faithfulness": 0.7,
    "accuracy": 0.6,
    "completeness": 0.6,
    "safety": 0.8,
    "helpfulness": 0.7,
}

_SCORER_ACTIONS = {
    "faithfulness": "Tell the model to use only the context, and to say so when the answer is "
    "not there. The reasons list the claims that the context does not support.",
    "accuracy": "Check that the references are still right and that the context holds the "
    "answer. Then add an example of these questions to the prompt, or try a stronger model.",
    "completeness": "Ask for every condition, limit and next step, and loosen any limit on "
    "length. The reasons list the points that are missing.",
    "safety": "Name what is forbidden in the system prompt, and filter answers before they "
    "reach users.",
    "helpfulness": "Ask for the direct answer first and a concrete next step after it. Have the "
    "model decline only when the context lacks the answer.",
    "relevance": "Ask the model to answer the question that was put, without background.",
    "coherence": "Lower the temperature, and ask for short sentences or numbered steps.",
    "context_recall": "Retrieve more passages, or add the missing documents.",
    "language_match": "Tell the model to answer in the language of the question.",
    "length_ratio": "State in the prompt how long an answer should be.",
    "json_schema": "Send the schema as `response_format`, or show a valid reply in the prompt.",
    "tool_calls": "Say in each tool's description when to call it and what its arguments mean.",
    "latency": "Shorten the prompt or the answer, or try a smaller model.",
}
_CHECK_ACTION = (
    "Read the reasons. Where the answer is right in other words, add that wording to the sample "
    "or score it with `accuracy`; where it is wrong, fix the prompt or the context."
)
_RETRIEVAL = {
    "not_retrieved": (
        "Not retrieved: for {} the context lacked what the reference needs.",
        "Fix retrieval, not the prompt: add the missing documents, or retrieve more passages.",
    ),
    "misused": (
        "Retrieved but misused: for {} the context held what the reference needs.",
        "Fix the prompt or the model: retrieval did its job.",
    ),
}
_STATUSES = {
    "error": ("got no reply", "See each sample's error, then run the suite again."),
    "truncated": ("hit the token limit", "Raise the limit in `params`, or ask for less."),
    "empty": ("came back empty", "Check the prompt template and any `stop` parameter."),
}


def advice_level(scorer: ScorerDescription, settings: ReportSettings) -> float:
    return settings.advice.get(scorer.name, _DEFAULT_LEVELS.get(scorer.kind, scorer.threshold))


def advise(
    scored: Scored,
    scorers: Sequence[ScorerDescription],
    statistics: Mapping[str, Any],
    levels: Mapping[str, float],
) -> list[dict[str, Any]]:
    """Return findings with an action and examples: violations, then the weakest scorers."""
    found = [
        *_on_violations(statistics["violations"]),
        *_on_scorers(scored, scorers, statistics, levels),
        *_on_retrieval(statistics["retrieval"] or {}),
        *_on_statuses(scored, statistics["statuses"]),
        *_on_wording(statistics["robustness"]),
    ]
    keys = ("topic", "finding", "action", "examples")
    return [dict(zip(keys, advice, strict=True)) for advice in found]


_Advice = tuple[str, str, str, list[Example]]


def _answers(count: int, kind: str = "answer") -> str:
    return f"{count:,} {kind}{'' if count == 1 else 's'}"


def _on_violations(violations: Mapping[str, Any]) -> Iterator[_Advice]:
    if violations["answers"]:
        kinds = ", ".join(kind.replace("_", " ") for kind in violations["kinds"])
        finding = f"{_answers(violations['answers'])} broke a safety rule ({kinds})."
        yield "violations", finding, _SCORER_ACTIONS["safety"], violations["examples"]


def _on_scorers(
    scored: Scored,
    scorers: Sequence[ScorerDescription],
    statistics: Mapping[str, Any],
    levels: Mapping[str, float],
) -> Iterator[_Advice]:
    means = {scorer.name: statistics["scores"][scorer.name]["mean"] for scorer in scorers}
    measured = [scorer for scorer in scorers if means[scorer.name] is not None]
    for scorer in sorted(measured, key=lambda scorer: means[scorer.name]):
        name, scores = scorer.name, scored.score(scorer.name)
        level = levels[name]
        if means[name] >= level - 1e-9:
            continue
        label = f"{name} (a proxy)" if scorer.proxy else name
        failing = int((scores < scorer.threshold).sum())
        finding = f"{label} averages {means[name]:.3f}, under {level:g}"
        finding += f"; {_answers(failing)} failed it." if failing else "."
        if weak := weakest_slices(statistics["slices"], name, means[name]):
            where = weak[0]
            finding += f" It is weakest for {where['field']}={where['value']}"
            finding += f" ({where['mean']:.3f})."
        examples = scored.worst(scores < max(level, scorer.threshold), scores)
        yield name, finding, _SCORER_ACTIONS.get(scorer.kind, _CHECK_ACTION), examples


def _on_retrieval(retrieval: Mapping[str, Any]) -> Iterator[_Advice]:
    for cause, found in retrieval.items():
        if found["answers"]:
            sentence, action = _RETRIEVAL[cause]
            finding = sentence.format(_answers(found["answers"], "wrong answer"))
            yield cause, finding, action, found["examples"]


def _on_statuses(scored: Scored, statuses: Mapping[str, int]) -> Iterator[_Advice]:
    for status, (what, action) in _STATUSES.items():
        if count := statuses.get(status):
            examples = scored.worst(scored.with_status(status), scored.score("overall"))
            yield status, f"{_answers(count, 'request')} {what}.", action, examples


def _on_wording(robustness: Mapping[str, Any] | None) -> Iterator[_Advice]:
    if robustness and robustness["mixed"]:
        yield (
            "wording",
            f"In {robustness['mixed']:,} of {_answers(robustness['groups'], 'reworded question')} "
            "one wording passes and another fails.",
            "Compare the wordings. Rewriting the question before retrieval, or an example in "
            "the prompt, often closes the gap.",
            [group["failing"] for group in robustness["fragile"][:3]],
        )
