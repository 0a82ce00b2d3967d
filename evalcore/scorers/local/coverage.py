"""`completeness` and `context_recall`: which needed points the answer or the context holds."""

from collections.abc import Sequence
from statistics import fmean

from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.local.dimension import LocalDimension
from evalcore.scorers.local.evidence import read_source
from evalcore.scorers.local.support import Claim, weigh_groups
from evalcore.scorers.scorer import Score, quote
from evalcore.text.claims import find_claims

COVERED = Calibration(-1.0, {"entailed": 0.5, "words": 2.0, "numbers": -2.0})


class Completeness(LocalDimension):
    calibrations = (COVERED,)

    def texts(self, answer: Answer) -> list[str]:
        return [answer.output]

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        groups = [
            [
                Claim(point, read_source(*self.texts(a)), a.input)
                for point in a.key_points or find_claims("\n".join(a.reference[:1])) or a.reference
            ]
            for a in answers
        ]
        scores = []
        for answer, supports in zip(
            answers, weigh_groups(groups, self.resources.cache), strict=True
        ):
            chances = {each.claim: COVERED(each.signals) for each in supports}
            missing = [point for point, chance in chances.items() if chance < 0.5]
            reason = answer.say("Every point is covered.", "要点齐全。")
            if missing:
                reason = answer.say("Missing: ", "遗漏：") + quote(*missing)
            scores.append(Score(fmean(chances.values()) if chances else None, reason))
        return scores


class ContextRecall(Completeness):
    def texts(self, answer: Answer) -> list[str]:
        return answer.context
