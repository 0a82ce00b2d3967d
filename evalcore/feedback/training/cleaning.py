"""The second step: mask, and drop whatever must not be taught."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.events.hashing import Hashes, hash_texts, mix
from evalcore.feedback.suites import project_suites
from evalcore.feedback.training.job import Export, Stage, tables_in
from evalcore.feedback.training.leaks import evaluation_index
from evalcore.feedback.training.screening import Screen, folded
from evalcore.feedback.training.selecting import SCHEMA, TEXTS, doubted_location
from evalcore.runs.trained import fingerprints
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.tables.batch import mask_of
from evalcore.text.duplicates import QuestionIndex

Mask = NDArray[np.bool_]
CLEANED = SCHEMA.append(pa.field("fingerprint", pa.uint64()))


def clean(export: Export, selected: Stage) -> Stage:
    location = f"{export.work}/cleaned.parquet"
    screen = Screen(project_suites(export.project))
    with Store.open(export.project) as store:
        cleaner = _Cleaner(export, screen, evaluation_index(export.project, store, screen))
    with files.parquet_writer(location, CLEANED, scratch=True) as writer:
        for table in tables_in(selected.location):
            if len(kept := cleaner.clean(table)):
                writer.write_table(kept)
    return Stage(location, selected.dropped + cleaner.dropped)


def _answer_keys(answers: pa.Array) -> Hashes:
    """Case, width, spacing and the closing mark make no difference."""
    texts = pc.utf8_rtrim(folded(answers.fill_null("")), ".!。 ").cast(pa.binary()).to_pylist()
    return hash_texts(
        pa.array([text.translate(None, b" \t\r\n") for text in texts], pa.binary()).cast(
            pa.string()
        )
    )


def _question_keys(questions: pa.Array) -> Hashes:
    encoded = questions.fill_null("").dictionary_encode()
    return fingerprints(encoded.dictionary.to_pylist())[encoded.indices.to_numpy()]


def _among(keys: Hashes, ordered: Hashes) -> Mask:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    found: Mask = ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys
    return found


def _earlier_questions(chat: str) -> list[str]:
    contents = [turn["content"] for turn in json.loads(chat) if turn["role"] == "user"]
    parts: list[Any] = [
        p for each in contents for p in (each if isinstance(each, list) else [each])
    ]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


class _Cleaner:
    def __init__(self, export: Export, screen: Screen, evaluated: QuestionIndex) -> None:
        self.dropped: Counter[str] = Counter()
        self._pairs = export.format == "dpo"
        self._screen, self._evaluated = screen, evaluated
        self._seen: set[int] = set()
        doubted: dict[str, list[Hashes]] = {"corrected": [], "rejected": []}
        for table in tables_in(doubted_location(export)):
            question, answer, better = (
                screen.masked(table[name].combine_chunks())
                for name in ("question", "answer", "better")
            )
            answers = _answer_keys(answer)
            keys = (mix(_question_keys(question)) ^ answers)[answers != _answer_keys(better)]
            doubted[table["why"][0].as_py()].append(keys)
        self._corrected, self._rejected = (
            np.sort(np.concatenate([np.empty(0, np.uint64), *parts])) for parts in doubted.values()
        )

    def clean(self, table: pa.Table) -> pa.Table:
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        for name in TEXTS:
            hide = self._screen.masked_chats if name == "messages" else self._screen.masked
            columns[name] = hide(columns[name])
        chosen, rejected = columns["chosen"], columns["rejected"]
        questions = _question_keys(columns["question"])
        examples = mix(questions) ^ _answer_keys(chosen)
        needed = [columns["question"], chosen, *([rejected] if self._pairs else [])]
        praised = mask_of(pc.equal(columns["source"], "positive"))
        faults = {
            "no_text": np.any([mask_of(each.is_null()) for each in needed], axis=0),
            "unchanged": self._pairs & mask_of(pc.equal(chosen, rejected)),
            "corrected": _among(examples, self._corrected),
            "rejected": praised & _among(examples, self._rejected),
            "unsafe": self._screen.unsafe(chosen),
            "in_evaluation": self._leaks(columns["question"], columns["messages"]),
        }
        keep = np.ones(len(table), bool)
        for reason, rows in faults.items():
            self.dropped[reason] += int((keep & rows).sum())
            keep &= ~rows
        if self._pairs:
            examples = mix(examples) ^ _answer_keys(rejected)
        self._merge_duplicates(examples, keep)
        return pa.table(columns | {"fingerprint": questions}, CLEANED).filter(keep)

    def _leaks(self, questions: pa.Array, chats: pa.Array) -> Mask:
        """A model learns from every turn of a chat, so the earlier questions count too."""
        encoded = questions.fill_null("").dictionary_encode()
        found = self._evaluated.find(encoded.dictionary.to_pylist()) >= 0
        leaks: Mask = found[encoded.indices.to_numpy()]
        rows = np.flatnonzero(mask_of(chats.is_valid()))
        turns = [_earlier_questions(chat) for chat in chats.drop_null().to_pylist()]
        earlier = self._evaluated.find([text for texts in turns for text in texts]) >= 0
        leaks[np.repeat(rows, [len(texts) for texts in turns])[earlier]] = True
        return leaks

    def _merge_duplicates(self, examples: Hashes, keep: Mask) -> None:
        """Corrections come first, so one of them stands for a praised answer that equals it."""
        rows = np.flatnonzero(keep)
        for row, key in zip(rows.tolist(), examples[rows].tolist(), strict=True):
            if key in self._seen:
                keep[row] = False
                self.dropped["duplicate"] += 1
            self._seen.add(key)
