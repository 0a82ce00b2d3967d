"""How well a text supports a claim: the step that faithfulness and coverage share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalcore.models.local.entailment import Pair, confirm, entail
from evalcore.scorers.local import facts
from evalcore.scorers.local.calibration import Calibration, Weighed
from evalcore.scorers.local.evidence import Source, choose_evidence
from evalcore.scorers.local.questions import (
    as_replies,
    borrowed_from,
    expects_yes_or_no,
    gist,
    leans_on,
)
from evalcore.scorers.local.wording import joined, wording
from evalcore.store.cache import Cache

SUPPORTED = Calibration(
    -0.18, {"entailed": 0.16, "contradicted": -0.09, "confirmed": 0.16, "unfounded": -1.54}
)
"""The chance that a context supports a claim."""


class Claim(NamedTuple):
    text: str
    source: Source
    question: str
    source_is_answer: bool
    terse: bool


def claims_on(
    source: Source, texts: Sequence[str], question: str, *, source_is_answer: bool = False
) -> list[Claim]:
    """Return the statements of one answer or reference, to be checked against `source`."""
    terse = len(texts) == 1 and leans_on(question, texts[0])
    return [Claim(text, source, question, source_is_answer, terse) for text in texts]


@dataclass(frozen=True, kw_only=True)
class Support(Weighed):
    evidence: str
    unfounded: list[str]
    """The claim's numbers and names that neither the source nor the question has."""
    copied: bool

    def chance(self, calibration: Calibration) -> float:
        return 1.0 if self.copied else super().chance(calibration)


def _readings(claim: Claim, evidence: str) -> tuple[Pair, Pair]:
    """Return the pair for each of the two models."""
    if claim.terse:
        pair = as_replies(claim.question, evidence, claim.text)
        return pair, pair
    asked = borrowed_from(claim.question, wording(claim.text), claim.source.whole)
    # Models take "Can I pay in bitcoin?" for a statement that one can.
    given = [each for each in asked if claim.source_is_answer or not expects_yes_or_no(each)]
    premise = joined([*given, evidence])
    exchange = premise if given == asked else f"Customer: {joined(asked)} Agent: {evidence}"
    return (premise, claim.text), (exchange, claim.text)


def weigh(claims: Sequence[Claim], cache: Cache) -> list[Support]:
    sought = (f"{gist(each.question)} {each.text}" if each.terse else each.text for each in claims)
    sources = (each.source for each in claims)
    evidence = choose_evidence(list(zip(map(wording, sought), sources, strict=True)), cache)
    readings = list(map(_readings, claims, evidence))
    verdicts = entail([first for first, _ in readings], cache)
    confirmed = confirm([second for _, second in readings], cache)
    supports = []
    for claim, premise, verdict, odds in zip(claims, evidence, verdicts, confirmed, strict=True):
        source = claim.source.whole
        numbers = facts.missing_numbers(claim.text, source.text, claim.question)
        names = facts.missing_names(claim.text, source, wording(claim.question))
        unfounded = [*(f"{number:f}" for number in numbers), *names]
        signals = verdict._asdict() | {
            "confirmed": odds,
            "unfounded": bool(unfounded),
            "both": (verdict.entailed + odds) / 2,
        }
        conflicts = facts.conflicting_numbers(claim.text, premise, source.text, claim.question)
        copied = claim.source.states(claim.text)
        supports.append(
            Support(
                claim.text, signals, conflicts, evidence=premise, unfounded=unfounded, copied=copied
            )
        )
    return supports
