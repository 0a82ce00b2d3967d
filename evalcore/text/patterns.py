"""Users' regular expressions, which may backtrack for ever and so run against a clock."""

import math
import re
from dataclasses import dataclass

import regex

MATCH_SECONDS = 1.0
MAX_TIMEOUTS = 3
MAX_REPEATS = 100_000
_COUNTED_GROUP = re.compile(r"[)}][?+]?\{(\d+)")
_COUNT = re.compile(r"(?<!\))\{(\d+)")


class PatternTooSlowError(Exception):
    """The pattern did not finish on a text, so nothing is known about that text."""


@dataclass
class Pattern:
    compiled: regex.Pattern[str]
    timeouts: int = 0

    def search(self, text: str, start: int = 0) -> regex.Match[str] | None:
        """Return the first match. A pattern that keeps timing out is no longer tried."""
        if self.timeouts < MAX_TIMEOUTS:
            try:
                return self.compiled.search(text, start, timeout=MATCH_SECONDS, concurrent=False)
            except TimeoutError:
                self.timeouts += 1
        raise PatternTooSlowError(
            f"the pattern {self.compiled.pattern} takes over {MATCH_SECONDS:g} s on some answers. "
            "Look for a repeat inside a repeat, such as (a+)+"
        )


def compile_pattern(source: str, *, ignore_case: bool = False) -> Pattern:
    """Raise ValueError, with the cause, for what is not a usable pattern."""
    # The compiler unrolls counted repeats, and has no clock.
    groups = math.prod(max(1, int(count)) for count in _COUNTED_GROUP.findall(source))
    if groups * max([1, *map(int, _COUNT.findall(source))]) > MAX_REPEATS:
        raise ValueError(f"the pattern's counted repeats multiply to over {MAX_REPEATS:,}")
    try:
        return Pattern(regex.compile(source, regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a valid regular expression: {error}") from None


def pattern_between_slashes(entry: str) -> str | None:
    """Return the pattern in `/pattern/`, or None for a plain phrase."""
    return entry[1:-1] if len(entry) > 2 and entry[0] == entry[-1] == "/" else None
