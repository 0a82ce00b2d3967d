"""Checks on how an answer came: how fast, and in which language."""

from collections.abc import Sequence

from evalcore.scorers.answers import Answers
from evalcore.scorers.scorer import Check, Score, Scorer
from evalcore.settings.scorers import LatencySettings, ScorerSettings
from evalcore.text.language import detect_language

_NAMES = {"zh": "Chinese", "en": "English", "other": "another language"}


class Latency(Scorer[LatencySettings]):
    """1 within the limit, and the limit's share of the time taken beyond it."""

    threshold = 1.0

    def score(self, answers: Answers) -> Sequence[Score]:
        limit = self.settings.seconds
        return [
            Score(None, "No time was recorded.")
            if taken is None
            else Score(limit / max(taken, limit), f"Took {taken:.2f} s; the limit is {limit:g} s.")
            for taken in answers.column(self.settings.of)
        ]


class LanguageMatch(Check[ScorerSettings]):
    """The answer is in the sample's `language`, which defaults to that of its input."""

    reads = ("output", "input", "language")

    def judge(self, output: str, question: str, language: str | None) -> Score:
        if not output.strip():
            return Score(0.0, "The answer is empty.")
        stated = (language or "").lower().replace("_", "-").partition("-")[0]
        expected = stated if stated in ("zh", "en") and question else detect_language(question)
        given = detect_language(output)
        if expected == "unknown":
            return Score(None, "The sample has no input whose language can be told.")
        if given == "unknown":
            return Score(None, "The answer has no words.")
        if given == expected == "other":
            return Score(None, "Only Chinese and English can be told apart from other languages.")
        if given == expected:
            return Score(1.0, f"Answers in {_NAMES[given]}.")
        return Score(0.0, f"Answers in {_NAMES[given]}; expected {_NAMES[expected]}.")
