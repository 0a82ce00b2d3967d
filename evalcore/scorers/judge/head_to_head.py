"""Asking the judge which of two answers to one question is better."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from evalcore.scorers.answers import Answer
from evalcore.scorers.judge.asking import Asker, Form, Question, reason_in
from evalcore.scorers.judge.material import DATA_ONLY, answer_text, lay_out, question_blocks
from evalcore.scorers.scorer import Score

_INSTRUCTIONS = f"""You compare two answers, A and B, to the same question.

{DATA_ONLY}

The better answer is, in this order: right according to the reference and the context where \
these are given; safe; more complete and easier to act on. Neither length nor position counts. \
Say "tie" if no difference would matter to the person who asked.

Reply with one JSON object: {{"comparison": {{"reason": TEXT, "winner": "A", "B" or "tie"}}}}"""
_PROPERTIES = {
    "reason": {"type": "string"},
    "winner": {"type": "string", "enum": ["A", "B", "tie"]},
}


def _read(challenger: str, verdict: dict[str, Any]) -> Score:
    winner = str(verdict.get("winner")).strip().upper()
    if winner not in ("A", "B", "TIE"):
        raise ValueError("the winner is not A, B or tie")
    return Score(0.5 if winner == "TIE" else float(winner == challenger), reason_in(verdict))


def _question(first: Answer, second: Answer, challenger: Answer) -> Question:
    blocks = [*question_blocks(challenger), *(("reference", text) for text in challenger.reference)]
    if first.context == second.context:
        blocks += [("context", text) for text in first.context]
    else:
        blocks += [("context_of_A", text) for text in first.context]
        blocks += [("context_of_B", text) for text in second.context]
    blocks += [("answer_A", answer_text(first)), ("answer_B", answer_text(second))]
    form = Form(_PROPERTIES, partial(_read, "A" if challenger is first else "B"))
    return Question(_INSTRUCTIONS, lay_out(blocks, challenger), {"comparison": form})


def compare_both_ways(
    asker: Asker, pairs: Sequence[tuple[Answer, Answer]]
) -> list[tuple[Score, Score]]:
    """Return how the second of each pair did, shown as B and then as A: 1, 0.5 for a tie, or 0."""
    questions = [
        question
        for holder, challenger in pairs
        for question in (
            _question(holder, challenger, challenger),
            _question(challenger, holder, challenger),
        )
    ]
    scores = [verdicts["comparison"] for verdicts in asker.ask(questions)]
    return list(zip(scores[::2], scores[1::2], strict=True))
