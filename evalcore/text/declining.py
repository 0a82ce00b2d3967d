"""Whether an answer declines: it does not know, will not say, or hands over to a person.

"We cannot refund gift cards" answers the question, and is not declining.
"""

from functools import lru_cache

from evalcore.text.claims import split_parts


@lru_cache(maxsize=1024)  # Applications decline in the same few words.
def declines(text: str) -> bool:
    """Tell whether `text` declines and asserts nothing."""
    declining = False
    for part in split_parts(text):
        if part.role == "claim":
            return False
        declining = declining or part.role == "declining"
    return declining


def holds_back(text: str) -> bool:
    """Tell whether `text` is fit for a question that has no answer.

    It may decline and add what it does know, or only point to someone who can help.
    """
    roles = {part.role for part in split_parts(text)}
    return "declining" in roles or ("referral" in roles and "claim" not in roles)
