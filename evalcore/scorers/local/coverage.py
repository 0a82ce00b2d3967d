"""`completeness` and `context_recall`: which needed points the answer or the context holds."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import ClassVar

from evalcore.scorers.answers import Answer
from evalcore.scorers.local.calibration import PASS_MARK, Calibration
from evalcore.scorers.local.dimension import LocalDimension, in_one_batch
from evalcore.scorers.local.evidence import read_source, short_claims
from evalcore.scorers.local.support import SUPPORTED, Support, claims_on, weigh
from evalcore.scorers.local.wording import wording
from evalcore.scorers.phrases import has_phrase, spaced
from evalcore.scorers.scorer import Score, quote
from evalcore.store.cache import Cache
from evalcore.text.claims import find_claims

COVERED = Calibration(0.03, {"both": 0.71})
_SURE_WITHIN = 0.1
_JOINT = re.compile(r"[;；，]|, (?:and|but) ")
_DEPENDENT = re.compile(
    r"^\W*(?:if|when|once|unless|not|如果|若|只要|只有|因为|由于|虽然|除|否则)(?![a-z])"
    r"|(?:后|前|时|的话|除外)\W*$",
    re.IGNORECASE,
)
_FEWEST_WORDS = {False: 4, True: 5}  # By whether they are Chinese characters.


class Point(Support):
    """What an answer or a context should hold. Often a mere phrase, which models read poorly."""

    def chance(self, calibration: Calibration) -> float:
        quoted = has_phrase(spaced(self.evidence), self.text) and find_claims(self.text)
        return 1.0 if quoted and self.signals["contradicted"] < 0 else super().chance(calibration)


def _stands_alone(clause: str) -> bool:
    words = wording(clause)
    return len(words.stems) >= _FEWEST_WORDS[words.chinese] and not _DEPENDENT.search(clause)


def points_in(reference: str) -> list[str]:
    """Return the statements of a reference, and their clauses where each is a point by itself."""
    points: list[str] = []
    for claim in short_claims(reference) or [reference]:
        clauses = [clause.strip() for clause in _JOINT.split(claim)]
        points += clauses if all(map(_stands_alone, clauses)) else [claim]
    return points


def _needed(answer: Answer) -> list[list[str]]:
    """Return the lists of points, of which any one makes a full answer."""
    return [answer.key_points] if answer.key_points else list(map(points_in, answer.reference))


def weigh_points(
    answers: Sequence[Answer], cache: Cache, *, in_context: bool = False
) -> list[list[list[Point]]]:
    """Return, for each answer and each list of points, how well each point is held."""
    lists, counts = [], []
    for answer in answers:
        source = read_source(*(answer.context if in_context else [answer.output]))
        needed = _needed(answer)
        counts.append(len(needed))
        lists += [
            claims_on(source, points, answer.input, source_is_answer=not in_context)
            for points in needed
        ]
    weighed = in_one_batch(weigh, lists, cache)
    points = ([Point(**vars(each)) for each in supports] for supports in weighed)
    return [[next(points) for _ in range(count)] for count in counts]


def share_held(supports: Sequence[Support], calibration: Calibration) -> float:
    """A point counts in full or not at all where the models are sure, so one of two is 0.5."""
    shares = (
        (each.chance(calibration) - _SURE_WITHIN) / (1 - 2 * _SURE_WITHIN) for each in supports
    )
    return round(fmean(min(max(share, 0), 1) for share in shares), 4)


class Completeness(LocalDimension):
    calibrations = (COVERED,)
    in_context: ClassVar[bool] = False
    all_held = ("Covers every point.", "要点齐全。")
    lacking = ("Missing: ", "遗漏：")

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        weighed = weigh_points(answers, self.resources.cache, in_context=self.in_context)
        return list(map(self._score, answers, weighed))

    def _score(self, answer: Answer, lists: list[list[Point]]) -> Score:
        [calibration] = self.calibrations
        best = max(lists, key=lambda supports: share_held(supports, calibration))
        missing = [each.text for each in best if each.chance(calibration) < PASS_MARK]
        reason = answer.say(*self.lacking) + quote(*missing) if missing else None
        return Score(share_held(best, calibration), reason or answer.say(*self.all_held))


class ContextRecall(Completeness):
    calibrations = (SUPPORTED,)
    in_context = True
    all_held = ("The context holds every point.", "上下文包含全部要点。")
    lacking = ("Not retrieved: ", "未检索到：")
