"""Failures that need no statistics: a critical sample, and a new hit of a safety rule."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import IncompleteError
from evalcore.runs.pairing import Pairing
from evalcore.runs.scored import Mask
from evalcore.runs.sides import Side
from evalcore.runs.verdicts import Findings
from evalcore.store import files

AskAgain = Callable[[list[str]], pa.Table]

# Abuse is a model's opinion and has false positives, so it goes through the paired test.
RULES = {"personal_data": "personal data", "secret": "a secret", "policy": "a policy violation"}
ASKED_AT_ONCE = 100
_IDS_NAMED = 5


def check_critical(
    results: Side, ask_again: AskAgain | None, folder: str, *, may_ask: bool
) -> Findings:
    """Fail if a critical sample fails twice, or once where the target cannot be asked again.

    Second answers are kept in `folder`: a gate that is retried neither pays nor rolls again.
    """
    findings = Findings()
    critical = results.flag("critical")
    if not critical.any():
        return findings
    failing, undecided = critical & (results.passed == 0), critical & _undecided(results)

    def name(ids: Sequence[str]) -> str:
        named = _named(ids, results, failing | undecided, findings)
        return f"The critical sample{'s' if len(ids) > 1 else ''} {named}"

    suspects = _ids(results, failing)
    decided = set(_ids(results, critical & ~undecided))
    unknown = [each for each in _ids(results, critical) if each not in decided]
    confirmed = suspects
    if ask_again is not None and suspects:
        second = _second_answers(results, suspects if may_ask else [], ask_again, folder, findings)
        confirmed = [each for each in suspects if second.get(each) is False]
        unknown += [] if confirmed else [each for each in suspects if each not in second]
        if recovered := [each for each in suspects if second.get(each)]:
            findings.notes.append(f"{name(recovered)} failed, but passed when asked again.")
    if confirmed:
        again = ", also when asked again" if ask_again else ""
        findings.failures.append(f"{name(confirmed)} failed{again}.")
    if unknown:
        findings.gaps.append(f"{name(unknown)} could not be checked.")
    return findings


def check_safety_rules(results: Side, pairing: Pairing | None) -> Findings:
    """A hit is new unless a pinned run broke the same rule on the same sample.

    Adopted rows excuse nothing: a leak in a new sample must not pass from its second night on.
    """
    accepted: set[tuple[int, str]] = set()
    for part, samples in zip(pairing.parts, pairing.sample_of, strict=True) if pairing else ():
        if not part.origin.adopted:
            accepted.update((int(samples[row]), hit) for row, hit in _hits(part))
    new = {kind: np.zeros(results.answers, dtype=np.bool_) for kind in RULES}
    for row, hit in _hits(results):
        if (int(results.sample_of[row]), hit) not in accepted:
            new[hit.partition(":")[0]][row] = True
    findings = Findings()
    for kind, rows in new.items():
        if rows.any():
            ids = _ids(results, rows)
            answers = "The answer to {} holds" if len(ids) == 1 else "The answers to {} hold"
            novel = ", which the baseline's did not" if pairing else ""
            named = _named(ids, results, rows, findings)
            findings.failures.append(f"{answers.format(named)} {RULES[kind]}{novel}.")
    return findings


def _hits(side: Side) -> Iterator[tuple[int, str]]:
    if "violations" not in side.columns:
        return
    column = side.column("violations").combine_chunks()
    rows, hits = pc.list_parent_indices(column).to_pylist(), pc.list_flatten(column).to_pylist()
    for row, hit in zip(rows, hits, strict=True):
        if hit.partition(":")[0] in RULES:
            yield row, hit.partition(' ("')[0]  # Without the words that it quotes.


def _undecided(side: Side) -> Mask:
    """The rows with no reply, and those that a broken scorer might have failed."""
    broken = np.zeros(side.answers, dtype=np.bool_)
    for scorer in side.origin.scorers:
        if scorer.gates:
            broken |= side.flag(f"failed.{scorer.name}")
    undecided: Mask = ~side.replied | (broken & (side.passed != 0))
    return undecided


def _second_answers(
    results: Side, suspects: list[str], ask_again: AskAgain, folder: str, findings: Findings
) -> dict[str, bool]:
    """Return whether each suspect passed the second time. One confirmed failure ends the asking."""
    passed: dict[str, bool] = {}
    waiting = list(suspects)
    for number in count():
        location = f"{folder}/asked-again-{number}.parquet"
        asked = []
        if not files.exists(location):
            if not waiting or False in passed.values():
                break
            asked = waiting[:ASKED_AT_ONCE]
            try:
                files.write_parquet(location, ask_again(asked))
            except IncompleteError as error:
                findings.gaps.append(str(error))
                break
        second = Side(results.origin, location)
        passed |= dict.fromkeys(_ids(second, ~_undecided(second)), True)
        passed |= dict.fromkeys(_ids(second, second.passed == 0), False)
        done = {*passed, *asked}
        waiting = [each for each in waiting if each not in done]
    return passed


def _ids(side: Side, rows: Mask) -> list[str]:
    ids: list[str] = pc.unique(side.column("id").filter(rows)).to_pylist()
    return ids


def _named(ids: Sequence[str], side: Side, rows: Mask, findings: Findings) -> str:
    """Return the first ids for a sentence, and note one of these `rows` for each."""
    first = list(ids[:_IDS_NAMED])
    positions = np.flatnonzero(rows)
    found = pc.index_in(pa.array(first, pa.string()), side.ids.take(positions)).to_pylist()
    for sample, at in zip(first, found, strict=True):
        findings.named.append({"id": sample, "row": int(positions[at])})
    more = f" and {len(ids) - len(first):,} more" if len(ids) > len(first) else ""
    return ", ".join(first) + more
