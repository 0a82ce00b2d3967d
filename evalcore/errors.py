"""The errors that users see as one message and an exit status, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvalcoreError(Exception):
    """A problem whose message names the cause and, where there is one, the cure."""

    exit_status = 2


class InputError(EvalcoreError):
    """A bad file, setting, key or model. Trying again unchanged cannot help."""


class IncompleteError(EvalcoreError):
    """The work stopped early: endpoint down, credit or budget spent. What was done is kept."""

    exit_status = 3


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the nearest of `choices`, or lists them all."""
    known = sorted(choices)
    if nearest := get_close_matches(word.lower(), known, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."
