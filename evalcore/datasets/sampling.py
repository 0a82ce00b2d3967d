"""Drawing candidates for a golden dataset from production traffic."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pyarrow as pa

from evalcore.datasets.chats import read_inputs, spoken_turns
from evalcore.datasets.columns import ANSWER, names_of
from evalcore.errors import InputError
from evalcore.events.kinds import holds_requests
from evalcore.store.store import Store
from evalcore.tables.batch import ReadOptions
from evalcore.tables.cells import parse_json
from evalcore.tables.reader import Field, read_table
from evalcore.text.duplicates import QuestionIndex
from evalcore.text.normalize import normalize
from evalcore.text.personal import mask

logger = logging.getLogger(__name__)

NEEDS_REFERENCE = "needs-reference"
_FIELDS = {
    "input": Field("any", [*names_of("input"), "messages"]),
    "reference": Field("list", names_of("reference")),
    "output": Field("text", [*names_of("output"), *ANSWER]),
    "context": Field("list", names_of("context")),
    "category": Field("text", names_of("category")),
}
_RESERVE = 10  # Candidates kept for each one wanted, since near duplicates go only at the end.
_REMEMBERED = 20_000
Row = dict[str, Any]


def rows_of_logs(
    paths: Sequence[Path], columns: Mapping[str, str], by: str, options: ReadOptions
) -> Iterator[pa.Table]:
    fields = {by: Field(expected=True)} | _FIELDS
    for path in paths:
        broken = 0
        for batch in read_table(path, fields, columns=columns, options=options):
            inputs = read_inputs(batch, "input", whole_conversations=False)
            batch.columns |= {"input": inputs.texts, "chat": inputs.messages}
            batch = batch.without_broken()
            broken += len(batch.broken)
            yield batch.table
        if broken:
            logger.warning("%s: left out %d broken rows.", path, broken)


def rows_of_events(store: Store, by: str, since: datetime | None) -> Iterator[pa.Table]:
    """Yield the requests that were sent to the service or copied from monitors' logs."""
    from evalcore.events.reading import scan_events, stored_kinds

    columns: dict[str, Any] = dict.fromkeys(["input", "output", "category", by], "text")
    columns |= dict.fromkeys(["context", "reference", "expert_answer"], "list")
    for kind in filter(holds_requests, stored_kinds(store)):
        yield from scan_events(store, kind, columns, start=since)


def draw(
    tables: Iterable[pa.Table], known: QuestionIndex, *, count: int, seed: int, by: str
) -> list[Row]:
    """Return up to `count` masked samples whose questions are new and differ from each other.

    Each stratum gets one, then a share by its traffic. A question's chance depends on the seed
    alone, not on how often or when it was asked.
    """
    if by in ("input", "reference", "output", "context"):
        raise InputError(f"Stratify by a label such as category, not by '{by}'.")
    traffic: Counter[str] = Counter()
    pools: defaultdict[str, dict[bytes, Row]] = defaultdict(dict)
    cutoffs: dict[str, bytes] = {}
    ranked = lru_cache(_REMEMBERED)(partial(_ranked, seed=seed))
    for table in tables:
        strata, ranks, questions = table[by].fill_null("").to_pylist(), [], {}
        for row, (masked, rank) in enumerate(map(ranked, table["input"].to_pylist())):
            ranks.append(rank)
            traffic[strata[row]] += bool(rank)
            if rank and rank <= cutoffs.get(strata[row], rank):
                questions[row] = masked
        matches = known.find(list(questions.values()))
        rows = [row for row, match in zip(questions, matches, strict=True) if match < 0]
        for row, found in zip(
            rows, table.take(pa.array(rows, pa.int64())).to_pylist(), strict=True
        ):
            held = pools[strata[row]].setdefault(ranks[row], found)
            if _reference(found) and not _reference(held):
                pools[strata[row]][ranks[row]] = found
        for stratum in {strata[row] for row in rows}:
            if len(pools[stratum]) > _RESERVE * count:
                pools[stratum] = dict(sorted(pools[stratum].items())[: _RESERVE * count])
                cutoffs[stratum] = max(pools[stratum])
    if not traffic.total():
        raise InputError(
            "Found no questions to draw from. A log names them `user_query` or `input`; "
            "otherwise pass --column input=NAME."
        )
    return [_sample(row, by) for row in _allot(_distinct(pools), traffic, count)]


def _ranked(question: str | None, seed: int) -> tuple[str, bytes]:
    """Return a question masked, and its place in the draw: nothing if it has no words."""
    masked = mask(question or "")
    key = normalize(masked)
    return masked, blake2b(f"{seed} {key}".encode(), digest_size=8).digest() if key else b""


def _reference(row: Row) -> list[str] | None:
    references: list[str] | None = row["reference"] or row.get("expert_answer")
    return references


def _distinct(pools: Mapping[str, dict[bytes, Row]]) -> dict[str, list[Row]]:
    """Return each stratum's rows in drawn order. Of near duplicates, one with a reference stays."""
    entries = [(rank, name, row) for name, pool in pools.items() for rank, row in pool.items()]
    entries.sort(key=lambda entry: (not _reference(entry[2]), *entry[:2]))
    copies = QuestionIndex([mask(row["input"]) for _, _, row in entries]).earlier_copies()
    kept = [entry for entry, copy in zip(entries, copies, strict=True) if copy < 0]
    strata: defaultdict[str, list[Row]] = defaultdict(list)
    for _, name, row in sorted(kept, key=lambda entry: entry[:2]):
        strata[name].append(row)
    return strata


def _allot(strata: Mapping[str, list[Row]], traffic: Counter[str], count: int) -> list[Row]:
    """Share out places by Huntington and Hill's method, which leaves no stratum without one."""
    claims = (
        ((place * (place + 1)) ** 0.5 / traffic[name], -traffic[name], name, place)
        for name, rows in strata.items()
        for place in range(len(rows))
    )
    chosen = sorted(claim[2:] for claim in heapq.nsmallest(count, claims))
    return [strata[name][place] for name, place in chosen]


def _sample(row: Row, by: str) -> Row:
    references = _reference(row)
    sample = {name: row[name] and mask(row[name]) for name in ("input", "output", "category", by)}
    if row.get("chat"):
        history, answer = spoken_turns(parse_json(row["chat"]))
        sample["output"] = sample["output"] or (answer and mask(answer))
        if len(history) > 1:  # "And how much is that?" means nothing without what went before.
            sample["input"] = [turn | {"content": mask(turn["content"])} for turn in history]
    return sample | {
        "reference": references and list(map(mask, references)),
        "context": row["context"] and list(map(mask, row["context"])),
        "tags": ["production"] if references else ["production", NEEDS_REFERENCE],
    }
