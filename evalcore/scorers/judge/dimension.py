"""One scorer's share of the LLM judge's verdicts."""

from typing import Any

from evalcore.scorers.answers import Answers
from evalcore.scorers.judge.judge import Judge
from evalcore.scorers.scorer import Score, Scorer
from evalcore.settings.scorers import ScorerSettings


class JudgedDimension(Scorer[ScorerSettings]):
    @property
    def _judge(self) -> Judge:
        assert self.resources.judge is not None
        return self.resources.judge

    def score(self, answers: Answers) -> list[Score]:
        return [scores[self.settings.name] for scores in answers.shared(self._judge.assess)]

    def check(self) -> None:
        self._judge.check()

    def identity(self) -> Any:
        return self._judge.identity(self.settings.name)

    @property
    def paid(self) -> bool:
        return True
