"""`accuracy`: the chance that the answer means the same as one of the references."""

from collections.abc import Sequence, Set

from evalcore.models.local.entailment import Verdict, confirm, entail
from evalcore.scorers.answers import Answer
from evalcore.scorers.local import facts
from evalcore.scorers.local.calibration import PASS_MARK, Calibration, Weighed
from evalcore.scorers.local.dimension import LocalDimension, in_one_batch
from evalcore.scorers.local.evidence import choose_evidence, read_source, short_claims
from evalcore.scorers.local.questions import as_replies
from evalcore.scorers.local.wording import share_found, wording
from evalcore.scorers.scorer import Score, quote
from evalcore.store.cache import Cache
from evalcore.text.claims import only_courtesies
from evalcore.text.normalize import normalize

AGREES = Calibration(
    0.06,
    {
        "confirmed": 0.14,
        "contradicted": -0.04,
        "lead_entailed": 0.17,
        "lead_contradicted": -0.11,
        "words": 1.87,
    },
)
_MOST_REFERENCES = 2


class Accuracy(LocalDimension):
    calibrations = (AGREES,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        plain = list(map(_plain_score, answers))
        others = [answer for answer, score in zip(answers, plain, strict=True) if score is None]
        scores = map(_score, others, match_references(others, self.resources.cache))
        return [score or next(scores) for score in plain]


def _plain_score(answer: Answer) -> Score | None:
    if _copies_reference(answer):
        return Score(1.0, answer.say("Equals the reference.", "与参考答案相同。"))
    # Read after the same question, a courtesy and a terse reference look alike to the models.
    if only_courtesies(answer.output) and not any(
        _words_found(each, answer) or only_courtesies(each) for each in answer.reference
    ):
        return Score(0.0, answer.say("Is polite, but gives no answer.", "只有客套话，没有作答。"))
    return None


def _copies_reference(answer: Answer) -> bool:
    output = normalize(answer.output)
    return (
        output in map(normalize, answer.reference) if output else answer.output in answer.reference
    )


def _words_found(reference: str, answer: Answer) -> float:
    """The share of the reference that the answer has, leaving out what repeats the question."""

    def units(text: str) -> Set[object]:
        words = wording(text)
        return words.terms | words.pairs

    words = wording(reference)
    # Single Chinese characters recur by chance.
    wanted: Set[object] = words.pairs if words.chinese and words.pairs else words.terms
    return share_found(wanted - units(answer.input) or wanted, units(answer.output))


def _likeliest_references(answer: Answer) -> list[str]:
    ranked = sorted(dict.fromkeys(answer.reference), key=lambda each: -_words_found(each, answer))
    return ranked[:_MOST_REFERENCES]


def _weigh_leads(answers: Sequence[Answer], cache: Cache) -> list[Verdict]:
    """Ask whether the references bear out the first thing that each answer asserts."""
    leads = [(short_claims(answer.output) or [answer.output])[0] for answer in answers]
    sources = [read_source(*answer.reference) for answer in answers]
    evidence = choose_evidence(list(zip(map(wording, leads), sources, strict=True)), cache)
    questions = [answer.input for answer in answers]
    return entail(list(map(as_replies, questions, evidence, leads)), cache)


def _match(items: Sequence[tuple[Answer, str, Verdict]], cache: Cache) -> list[Weighed]:
    wanted = [(wording(reference), read_source(answer.output)) for answer, reference, _ in items]
    evidence = choose_evidence(wanted, cache)
    pairs = [
        as_replies(a.input, e, reference)
        for (a, reference, _), e in zip(items, evidence, strict=True)
    ]
    readings = zip(items, evidence, entail(pairs, cache), confirm(pairs, cache), strict=True)
    return [
        Weighed(
            reference,
            {
                "confirmed": confirmed,
                "contradicted": verdict.contradicted,
                "lead_entailed": lead.entailed,
                "lead_contradicted": lead.contradicted,
                "words": _words_found(reference, answer),
            },
            facts.conflicting_numbers(premise, reference, answer.input),
        )
        for (answer, reference, lead), premise, verdict, confirmed in readings
    ]


def match_references(answers: Sequence[Answer], cache: Cache) -> list[list[Weighed]]:
    items = [
        [(answer, reference, lead) for reference in _likeliest_references(answer)]
        for answer, lead in zip(answers, _weigh_leads(answers, cache), strict=True)
    ]
    return in_one_batch(_match, items, cache)


def _score(answer: Answer, matches: list[Weighed]) -> Score:
    best = max(matches, key=lambda match: match.chance(AGREES))
    value = best.chance(AGREES)
    if value >= PASS_MARK:
        finding = answer.say("Agrees with the reference ", "符合参考答案")
    elif best.conflicts:
        numbers = ", ".join(f"{number:f}" for number in best.conflicts)
        finding = answer.say(
            f"Gives another number in place of {numbers} in the reference ",
            f"数字有误，应为 {numbers}。参考答案：",
        )
    elif best.signals["contradicted"] > 0:
        finding = answer.say("Conflicts with the reference ", "与参考答案不符：")
    else:
        finding = answer.say("Does not give the reference's answer ", "没有给出参考答案的内容：")
    return Score(value, finding + quote(best.text))
