"""The last step: write the two training files and their manifest."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic_core import to_json

from evalcore.feedback.training.job import Export, Stage, tables_in
from evalcore.feedback.training.layouts import LINES, prompt
from evalcore.feedback.training.selecting import TEXTS
from evalcore.runs.trained import record_trained
from evalcore.store import files
from evalcore.store.store import Store

SIDES = ("train", "validation")
MANIFEST = "manifest.json"
REASONS = {
    "unapproved": "corrections that wait in the inbox",
    "rejected": "rejected by a reviewer, or equal to something that was",
    "golden": "approved for the golden dataset instead",
    "no_text": "without a question or an answer",
    "unchanged": "corrections that equal the original answer",
    "corrected": "answers that someone has corrected",
    "unsafe": "answers that hit a safety rule",
    "in_evaluation": "questions that an evaluation dataset has, exactly or nearly",
    "duplicate": "duplicates of a line that was written",
}


def write(export: Export, cleaned: Stage, split: str) -> dict[str, Any]:
    """Return the manifest without its list of lines, with the files' locations added."""
    validation = files.read_parquet(split)["validation"].to_numpy()
    with Store.open(export.project) as store:
        questions = files.read_parquet(cleaned.location, ["fingerprint"])["fingerprint"]
        record_trained(store, questions.to_numpy())
    digests = {side: sha256() for side in SIDES}
    sources: Counter[str] = Counter()
    # All three appear only once all are written. The manifest comes first, so that what a kill
    # between them leaves is known as ours, and may be replaced.
    with ExitStack() as stack:
        *opened, manifest = (
            stack.enter_context(files.publish(f"{export.out}/{name}"))
            for name in (*(f"{side}.jsonl" for side in SIDES), MANIFEST)
        )
        outputs = dict(zip(SIDES, opened, strict=True))
        for side, table in _by_side(tables_in(cleaned.location), validation):
            data = _lines(export, table)
            outputs[side].write(data)
            digests[side].update(data)
            sources.update(table["source"].to_pylist())
        counts = {"train": int((~validation).sum()), "validation": int(validation.sum())}
        summary = {
            "format": export.format,
            "layout": export.layout,
            "validation_share": export.validation_share,
            **counts,
            "sha256": {side: digest.hexdigest() for side, digest in digests.items()},
            "sources": dict(sorted(sources.items())),
            "dropped": {reason: cleaned.dropped[reason] for reason in REASONS},
        }
        _write_manifest(manifest, summary, cleaned.location, validation)
    return summary | {"out": export.out, "manifest": f"{export.out}/{MANIFEST}"}


def _by_side(
    tables: Iterator[pa.Table], validation: NDArray[np.bool_]
) -> Iterator[tuple[str, pa.Table]]:
    start = 0
    for table in tables:
        held_out = validation[start : start + len(table)]
        start += len(table)
        yield from zip(SIDES, (table.filter(~held_out), table.filter(held_out)), strict=True)


def _lines(export: Export, table: pa.Table) -> bytes:
    line = LINES[export.format, export.layout]
    rows = zip(*(table[name].to_pylist() for name in TEXTS), strict=True)
    lines = [to_json(line(prompt(*row[:4]), *row[4:])) for row in rows]
    data = b"\n".join([*lines, b""])
    # Python's splitlines, for one, would take these for the end of a line.
    for character in "\x85\u2028\u2029":
        data = data.replace(character.encode(), b"\\u%04x" % ord(character))
    return data


def _write_manifest(
    file: IO[bytes], summary: dict[str, Any], cleaned: str, validation: NDArray[np.bool_]
) -> None:
    """One JSON document, written in parts, since it lists every line."""
    file.write(json.dumps(summary, indent=2).removesuffix("\n}").encode() + b',\n  "lines": [')
    origins = files.read_parquet(cleaned, ["source", "id"])
    separator = b"\n    "
    for side, rows in zip(SIDES, (~validation, validation), strict=True):
        name, written = f"{side}.jsonl", 0
        for part in origins.filter(rows).to_batches(50_000):
            pairs = zip(part["source"].to_pylist(), part["id"].to_pylist(), strict=True)
            entries = [
                to_json({"file": name, "line": line, "source": source, "feedback_id": origin})
                for line, (source, origin) in enumerate(pairs, written + 1)
            ]
            if entries:
                file.write(separator + b",\n    ".join(entries))
                separator, written = b",\n    ", written + len(entries)
    file.write(b"\n  ]\n}\n")
