"""How well a text supports a claim: the step that faithfulness and coverage share."""

from collections.abc import Sequence
from typing import NamedTuple

from evalcore.models.local.entailment import ENTAILS, entail
from evalcore.scorers.local import facts
from evalcore.scorers.local.calibration import Signals, log_odds
from evalcore.scorers.local.evidence import Source, choose_evidence
from evalcore.scorers.local.wording import joined, term_recall, wording
from evalcore.store.cache import Cache


class Claim(NamedTuple):
    text: str
    source: Source
    question: str


class Support(NamedTuple):
    claim: str
    evidence: str
    signals: Signals


def weigh(claims: Sequence[Claim], cache: Cache) -> list[Support]:
    evidence = choose_evidence([(wording(each.text), each.source) for each in claims], cache)
    pairs = [
        (joined(filter(None, [claim.question, premise])), claim.text)
        for claim, premise in zip(claims, evidence, strict=True)
    ]
    return [
        Support(
            claim.text,
            premise,
            {
                "entailed": log_odds(chances[ENTAILS]),
                "words": term_recall(wording(claim.text), claim.source.whole),
                "numbers": bool(
                    facts.missing_numbers(claim.text, claim.source.whole.text, claim.question)
                ),
            },
        )
        for claim, premise, chances in zip(claims, evidence, entail(pairs, cache), strict=True)
    ]


def weigh_groups(groups: Sequence[Sequence[Claim]], cache: Cache) -> list[list[Support]]:
    weighed = iter(weigh([claim for group in groups for claim in group], cache))
    return [[next(weighed) for _ in group] for group in groups]
