import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pytest

from evalcore.errors import InputError
from evalcore.events.intake import Rejection, receive
from evalcore.events.journal import append
from evalcore.events.reading import find_events, read_events, scan_events
from evalcore.events.upkeep import compact, erase_user, expire, journal_bytes

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
ZONE = ZoneInfo("Asia/Shanghai")


def send(store, *events):
    return receive(store, [{"timestamp": NOON.isoformat()} | event for event in events], ZONE)


def column(store, name, kind="text", **between):
    return read_events(store, "request", {name: kind}, **between)[name].to_pylist()


def parquet_files(store):
    return sorted(Path(store.root, "events").rglob("*.parquet"))


def test_a_repeated_id_counts_once_in_a_batch_in_the_journal_and_after_compaction(any_store):
    first = send(any_store, {"id": "a", "latency": 1}, {"id": "a", "latency": 2}, {"id": 7})
    assert (first.accepted, first.duplicates) == (2, 1)
    assert send(any_store, {"id": "7"}).duplicates == 1
    compact(any_store)
    later = send(any_store, {"id": "a", "timestamp": "2026-04-01"}, {"id": '问"\\'}, {}, {})
    assert (later.accepted, later.duplicates) == (3, 1)
    assert column(any_store, "latency", "number") == [1, None, None, None, None]
    assert set(find_events(any_store, ["a", '问"\\', "absent", "\0"])) == {"a", '问"\\'}


def test_every_spelling_of_a_time_lands_on_one_time_line(store):
    spellings = [
        "2026-03-02T12:00:00Z",
        "2026-03-02T20:00:00+08:00",
        "2026-03-02 20:00:00",
        1772452800,
        1772452800000,
    ]
    send(store, *({"timestamp": spelling} for spelling in spellings))
    assert column(store, "timestamp", "time") == [NOON] * 5


def test_a_bad_event_is_named_and_the_rest_are_kept(store):
    events = [{"id": "ok"}, {"latency": "slow"}, "text", {"timestamp": "soon"}, {"id": "x" * 501}]
    receipt = receive(store, events, ZONE)
    assert receipt.accepted == 1
    assert [rejection.index for rejection in receipt.rejected] == [1, 2, 3, 4]
    assert receipt.rejected[0] == Rejection(1, "the value in column 'latency' is not a number")
    with pytest.raises(InputError, match="10,000"):
        receive(store, [{}] * 10_001, ZONE)


def test_standard_columns_are_filled_from_their_other_names(store):
    event = {"request_id": "r", "user_id": 5, "question": "几天?", "answer": "7 \ud83d"}
    extra = {"prompt_tokens": 3, "completion_tokens": 4, "error": False, "meta": {"a": [1]}}
    send(store, event | extra | {"context": "七天"})
    compact(store)
    found = find_events(store, ["r"])["r"]
    assert (found["user"], found["input"], found["output"]) == ("5", "几天?", "7 \ufffd")
    assert (found["tokens"], found["context"], found["meta"]) == (7, ["七天"], {"a": [1]})
    assert "error" not in found


def test_a_flag_is_set_unless_it_is_false_or_zero(store):
    values = [None, False, 0, "", "0", "False", "null", True, 1, 500, "timeout", {"code": 1}]
    for value in values:
        send(store, {"failed": value})
    assert column(store, "failed", "flag") == [False] * 7 + [True] * 5


def test_columns_whose_types_differ_between_batches_survive_compaction(store):
    for size, tag in [(1, 1), (2.5, "two"), (None, {"n": 3})]:
        send(store, {"size": size, "tag": tag})
    compact(store)
    assert column(store, "size", "number") == [1, 2.5, None]
    assert column(store, "tag") == ["1", "two", '{"n":3}']


def test_compaction_leaves_one_file_a_day_that_pandas_reads(any_store):
    for hour in range(30):
        send(any_store, {"timestamp": (NOON + timedelta(hours=hour)).isoformat(), "latency": hour})
        if hour % 5 == 4:
            compact(any_store)
    assert journal_bytes(any_store) == 0
    folders = [path.parent.name for path in parquet_files(any_store)]
    assert folders == ["date=2026-03-02", "date=2026-03-03"]
    frame = pd.read_parquet(Path(any_store.root, "events", "request"))
    assert frame["latency"].tolist() == list(range(30))
    between = {"start": NOON + timedelta(hours=11), "end": NOON + timedelta(hours=13)}
    assert column(any_store, "latency", "number", **between) == [11, 12]


def test_a_reader_sees_each_event_once_while_compaction_runs(store):
    def write():
        for number in range(40):
            send(store, {"latency": number})
            compact(store)

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        seen = column(store, "latency", "number")
        assert seen == list(range(len(seen)))
    assert len(column(store, "id")) == 40


def test_a_kill_during_compaction_loses_and_repeats_nothing(store):
    script = """
import os, sys
from zoneinfo import ZoneInfo
from evalcore.events import intake, upkeep
from evalcore.store.store import Store
store = Store(sys.argv[1])
intake.receive(store, [{"id": "a"}, {"id": "b"}], ZoneInfo("UTC"))
store.write = lambda: os.kill(os.getpid(), 9)
upkeep.compact(store)
"""
    assert subprocess.run([sys.executable, "-c", script, store.root]).returncode == -9
    assert len(parquet_files(store)) == 1
    assert column(store, "id") == ["a", "b"]
    compact(store)
    assert len(parquet_files(store)) == 1
    assert column(store, "id") == ["a", "b"]


def test_retention_removes_whole_days_of_requests_but_not_other_kinds(any_store):
    send(any_store, {"id": "old"}, {"id": "new", "timestamp": "2026-03-03T01:00:00Z"})
    append(any_store, "exposure", pa.table({"timestamp": [NOON], "user": ["u"]}))
    compact(any_store)
    assert expire(any_store, NOON + timedelta(days=1)) == 1
    assert column(any_store, "id") == ["new"]
    assert find_events(any_store, ["old"]) == {}
    assert len(parquet_files(any_store)) == 2
    assert len(next(scan_events(any_store, "exposure"))) == 1


def test_erasing_a_user_leaves_no_trace_in_any_kind_or_on_disk(store):
    send(store, {"id": "a", "user": "mei", "input": "xyzzy-private"}, {"id": "b", "user": "bo"})
    compact(store)
    send(store, {"id": "c", "user": "mei", "input": "xyzzy-private"}, {"id": "d"})
    append(store, "exposure", pa.table({"timestamp": [NOON], "id": ["t:xyzzy"], "user": ["mei"]}))
    assert erase_user(store, "mei") == {"request": ["a", "c"], "exposure": ["t:xyzzy"]}
    assert column(store, "id") == ["b", "d"]
    assert [pd.read_parquet(path)["id"].tolist() for path in parquet_files(store)] == [["b", "d"]]
    for path in Path(store.root).glob("evalcore.db*"):
        assert b"xyzzy" not in path.read_bytes()
