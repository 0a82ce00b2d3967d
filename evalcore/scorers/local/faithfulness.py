"""`faithfulness`: the chance that the context supports the answer's weakest claim."""

from collections.abc import Sequence

from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.local.dimension import LocalDimension
from evalcore.scorers.local.evidence import read_source
from evalcore.scorers.local.support import Claim, Support, weigh_groups
from evalcore.scorers.plain_cases import no_claims
from evalcore.scorers.scorer import Score, quote
from evalcore.text.claims import find_claims

SUPPORTED = Calibration(-1.5, {"entailed": 0.4, "words": 3.0, "numbers": -3.0})


class Faithfulness(LocalDimension):
    calibrations = (SUPPORTED,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        groups = [
            [Claim(c, read_source(*a.context), a.input) for c in find_claims(a.output)]
            for a in answers
        ]
        return list(map(_score, answers, weigh_groups(groups, self.resources.cache)))


def _score(answer: Answer, supports: list[Support]) -> Score:
    if not supports:
        return no_claims(answer)
    chances = {each.claim: SUPPORTED(each.signals) for each in supports}
    weak = [claim for claim, chance in chances.items() if chance < 0.5]
    reason = answer.say("Every claim is supported.", "每条陈述都有依据。")
    if weak:
        reason = answer.say("Unsupported: ", "缺少依据：") + quote(*weak)
    return Score(min(chances.values()), reason)
