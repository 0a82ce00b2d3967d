"""Checks that look for something in the answer."""

import re
from decimal import Decimal
from functools import cached_property

from evalcore.scorers.phrases import has_phrase, spaced
from evalcore.scorers.scorer import NO_REFERENCE, Check, Score, quote
from evalcore.settings.scorers import NumberSettings, RegexSettings, ScorerSettings
from evalcore.text.normalize import normalize
from evalcore.text.numbers import last_number
from evalcore.text.patterns import Pattern, compile_pattern

_LIKE_A_LIST = re.compile(r",(?!\d{3})|[;，；、|]")
_EQUAL = Score(1.0, "Equals the reference.")
_UNEQUAL = Score(0.0, "Differs from the reference.")
_CONTAINED = Score(1.0, "Contains the reference.")
_NOT_CONTAINED = Score(0.0, "Does not contain the reference.")
_ALL_KEYWORDS = Score(1.0, "Has every keyword.")


class ExactMatch(Check[ScorerSettings]):
    def judge(self, output: str, references: list[str]) -> Score:
        if not references:
            return NO_REFERENCE
        if output.strip() in references:
            return _EQUAL
        # Texts of punctuation alone all normalise to nothing, without being equal.
        answer = normalize(output)
        return _EQUAL if answer and answer in map(normalize, references) else _UNEQUAL


class Contains(Check[ScorerSettings]):
    def judge(self, output: str, references: list[str]) -> Score:
        if not references:
            return NO_REFERENCE
        if output in references:
            return _CONTAINED
        text = spaced(output)
        for reference in references:
            if has_phrase(text, reference):
                return _CONTAINED
        return _NOT_CONTAINED


class Keywords(Check[ScorerSettings]):
    reads = ("output", "keywords")

    def judge(self, output: str, keywords: list[str]) -> Score:
        if not keywords:
            return Score(None, "The sample has no keywords.")
        text = spaced(output)
        missing = [keyword for keyword in keywords if not has_phrase(text, keyword)]
        if not missing:
            return _ALL_KEYWORDS
        reason = f"Missing: {quote(*missing)}"
        if len(keywords) == 1 and _LIKE_A_LIST.search(keywords[0]):
            reason += '. If these are several keywords, write them as ["one", "two"].'
        return Score((len(keywords) - len(missing)) / len(keywords), reason)


class Regex(Check[RegexSettings]):
    reads = ("output",)

    @cached_property
    def pattern(self) -> Pattern:
        return compile_pattern(self.settings.pattern)

    def judge(self, output: str) -> Score:
        if found := self.pattern.search(output):
            return Score(float(not self.settings.absent), f"The pattern matches {quote(found[0])}.")
        return Score(float(self.settings.absent), "The pattern does not match.")


class Number(Check[NumberSettings]):
    def judge(self, output: str, references: list[str]) -> Score:
        expected = [number for number in map(last_number, references) if number is not None]
        if not expected:
            return Score(None, "The reference holds no number.") if references else NO_REFERENCE
        given = last_number(output)
        if given is None:
            return Score(0.0, f"The answer holds no number; expected {expected[0]:f}.")
        if given in expected or any(self._is_close(given, number) for number in expected):
            return Score(1.0, f"The last number is {given:f}.")
        return Score(0.0, f"The last number is {given:f}; expected {expected[0]:f}.")

    @cached_property
    def _tolerances(self) -> tuple[Decimal, Decimal]:
        return Decimal(str(self.settings.tolerance)), Decimal(str(self.settings.relative_tolerance))

    def _is_close(self, given: Decimal, expected: Decimal) -> bool:
        absolute, relative = self._tolerances
        return abs(given - expected) <= max(absolute, relative * abs(expected))
