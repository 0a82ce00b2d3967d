"""The second step: mask, and drop whatever must not be taught."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.datasets.chats import text_in
from evalcore.events.hashing import Hashes, hash_texts, mix
from evalcore.feedback.suites import project_suites
from evalcore.feedback.training.job import Export, Stage, tables_in
from evalcore.feedback.training.leaks import bare, evaluation_index
from evalcore.feedback.training.screening import Screen, folded
from evalcore.feedback.training.selecting import SCHEMA, TEXTS, doubted_location
from evalcore.runs.trained import fingerprints
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.tables.batch import mask_of
from evalcore.text.duplicates import QuestionIndex
from evalcore.text.normalize import normalize

Mask = NDArray[np.bool_]
CLEANED = pa.schema([*SCHEMA, ("fingerprint", pa.uint64()), ("bare", pa.string())])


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


class _Questions:
    """A column's distinct questions, normalised, and which of them each row has."""

    def __init__(self, questions: pa.Array) -> None:
        encoded = questions.fill_null("").dictionary_encode()
        self.texts = list(map(normalize, encoded.dictionary.to_pylist()))
        self.of_row = encoded.indices.to_numpy()
        self.keys = fingerprints(self.texts)[self.of_row]


def _among(keys: Hashes, ordered: Hashes) -> Mask:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    found: Mask = ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys
    return found


def _earlier_questions(chat: str) -> list[str]:
    return [text_in(turn) or "" for turn in json.loads(chat) if turn["role"] == "user"]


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
            keys = (mix(_Questions(question).keys) ^ answers)[answers != _answer_keys(better)]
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
        questions = _Questions(columns["question"])
        examples = mix(questions.keys) ^ _answer_keys(chosen)
        wordless = np.array([not text for text in questions.texts])[questions.of_row]
        lacking = pc.or_(chosen.is_null(), pc.and_(rejected.is_null(), self._pairs))
        praised = mask_of(pc.equal(columns["source"], "positive"))
        plain = bare(questions.texts)
        faults = {
            "no_text": wordless | mask_of(lacking),
            "unchanged": self._pairs & mask_of(pc.equal(chosen, rejected)),
            "corrected": _among(examples, self._corrected),
            "rejected": praised & _among(examples, self._rejected),
            "unsafe": self._screen.unsafe(chosen),
            "in_evaluation": self._leaks(plain, questions, columns["messages"]),
        }
        keep = np.ones(len(table), bool)
        for reason, rows in faults.items():
            self.dropped[reason] += int((keep & rows).sum())
            keep &= ~rows
        if self._pairs:
            examples = mix(examples) ^ _answer_keys(rejected)
        self._merge_duplicates(examples, keep)
        columns["bare"] = pa.array(plain, pa.string()).take(questions.of_row)
        return pa.table(columns | {"fingerprint": questions.keys}, CLEANED).filter(keep)

    def _leaks(self, plain: list[str], questions: _Questions, chats: pa.Array) -> Mask:
        """A model learns from every turn of a chat, so the earlier questions count too."""
        leaks: Mask = self._evaluated.find_normalized(plain)[questions.of_row] >= 0
        rows = np.flatnonzero(mask_of(chats.is_valid()))
        turns = [_earlier_questions(chat) for chat in chats.drop_null().to_pylist()]
        said = [normalize(text) for texts in turns for text in texts]
        earlier = self._evaluated.find_normalized(bare(said)) >= 0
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
