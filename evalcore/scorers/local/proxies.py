"""Stand-ins for the dimensions that small models cannot judge. They catch only gross faults."""

import re
from collections.abc import Sequence
from itertools import combinations

from evalcore.models.local.embeddings import EMBEDDING_MODEL, embed
from evalcore.scorers.answers import Answer
from evalcore.scorers.local import facts
from evalcore.scorers.local.calibration import PASS_MARK, Calibration, Weighed
from evalcore.scorers.local.dimension import LocalDimension
from evalcore.scorers.local.questions import expects_yes_or_no, gist
from evalcore.scorers.local.wording import joined, wording
from evalcore.scorers.scorer import Score, quote
from evalcore.store.cache import Cache
from evalcore.text.claims import find_claims
from evalcore.text.numbers import find_numbers

ON_TOPIC = Calibration(-4.8, {"closeness": 11.63})
_GROSS_FAULT = 0.25
_RUN = {False: 4, True: 8}  # Words that seldom recur in a row, by whether they are characters.
_MOST_REPEATED = 0.3
_MOST_COMPARED = 20
_YES_OR_NO = re.compile(
    r"\W*(?:(?:yes|no|sure|of course)\b|[是不对能有没]|可以|当然)", re.IGNORECASE
)
_NEGATION = re.compile(r"\b(?:can)?not\b|n['’]t\b|\b(?:no|never)\b|[不没无]", re.IGNORECASE)
_BROKEN_OFF = re.compile(r"(?:[,，、(（]| (?:the|an|of|and|or|your|our)|以及|并且|但是)$")


def weigh_topics(answers: Sequence[Answer], cache: Cache) -> list[Weighed]:
    """Return how close each answer is to its question or, being terse, to a reference."""
    said = [joined(find_claims(answer.output)) or answer.output for answer in answers]
    topics = [[gist(answer.input) or answer.input, *answer.reference] for answer in answers]
    texts = sorted(set(said).union(*topics))
    vectors = dict(zip(texts, embed(texts, cache), strict=True))
    return [
        Weighed(text, {"closeness": max(float(vectors[text] @ vectors[each]) for each in near)})
        for text, near in zip(said, topics, strict=True)
    ]


def _is_bare_verdict(answer: Answer) -> bool:
    return (
        expects_yes_or_no(gist(answer.input))
        and bool(_YES_OR_NO.match(answer.output))
        and not find_claims(answer.output)
    )


def _repetition(answer: Answer) -> Score:
    """Return 1 where no run of words recurs, and the pass mark at _MOST_REPEATED."""
    words = wording(answer.output)
    length = _RUN[words.chinese]
    runs = [words.stems[at : at + length] for at in range(len(words.stems) - length + 1)]
    share = 1 - len(set(runs)) / len(runs) if runs else 0
    value = round(max(0, 1 - PASS_MARK * share / _MOST_REPEATED), 4)
    return Score(
        value, answer.say(f"{share:.0%} of it is repetition.", f"{share:.0%} 的内容重复。")
    )


def _worst(*scores: Score) -> Score:
    """Of equal scores, the first gives the reason."""
    return min(scores, key=lambda score: score.value or 0)


class Relevance(LocalDimension):
    proxy = True
    models = (EMBEDDING_MODEL,)
    calibrations = (ON_TOPIC,)

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        return list(map(self._score, answers, weigh_topics(answers, self.resources.cache)))

    def _score(self, answer: Answer, topic: Weighed) -> Score:
        value = 1.0 if _is_bare_verdict(answer) else topic.chance(ON_TOPIC)
        if value >= PASS_MARK:
            return Score(value, answer.say("Keeps to the question's subject.", "回答切题。"))
        return Score(value, answer.say("Seems to be about something else.", "似乎答非所问。"))


class Helpfulness(Relevance):
    """On topic, says something that the question did not, and says it once."""

    def _score(self, answer: Answer, topic: Weighed) -> Score:
        scores = [super()._score(answer, topic), _repetition(answer)]
        claims = wording(joined(find_claims(answer.output)))
        question = gist(answer.input)
        if _is_bare_verdict(answer):
            english, chinese = "Says only yes or no.", "只回答了是或否。"
            scores.append(Score(PASS_MARK, answer.say(english, chinese)))
        elif not claims.terms or (
            claims.terms <= wording(question).terms
            and not expects_yes_or_no(question)
            and not re.search(r"\bor\b|还是", question)
        ):
            english, chinese = "Adds nothing to the question.", "没有提供新的信息。"
            scores.append(Score(_GROSS_FAULT, answer.say(english, chinese)))
        return _worst(*scores)


class Coherence(LocalDimension):
    """Does not repeat itself, contradict itself in nearly the same words, or break off."""

    proxy = True
    models = ()

    def judge(self, answers: Sequence[Answer]) -> list[Score]:
        return list(map(_coherence, answers))


def _coherence(answer: Answer) -> Score:
    english, chinese = "No repetition or self-contradiction found.", "未发现重复或自相矛盾。"
    scores = [Score(1.0, answer.say(english, chinese)), _repetition(answer)]
    if _BROKEN_OFF.search(answer.output.rstrip()[-10:]):
        scores.append(Score(_GROSS_FAULT, answer.say("Breaks off.", "回答没有说完。")))
    if clash := _contradiction(find_claims(answer.output)):
        scores.append(Score(0.0, answer.say("Contradicts itself: ", "自相矛盾：") + quote(*clash)))
    return _worst(*scores)


def _contradiction(claims: list[str]) -> tuple[str, str] | None:
    """Return two claims that differ only in a negation or in their one amount."""
    alike: dict[frozenset[str], list[str]] = {}
    for claim in claims:
        terms = wording(_NEGATION.sub(" ", claim)).terms
        alike.setdefault(frozenset(filter(str.isalpha, terms)), []).append(claim)
    for group in alike.values():
        for one, other in combinations(group[:_MOST_COMPARED], 2):
            numbers = find_numbers(one)
            if bool(_NEGATION.search(one)) != bool(_NEGATION.search(other)):
                if numbers == find_numbers(other):
                    return one, other
            elif len(numbers) == 1 and facts.conflicting_numbers(one, other):
                return one, other
    return None
