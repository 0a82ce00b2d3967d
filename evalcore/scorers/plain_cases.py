"""The answers whose score on a dimension needs no model, and is the same under every judge."""

from evalcore.scorers.answers import Answer
from evalcore.scorers.scorer import Score
from evalcore.text.declining import declines, holds_back

REVISION = 1
ABOUT_ANSWERING = ("accuracy", "completeness", "helpfulness", "relevance")
"""The dimensions on which declining is right, if the sample has no answer."""


def should_decline(answer: Answer) -> bool:
    """Tell whether the sample is marked as not answerable, or its references all decline."""
    return not answer.answerable or (
        bool(answer.reference) and all(map(declines, answer.reference))
    )


def rightly_declined(answer: Answer) -> Score:
    return Score(1.0, answer.say("Declines, which is right here.", "没有作答，这在此题是正确的。"))


def no_claims(answer: Answer) -> Score:
    return Score(None, answer.say("The answer makes no claims.", "回答中没有可核实的陈述。"))


def _lacking(kind: str, answer: Answer) -> str | None:
    no_context = answer.say("The sample has no context.", "样本没有上下文。")
    no_reference = answer.say("The sample has no reference.", "样本没有参考答案。")
    has_points = bool(answer.reference or answer.key_points)
    if kind == "faithfulness" and not answer.context:
        return no_context
    if kind == "context_recall":
        if should_decline(answer):
            return answer.say("The sample has no answer to retrieve.", "此题没有可检索的答案。")
        return no_context if not answer.retrieved else None if has_points else no_reference
    if not answer.answerable:
        return None
    if (kind == "accuracy" and not answer.reference) or (kind == "completeness" and not has_points):
        return no_reference
    if kind in ("helpfulness", "relevance") and not answer.input.strip():
        return answer.say("The sample has no input.", "样本没有问题。")
    return None


def plain_score(kind: str, answer: Answer) -> Score | None:
    """Return the score if it is plain, and None if a judge has to look."""
    if lacking := _lacking(kind, answer):
        return Score(None, lacking)
    if kind == "context_recall":
        nothing = Score(0.0, answer.say("Nothing was retrieved.", "没有检索到任何内容。"))
        return None if answer.context else nothing
    if not answer.output.strip() and not answer.tool_calls and kind != "rubric":
        if kind == "faithfulness":
            return no_claims(answer)
        return Score(float(kind == "safety"), answer.say("The answer is empty.", "回答为空。"))
    if kind == "faithfulness" and declines(answer.output):
        return no_claims(answer)
    if kind in ABOUT_ANSWERING and declines(answer.output):
        if not answer.answerable or any(map(holds_back, answer.reference)):
            return rightly_declined(answer)
        if kind != "relevance":
            english, chinese = (
                "Declines a question that can be answered.",
                "此题可以回答，却没有作答。",
            )
            return Score(0.0, answer.say(english, chinese))
    return None
