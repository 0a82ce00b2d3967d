"""Stand-ins for the dimensions that small models cannot judge."""

from collections.abc import Sequence

from evalcore.models.local.embeddings import EMBEDDING_MODEL, embed
from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import logistic
from evalcore.scorers.local.dimension import LocalDimension
from evalcore.scorers.local.wording import wording
from evalcore.scorers.scorer import Score


class Relevance(LocalDimension):
    proxy = True
    models = (EMBEDDING_MODEL,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        vectors = embed([t for a in answers for t in (a.input, a.output)], self.resources.cache)
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1)
        return [
            Score(logistic(10 * c - 2), f"Closeness to the question: {c:.2f}.") for c in cosines
        ]


class Helpfulness(Relevance):
    pass


class Coherence(LocalDimension):
    proxy = True
    models = ()

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        texts = [wording(answer.output) for answer in answers]
        shares = [(len(text.pairs) + 1) / max(1, len(text.stems)) for text in texts]
        return [Score(share, f"{1 - share:.0%} of the wording repeats.") for share in shares]
