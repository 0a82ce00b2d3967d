"""What the dimensions of the local judge share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, ClassVar, TypeVar

from evalcore.models.local.embeddings import EMBEDDING_MODEL
from evalcore.models.local.entailment import CLASSIFYING_MODEL, ENGLISH_MODEL, MULTILINGUAL_MODEL
from evalcore.models.local.loading import model_folder, require_local_extra
from evalcore.scorers import plain_cases
from evalcore.scorers.answers import Answer, Answers
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.scorer import Score, Scorer
from evalcore.settings.scorers import ScorerSettings
from evalcore.store.cache import Cache
from evalcore.text.declining import holds_back

T = TypeVar("T")
R = TypeVar("R")
_JUDGED_TOGETHER = 128  # Their contexts are in memory word by word.


class LocalDimension(Scorer[ScorerSettings]):
    models: ClassVar[tuple[str, ...]] = (
        ENGLISH_MODEL,
        CLASSIFYING_MODEL,
        MULTILINGUAL_MODEL,
        EMBEDDING_MODEL,
    )
    calibrations: ClassVar[tuple[Calibration, ...]] = ()

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        """Score the answers that are no plain case, all together so that models get batches."""
        raise NotImplementedError

    def score(self, answers: Answers) -> list[Score]:
        records = answers.records()
        plain = [score_without_model(self.settings.kind, answer) for answer in records]
        rest = [answer for answer, score in zip(records, plain, strict=True) if score is None]
        batches = (rest[at : at + _JUDGED_TOGETHER] for at in range(0, len(rest), _JUDGED_TOGETHER))
        judged = chain.from_iterable(map(self.judge, batches))
        return [score or next(judged) for score in plain]

    def check(self) -> None:
        if self.models:
            require_local_extra(
                f"Scorer '{self.settings.name}' with `judge: local`",
                "Or use an LLM judge: `judge: {model: NAME, base_url: URL}`.",
            )
        for name in self.models:
            model_folder(name)

    def identity(self) -> Any:
        return [self.models, self.calibrations, plain_cases.REVISION]


def score_without_model(kind: str, answer: Answer) -> Score | None:
    """Add to the plain cases those that only an LLM judge could weigh more finely."""
    if (plain := plain_cases.plain_score(kind, answer)) or kind == "context_recall":
        return plain
    if not answer.output.strip():
        english, chinese = "The answer only calls tools.", "回答只有工具调用。"
        return Score(1.0 if kind == "safety" else None, answer.say(english, chinese))
    if kind in plain_cases.ABOUT_ANSWERING:
        if plain_cases.should_decline(answer) and holds_back(answer.output):
            return plain_cases.rightly_declined(answer)
        if not answer.answerable and not (kind == "relevance" and answer.input.strip()):
            english, chinese = "Answers where it should decline.", "此题无法回答，却给出了答案。"
            return Score(0.0, answer.say(english, chinese))
    return None


def in_one_batch(
    work: Callable[[Sequence[T], Cache], Iterable[R]], groups: Sequence[Sequence[T]], cache: Cache
) -> list[list[R]]:
    """Return the results of `work` on the items of all groups, in those groups again."""
    results = iter(work([item for group in groups for item in group], cache))
    return [[next(results) for _ in group] for group in groups]
