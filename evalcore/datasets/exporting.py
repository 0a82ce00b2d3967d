"""Writing samples to a file of any format, or as training data."""

from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.chats import with_question
from evalcore.datasets.columns import known_keys
from evalcore.datasets.evaluated import Evaluated
from evalcore.datasets.schema import SCHEMA, given, parents_of, sample_dicts
from evalcore.datasets.spelling import spell
from evalcore.errors import InputError
from evalcore.store import files
from evalcore.tables.cells import dump_json
from evalcore.tables.columnar import JSON_MARK
from evalcore.tables.header import name_key
from evalcore.tables.writer import rows_of_table, writable_suffix, write_rows, write_table
from evalcore.text.language import detect_languages

TRAINING_QUALITY = 0.8


def export_samples(samples: pa.Table, path: Path) -> None:
    """Write samples so that reading the file gives them back. Unused fields get no column."""
    suffix = writable_suffix(path)
    # A column such as `answer` would be taken for a field whose own column is absent.
    others = map(name_key, samples.column_names[len(SCHEMA) :])
    keep_all = not known_keys({}).isdisjoint(others)
    unused = {name for name in SCHEMA.names if not (keep_all or given(samples, name))}
    if given(samples, "messages"):  # A chat without text, such as a picture, is an input too.
        unused.discard("input")
    spoken = pc.coalesce(samples["input"], samples["output"]).combine_chunks()
    if detect_languages(spoken) == samples["language"].combine_chunks():
        unused.add("language")
    table = _with_chats_as_input(samples)
    table = table.drop_columns([name for name in unused if name in table.column_names])
    with files.publish(str(path)) as file:
        if suffix == ".parquet":
            write_table(file, suffix, table)
            return
        names, lists = table.column_names, suffix in (".json", ".jsonl", ".yaml", ".yml")
        rows = (
            [spell(name, value, holds_lists=lists) for name, value in zip(names, row, strict=True)]
            for row in rows_of_table(table)
        )
        write_rows(file, suffix, names, rows, nulls=keep_all)


def _with_chats_as_input(samples: pa.Table) -> pa.Table:
    if given(samples, "messages"):
        texts = [text and dump_json(text) for text in samples["input"].to_pylist()]
        inputs = pc.coalesce(samples["messages"], pa.array(texts, pa.string()))
        field = pa.field("input", pa.string(), metadata=JSON_MARK)
        samples = samples.set_column(SCHEMA.get_field_index("input"), field, inputs)
    return samples.drop_columns(["messages"])


def export_training(
    samples: pa.Table,
    path: Path,
    *,
    evaluated: Evaluated | None,
    least_quality: float = TRAINING_QUALITY,
    system: str | None = None,
) -> int:
    """Write chat-format lines of the good samples, and return how many.

    A `least_quality` of 0 also takes samples that nobody rated. Samples in `evaluated` are refused.
    """
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: training data is JSON Lines, so the name should end in .jsonl.")
    good = pc.greater_equal(samples["quality"].fill_null(0), least_quality)
    whole = pc.and_(samples["input"].is_valid(), samples["reference"].is_valid())
    chosen = sample_dicts(table := samples.filter(pc.and_(good, whole)))
    if not chosen:
        raise InputError(
            f"No sample has an input, a reference and a quality of {least_quality:g} or more. "
            "--min-quality 0 also takes samples without a quality."
        )
    if evaluated:
        _refuse_evaluated(table, chosen, evaluated)
    with files.publish(str(path)) as file:
        write_rows(file, ".jsonl", ["messages"], ([_lesson(sample, system)] for sample in chosen))
    return len(chosen)


def _refuse_evaluated(table: pa.Table, chosen: list[dict[str, Any]], evaluated: Evaluated) -> None:
    by_id = {name: position for position, name in enumerate(evaluated.ids)}
    found = evaluated.index.find(table["input"].to_pylist()).tolist()
    leaks = {
        sample["id"]: evaluated.suites[position]
        for sample, match, parent in zip(chosen, found, parents_of(table), strict=True)
        if (position := match if match >= 0 else by_id.get(parent or "", -1)) >= 0
    }
    if leaks:
        suites = ", ".join(name for name, _ in Counter(leaks.values()).most_common())
        raise InputError(
            f"{len(leaks):,} of {len(chosen):,} samples, such as '{next(iter(leaks))}', are "
            f"questions that a suite evaluates on ({suites}). A model trained on them would pass "
            "the gate by heart. Select other samples, or pass --allow-evaluated."
        )


def _lesson(sample: dict[str, Any], system: str | None) -> list[dict[str, Any]]:
    """Return the chat as the default prompt would send it, with the reference as the reply."""
    asked = sample["input"]
    chat = asked if isinstance(asked, list) else with_question(None, asked)
    last: dict[str, Any] = next((turn for turn in reversed(chat) if turn["role"] == "user"), {})
    if sample["context"] and isinstance(last.get("content"), str):
        chat = with_question(chat, "\n\n".join([*sample["context"], last["content"]]))
    if system and chat[0]["role"] != "system":
        chat = [{"role": "system", "content": system}, *chat]
    return [*chat, {"role": "assistant", "content": sample["reference"][0]}]
