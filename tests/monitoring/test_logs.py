"""Reading log files as they are really written: growing, rotated, rewritten and damaged."""

import gzip
import json
import os
from pathlib import Path

import pandas as pd
import pytest

from evalcore.events.reading import find_events
from tests.support.monitoring import (
    ERROR_RATE,
    LATENCY,
    START,
    call,
    hourly,
    hours_ago,
    stamp,
    stored_values,
    write_log,
    write_monitor,
)


def append(text, name="log.jsonl"):
    with Path(name).open("a") as file:
        file.write(text)


def test_a_broken_line_is_set_aside_counted_once_and_stops_nothing(any_store):
    write_log(hourly([1]))
    append('{"latency": oops\n[1]\n{"latency": 2}\n{"timestamp": "secret words"}\n')
    write_log(hourly([None, 3]))
    write_monitor()
    result = call()
    assert (result["events"], result["broken"]) == (2, 4)
    assert "log.jsonl, line 5: the value in column 'timestamp' is not a time" in result["stderr"]
    assert "secret" not in result["stderr"]
    assert call()["broken"] == 0


@pytest.mark.parametrize(
    ("name", "first", "rest"),
    [
        ("log.jsonl", '{"time": "%s", "latency": 1}\n{"time": "%s", "latency": 2', "5}\n"),
        ("log.csv", "timestamp,latency\n%s,1\n%s,2", "5\n"),
    ],
)
def test_a_half_written_last_line_waits(store, name, first, rest):
    append(first % (stamp(0, hours_ago(1)), stamp(0.5, hours_ago(1))), name)
    write_monitor(source=name)
    result = call()
    assert (result["events"], result["broken"]) == (1, 0)
    append(rest, name)
    result = call()
    assert (result["events"], result["broken"]) == (1, 0)
    assert stored_values(store)["latency"] == [13]


@pytest.mark.parametrize("written", [START, hours_ago(0)], ids=["long ago", "a fresh export"])
def test_the_last_row_of_a_finished_file_needs_no_line_end(written):
    append(f"timestamp,latency\n{stamp(0)},1", "log.csv")
    os.utime("log.csv", (written.timestamp(), written.timestamp()))
    write_monitor(source="log.csv")
    assert call()["events"] == 1


@pytest.mark.parametrize("rotate", ["rename", "copy and truncate"])
def test_rotation_neither_loses_nor_repeats_a_line(store, rotate):
    write_log([*hourly([1], 30), {"timestamp": "2090-01-01"}, {"timestamp": "0001-01-01T00:00Z"}])
    write_monitor(source="log.jsonl*")
    call()
    write_log(hourly([None, 2], 30))
    if rotate == "rename":
        Path("log.jsonl").rename("log.jsonl.1")
    else:
        Path("log.jsonl.1").write_bytes(Path("log.jsonl").read_bytes())
    write_log(hourly([None, None, 3], 90), mode="w")
    assert call()["events"] == 120
    call("--replay")
    assert stored_values(store)["traffic"] == [30, 30, 90]


@pytest.mark.parametrize("name", ["log.json", "log.csv", "log.parquet"])
def test_an_export_that_is_written_anew_counts_each_row_once(store, name):
    write_monitor(source=name)
    for latencies, new in (([1, 2, 3], 3), ([None, 2, 3, 4], 1)):
        frame = pd.DataFrame(hourly(latencies))
        match Path(name).suffix:
            case ".json":
                frame.to_json(name, orient="records")
            case ".csv":
                frame.to_csv(name, index=False)
            case _:
                frame.to_parquet(name)
        result = call()
        assert (result["events"], result["late"]) == (new, 0)
    assert stored_values(store) == {"latency": [1, 2, 3, 4], "traffic": [1] * 4}


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_repeated_id_counts_once_across_files_and_events_without_one_all_count(suffix):
    Path("logs [old]").mkdir()
    for name, ids in (("a", ["x", "x", "y", None]), ("b", ["y", "z", None])):
        frame = pd.DataFrame({"timestamp": stamp(0), "latency": 1, "request_id": ids})
        if suffix == "parquet":
            frame.to_parquet(f"logs [old]/{name}.parquet")
        else:
            frame.to_json(f"logs [old]/{name}.jsonl", orient="records", lines=True)
    write_monitor(source=f"logs [[]old]/*.{suffix}" if suffix == "jsonl" else "logs [old]")
    assert [call()["events"], call()["events"]] == [5, 0]


def test_every_spelling_of_a_time_lands_in_the_same_window(store):
    Path("evalcore.yaml").write_text("timezone: Asia/Shanghai")
    epoch = START.timestamp() + 60
    times = ["2025-03-03T00:01:00Z", "2025-03-03T08:01:00+08:00", "2025-03-03 08:01:00"]
    write_log({"timestamp": time, "latency": 1} for time in [*times, epoch, int(epoch * 1000)])
    write_monitor()
    result = call()
    assert (result["windows"], result["events"]) == (1, 5)


def test_a_spreadsheet_in_chinese_reads_with_its_columns_mapped(store):
    rows = "请求日志\n请求时间;耗时;错误\n2025/3/3 0:10;1,5;\n\n2025/3/3 0:20;2,5;超时\n"
    Path("log.csv").write_bytes(rows.encode("gbk"))
    columns = {"timestamp": "请求时间", "latency": "耗时", "error": "错误"}
    metrics = {"耗时": LATENCY | {"column": "耗时"}, "errors": ERROR_RATE}
    write_monitor(metrics, source="log.csv", columns=columns)
    call()
    assert stored_values(store) == {"耗时": [2], "errors": [50], "traffic": [2]}


def test_nested_values_and_other_names_of_standard_columns_are_metrics(store):
    write_log(hourly([1], time=0.4, usage={"cached": 7}, prompt_tokens=30, completion_tokens=12))
    write_monitor({name: {"column": name} for name in ("usage.cached", "prompt_tokens", "tokens")})
    call()
    assert list(stored_values(store).values()) == [[7], [30], [42], [1]]


def test_parquet_of_any_column_types_gives_slices_and_examples(evalcore):
    frame = pd.DataFrame(hourly([1] * 21, 30, noise=0.1, vector=b"\xff", usage={"cached": 1}))
    frame = frame.assign(id=frame.index, model=pd.Categorical(["a", "b"] * 315))
    frame.loc[601::2, "latency"] *= 9
    frame.loc[3, "timestamp"] = "never"
    frame.to_parquet("log.parquet", row_group_size=100)
    write_monitor(source="log.parquet")
    result = call()
    assert (result["events"], result["broken"]) == (629, 1)
    assert result["incidents"][0]["concentration"]["slice"] == "model=b"
    assert f"id: {frame['latency'].idxmax()}" in evalcore("incidents", 1).stdout


def test_a_wrong_column_is_refused_and_mending_it_loses_nothing():
    write_log({"when": stamp(hour), "latency_ms": 5} for hour in range(3))
    write_monitor()
    assert "'timestamp' is empty" in call(status=2)["stderr"]
    write_monitor(columns={"timestamp": "when"})
    assert "no column 'latency'. Did you mean 'latency_ms'?" in call(status=2)["stderr"]
    write_monitor(columns={"timestamp": "when", "latency": "latency_ms"})
    assert call()["events"] == 3


def test_a_log_without_errors_has_an_error_rate_of_zero_and_an_idle_metric_is_named(store):
    write_log(hourly([1]))
    write_monitor({"errors": ERROR_RATE, "latency": LATENCY, "cost": {"column": "cost"}})
    assert "'cost' has no values" in call()["stderr"]
    assert stored_values(store)["errors"] == [0]


def test_a_file_that_cannot_be_read_does_not_stop_a_running_monitor():
    Path("logs").mkdir()
    pd.DataFrame(hourly([1])).to_parquet("logs/a.parquet")
    write_monitor(source="logs/*")
    call()
    Path("logs/b.parquet").write_bytes(b"PAR1 half")
    pd.DataFrame(hourly([None, 1])).to_parquet("logs/c.parquet")
    Path("logs/a.parquet").unlink()
    result = call()
    assert result["events"] == 1
    assert "b.parquet cannot be read as Parquet" in result["stderr"]


def test_copied_lines_end_up_in_parquet_by_day_and_reset_reads_the_files_anew(store):
    write_log(event | {"id": f"r{n}"} for n, event in enumerate(hourly([1] * 30)))
    write_monitor()
    call()
    days = sorted(Path(store.root).glob("events/*/date=*"))
    assert [len(pd.read_parquet(day)) for day in days] == [24, 6]
    assert find_events(store, ["r7"])["r7"]["latency"] == 1
    write_log(hourly([2] * 2), mode="w")
    assert call("--reset")["events"] == 2
    assert find_events(store, ["r7"]) == {}


def test_retention_removes_old_events_after_they_are_handled_and_keeps_the_figures(store):
    Path("evalcore.yaml").write_text(json.dumps({"events": {"retention": "30d"}}))
    write_log(hourly([1, 2]))
    write_monitor()
    assert call()["events"] == 2
    assert not list(Path(store.root).glob("events/**/*.parquet"))
    assert call()["events"] == 0
    assert stored_values(store)["latency"] == [1, 2]


def test_the_azure_trace_reads_with_only_its_columns_mapped(store, public_data):
    path = public_data / "monitoring/azure_llm_trace.csv"
    columns = {"input_tokens": "ContextTokens", "output_tokens": "GeneratedTokens"}
    write_monitor({"tokens": {"column": "tokens"}}, source=str(path), columns=columns, window="5m")
    trace = pd.read_csv(path, index_col="TIMESTAMP", parse_dates=True).sum(axis=1)
    assert call()["events"] == len(trace)
    assert stored_values(store)["tokens"] == pytest.approx(trace.resample("5min").mean().tolist())


def compress(name, to):
    Path(to).write_bytes(gzip.compress(Path(name).read_bytes()))
    Path(name).unlink()


def test_logs_that_are_compressed_on_rotation_are_read_once(store):
    write_log(hourly([1], 30))
    compress("log.jsonl", "log.jsonl-20250303.gz")
    write_log(hourly([None, 2], 30))
    Path("log.jsonl.gz").write_bytes(gzip.compress(Path("log.jsonl").read_bytes()))
    write_monitor(source="log.jsonl*")
    assert call()["events"] == 60
    write_log(hourly([None, None, 3], 20))
    compress("log.jsonl", "log.jsonl.1.gz")
    whole = Path("log.jsonl.1.gz").read_bytes()
    Path("log.jsonl.1.gz").write_bytes(whole[:-20])
    assert "log.jsonl.1.gz is cut off" in call()["stderr"]
    Path("log.jsonl.1.gz").write_bytes(whole)
    assert call()["events"] == 20
    Path("log.jsonl.1.gz").rename("log.jsonl.2.gz")
    write_log(hourly([None] * 3 + [4], 10))
    compress("log.jsonl", "log.jsonl.1.gz")
    call("--replay")
    assert stored_values(store)["traffic"] == [30, 30, 20, 10]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"plain text", "is damaged, or not a gzip file"),
        (gzip.compress(b"a,b\n1,2\n"), "timestamp"),
    ],
    ids=["not gzip", "no time"],
)
def test_a_fault_in_a_compressed_log_names_that_file(content, cause):
    Path("log.csv.gz").write_bytes(content)
    write_monitor(source="log.csv.gz")
    message = call(status=2)["stderr"]
    assert "log.csv.gz" in message and cause in message
