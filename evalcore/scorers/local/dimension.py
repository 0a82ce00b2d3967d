"""What the dimensions of the local judge share."""

from collections.abc import Sequence
from typing import Any, ClassVar

from evalcore.models.local.embeddings import EMBEDDING_MODEL
from evalcore.models.local.entailment import ENGLISH_MODEL, MULTILINGUAL_MODEL
from evalcore.models.local.loading import model_folder, require_local_extra
from evalcore.scorers import plain_cases
from evalcore.scorers.answers import Answer, Answers
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.scorer import Score, Scorer
from evalcore.settings.scorers import ScorerSettings


class LocalDimension(Scorer[ScorerSettings]):
    models: ClassVar[tuple[str, ...]] = (ENGLISH_MODEL, MULTILINGUAL_MODEL, EMBEDDING_MODEL)
    calibrations: ClassVar[tuple[Calibration, ...]] = ()

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        """Score the answers that are no plain case, all together so that models get batches."""
        raise NotImplementedError

    def score(self, answers: Answers) -> list[Score]:
        records = answers.records()
        plain = [plain_cases.plain_score(self.settings.kind, answer) for answer in records]
        rest = [answer for answer, score in zip(records, plain, strict=True) if score is None]
        judged = iter(self.judge(rest) if rest else ())
        return [score or next(judged) for score in plain]

    def check(self) -> None:
        require_local_extra(
            f"Scorer '{self.settings.name}' with `judge: local`",
            "Or use an LLM judge: `judge: {model: NAME, base_url: URL}`.",
        )
        for name in self.models:
            model_folder(name)

    def identity(self) -> Any:
        return [self.models, self.calibrations, plain_cases.REVISION]
