"""`accuracy`: the chance that the answer means the same as one of the references."""

from collections.abc import Sequence

from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.local.dimension import LocalDimension
from evalcore.scorers.local.evidence import read_source
from evalcore.scorers.local.support import Claim, weigh_groups
from evalcore.scorers.scorer import Score, quote

AGREES = Calibration(-1.0, {"entailed": 0.4, "words": 3.0, "numbers": -2.0})


class Accuracy(LocalDimension):
    calibrations = (AGREES,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        groups = [[Claim(r, read_source(a.output), a.input) for r in a.reference] for a in answers]
        scores = []
        for answer, supports in zip(
            answers, weigh_groups(groups, self.resources.cache), strict=True
        ):
            value, reference = max(
                ((AGREES(s.signals), s.claim) for s in supports), default=(0, "")
            )
            verdict = ("Agrees with ", "符合") if value >= 0.5 else ("Does not say ", "不符合")
            scores.append(Score(value, answer.say(*verdict) + quote(reference)))
        return scores
