"""Finding the faults of a dataset that need no model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.schema import given, parents_of
from evalcore.datasets.summary import count_values
from evalcore.tables.batch import mask_of
from evalcore.text.duplicates import QuestionIndex
from evalcore.text.normalize import normalize

LEAST_QUALITY = 0.7
LEAST_SLICE = 10
_LEAST_INPUT, _LEAST_REFERENCE = 8, 3
_CHINESE = re.compile("[\u3400-\u9fff]")
_SHORT_ANSWER = re.compile(r"no|ok|[a-e]|.*\d.*")


@dataclass(frozen=True)
class Problem:
    kind: str
    level: Literal["error", "warning"]
    id: str | None
    """None for a problem of the dataset as a whole."""
    message: str
    drop: bool = False
    """Whether a cleaned copy leaves the sample out."""


class _Samples:
    def __init__(self, table: pa.Table) -> None:
        self.ids, self.inputs, self.references, self.outputs, self.quality, self.groups = (
            table[name].to_pylist()
            for name in ("id", "input", "reference", "output", "quality", "group")
        )

    def answers(self, row: int) -> set[str]:
        return set(map(normalize, self.references[row] or []))


def find_problems(table: pa.Table, *, least_quality: float = LEAST_QUALITY) -> list[Problem]:
    samples = _Samples(table)
    problems = list(_weak_samples(table, samples, least_quality))
    dropped = {problem.id for problem in problems if problem.drop}
    problems += _duplicates(table, samples, dropped)
    return [*problems, *_stale_rewordings(table, samples), *_slices(table)]


def _weight(text: str) -> int:
    """Length in letters, with a Chinese character saying as much as three."""
    return sum(map(str.isalnum, text)) + 2 * len(_CHINESE.findall(text))


def _is_short(text: str, least: int) -> bool:
    return _weight(text[: 4 * least]) < least and _weight(text) < least


def _weak_samples(table: pa.Table, samples: _Samples, least_quality: float) -> Iterator[Problem]:
    needs_input = given(table, "input") or not given(table, "output")
    # Keywords and key points say what a right answer is just as a reference does.
    needs_reference = mask_of(table["answerable"]) & bool(given(table, "reference"))
    needs_reference &= mask_of(pc.and_(table["keywords"].is_null(), table["key_points"].is_null()))
    in_chat = table["messages"].is_valid().to_pylist()
    for row, name in enumerate(samples.ids):
        text, references = samples.inputs[row], samples.references[row]
        if text is None and not in_chat[row] and needs_input:
            yield Problem("empty_input", "error", name, "The input is empty.", drop=True)
        # "Why?" is a whole question after earlier turns.
        elif text and not in_chat[row] and _is_short_input(text):
            message = f"The input {text!r} is very short."
            yield Problem("short_input", "warning", name, message, drop=True)
        if references is None and needs_reference[row]:
            yield Problem("empty_reference", "warning", name, "There is no reference.", drop=True)
        elif references and all(_is_short_reference(reference) for reference in references):
            message = f"The reference {references[0]!r} is very short."
            yield Problem("short_reference", "warning", name, message)
        if (quality := samples.quality[row]) is not None and quality < least_quality:
            message = f"Its quality of {quality:g} is under {least_quality:g}."
            yield Problem("low_quality", "warning", name, message, drop=True)


def _is_short_input(text: str) -> bool:
    """`2+2?` is a whole question."""
    return _is_short(text, _LEAST_INPUT) and not any(map(str.isdigit, text))


def _is_short_reference(text: str) -> bool:
    """A number, a no and the letter of a choice are whole answers."""
    return _is_short(text, _LEAST_REFERENCE) and not _SHORT_ANSWER.fullmatch(normalize(text))


def _duplicates(table: pa.Table, samples: _Samples, dropped: set[str | None]) -> Iterator[Problem]:
    """Of several copies the best comes first and stays: not dropped already, then by quality."""
    critical = table["critical"].to_pylist()
    rows = sorted(
        (row for row, text in enumerate(samples.inputs) if text),
        key=lambda r: (samples.ids[r] in dropped, not critical[r], -(samples.quality[r] or 0)),
    )
    index = QuestionIndex([samples.inputs[row] for row in rows])
    settings = _settings(table, samples)
    copies: defaultdict[object, list[int]] = defaultdict(list)
    for row, text in zip(rows, index.texts, strict=True):
        copies[text or samples.inputs[row], settings[row]].append(row)
    conflicted: set[int] = set()
    for same in copies.values():
        if len(same) > 1:
            problems = list(_among_copies(samples, same))
            conflicted.update(same if any(p.kind == "conflict" for p in problems) else [])
            yield from problems
    firsts = {same[0] for same in copies.values()} - conflicted
    for row, earlier in zip(rows, index.earlier_copies().tolist(), strict=True):
        other = rows[earlier]
        if earlier < 0 or row not in firsts or settings[row] != settings[other]:
            continue
        # Rewordings of one question are meant to be alike, and say so by their group.
        if samples.groups[row] is None or samples.groups[row] != samples.groups[other]:
            agree = samples.answers(row) == samples.answers(other)
            message = f"Nearly the question of {samples.ids[other]}"
            message += "." if agree else ", with another reference."
            spare = agree and samples.outputs[row] == samples.outputs[other]
            yield Problem("near_duplicate", "warning", samples.ids[row], message, drop=spare)


def _settings(table: pa.Table, samples: _Samples) -> list[int]:
    """Digest what else makes a question a different sample: its context and history."""
    columns = (table[name].to_pylist() for name in ("context", "messages"))
    return [
        hash((tuple(context or ()), chat and chat.replace(text or "", "")))
        for text, context, chat in zip(samples.inputs, *columns, strict=True)
    ]


def _among_copies(samples: _Samples, rows: list[int]) -> Iterator[Problem]:
    answers = {row: found for row in rows if (found := samples.answers(row))}
    first = next(iter(answers), rows[0])
    rival = next((row for row, found in answers.items() if found.isdisjoint(answers[first])), None)
    by_output: dict[str | None, int] = {}
    for row in rows:
        if rival is not None:
            other = samples.ids[rival if answers.get(row, set()) & answers[first] else first]
            message = f"The same question has another reference in {other}."
            yield Problem("conflict", "error", samples.ids[row], message, drop=True)
        elif (same := by_output.setdefault(samples.outputs[row], row)) != row:
            message = f"The same question as {samples.ids[same]}."
            yield Problem("duplicate", "error", samples.ids[row], message, drop=True)
        elif row != rows[0]:
            message = f"The same question as {samples.ids[rows[0]]}, with another recorded answer."
            yield Problem("duplicate", "warning", samples.ids[row], message)


def _stale_rewordings(table: pa.Table, samples: _Samples) -> Iterator[Problem]:
    """A corrected reference leaves the rewordings of its question with the old one."""
    rows = {name: row for row, name in enumerate(samples.ids)}
    for row, parent in enumerate(parents_of(table)):
        if parent in rows and samples.answers(row) != samples.answers(rows[parent]):
            message = f"It rewords {parent}, which now has another reference."
            yield Problem("stale_rewording", "warning", samples.ids[row], message)


def _slices(table: pa.Table) -> Iterator[Problem]:
    for field in ("category", "difficulty", "language", "tags"):
        counts = count_values(table, field)
        thin = [f"{value} ({count})" for value, count in counts.items() if count < LEAST_SLICE]
        if thin and len(counts) > 1:
            listed = ", ".join(thin[:10]) + (f" and {len(thin) - 10:,} more" * (len(thin) > 10))
            message = f"Under {LEAST_SLICE} samples, too few for a mean, by {field}: {listed}."
            yield Problem("thin_slice", "warning", None, message)
        spellings: dict[str, str] = {}
        for value in counts:
            if (usual := spellings.setdefault(normalize(value), value)) != value:
                message = f"'{value}' and '{usual}' make separate slices by {field}."
                yield Problem("split_slice", "warning", None, message)
