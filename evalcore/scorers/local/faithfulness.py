"""`faithfulness`: the chance that the context supports the answer's weakest claim."""

from collections.abc import Sequence

from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import PASS_MARK
from evalcore.scorers.local.dimension import LocalDimension, in_one_batch
from evalcore.scorers.local.evidence import read_source, short_claims
from evalcore.scorers.local.support import SUPPORTED, Support, claims_on, weigh
from evalcore.scorers.plain_cases import no_claims
from evalcore.scorers.scorer import Score, quote
from evalcore.store.cache import Cache


class Faithfulness(LocalDimension):
    calibrations = (SUPPORTED,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        return list(map(_score, answers, weigh_claims(answers, self.resources.cache)))


def weigh_claims(answers: Sequence[Answer], cache: Cache) -> list[list[Support]]:
    claims = [
        claims_on(read_source(*each.context), short_claims(each.output), each.input)
        for each in answers
    ]
    return in_one_batch(weigh, claims, cache)


def _score(answer: Answer, supports: list[Support]) -> Score:
    if not supports:
        return no_claims(answer)
    weakest = min(supports, key=lambda each: each.chance(SUPPORTED))
    value = weakest.chance(SUPPORTED)
    if value >= PASS_MARK:
        return Score(value, answer.say("The context supports every claim.", "每条陈述都有依据。"))
    weak = [each for each in supports if each.chance(SUPPORTED) < PASS_MARK]
    reason = [answer.say("Unsupported: ", "缺少依据：") + quote(*(each.text for each in weak))]
    if unfounded := dict.fromkeys(fact for each in weak for fact in each.unfounded):
        reason.append(answer.say("Not in the context: ", "上下文中没有：") + quote(*unfounded))
    reason.append(answer.say("Nearest passage: ", "最接近的原文：") + quote(weakest.evidence))
    return Score(value, answer.say(". ", "。").join(reason))
