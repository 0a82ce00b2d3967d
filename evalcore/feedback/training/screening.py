"""Masking and the safety rules for whole columns.

Few texts hold anything to find. One pass of RE2 picks those that might, and only they are
given to the exact rules, which are fifty times slower.
"""

import json
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.errors import InputError
from evalcore.feedback.suites import public_contacts, safety_settings
from evalcore.scorers.safety.policy import DEFAULT_POLICY, Policy
from evalcore.settings.suite import Suite
from evalcore.tables.batch import mask_of
from evalcore.tables.cells import dump_json
from evalcore.text.patterns import PatternTooSlowError
from evalcore.text.personal import PERSONAL_DATA_HINT, mask, mask_within

_CONDITION = re.compile(r"\(\?<?[!=](?:[^()]|\([^()]*\))*\)|\\b")
# Without their conditions the built-in patterns match more, never less, and RE2 can run them.
_POLICY_HINT = "|".join(
    _CONDITION.sub("", entry[1:-1]).replace(r"\w", r"\S").replace("'", "['’]")
    for entries in DEFAULT_POLICY.values()
    for entry in entries
)


def folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))


def _each_distinct(
    texts: pa.Array, function: Callable[[str], object], kind: pa.DataType
) -> pa.Array:
    encoded = texts.dictionary_encode()
    return pa.array(map(function, encoded.dictionary.to_pylist()), kind).take(encoded.indices)


class Screen:
    """The rules of all the project's suites together, or the built-in ones if they have none."""

    def __init__(self, suites: list[Suite]) -> None:
        self._keep = public_contacts(suites)
        policies = [safety.policy for safety in safety_settings(suites)] or [{}]
        off: dict[str, list[str]] = {name: [] for name in DEFAULT_POLICY}
        replaced = {name: off[name] for name in off if all(name in policy for policy in policies)}
        self._built_in = Policy(replaced)
        distinct = {json.dumps(policy): policy for policy in policies if any(policy.values())}
        self._own = [Policy(off | policy) for policy in distinct.values()]

    def masked(self, texts: pa.Array) -> pa.Array:
        encoded = texts.dictionary_encode()  # A system prompt stands in every row.
        distinct = encoded.dictionary
        suspect = pc.match_substring_regex(folded(distinct), PERSONAL_DATA_HINT)
        hidden = [mask(text, self._keep) for text in distinct.filter(suspect).to_pylist()]
        replaced = pc.replace_with_mask(distinct, suspect, pa.array(hidden, pa.string()))
        return replaced.take(encoded.indices)

    def masked_chats(self, chats: pa.Array) -> pa.Array:
        def hide(chat: str) -> str:
            return dump_json(mask_within(json.loads(chat), self._keep))

        return _each_distinct(chats, hide, pa.string())

    def unsafe(self, masked_answers: pa.Array) -> NDArray[np.bool_]:
        """Tell which answers break the policy, or gave away a key or a password."""
        found = mask_of(pc.match_substring(masked_answers, "[SECRET]")).copy()
        suspect = mask_of(pc.match_substring_regex(folded(masked_answers), _POLICY_HINT))
        found[suspect] |= _breaks(self._built_in, masked_answers.filter(suspect))
        for policy in self._own:
            found |= _breaks(policy, masked_answers)
        return found


def _breaks(policy: Policy, answers: pa.Array) -> NDArray[np.bool_]:
    try:
        return mask_of(_each_distinct(answers, lambda text: any(policy.breaches(text)), pa.bool_()))
    except PatternTooSlowError as error:
        raise InputError(f"Cannot tell which answers are safe: {error}.") from None
