import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalcore.errors import InputError
from evalcore.tables import blocks
from evalcore.tables.batch import Position, ReadOptions
from evalcore.tables.decoding import read_text
from evalcore.tables.reader import Field, read_table

SHANGHAI = ZoneInfo("Asia/Shanghai")
LOG = {"timestamp": Field("time", required=True), "latency": Field("number")}


def rows(source, fields, **options):
    return [r for batch in read_table(source, fields, **options) for r in batch.table.to_pylist()]


def column(values, kind):
    found = rows([{"x": value} for value in values], {"x": Field(kind)}, zone=SHANGHAI)
    return [row["x"] for row in found]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "2e3", None, "NaN"], [1.5, 2000, None, None]),
        (["TRUE", "FALSE", " 3 ", "n/a"], [1, 0, 3, None]),
        (["12,5", "1,234"], [12.5, 1.234]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["９０%", 2, True], [0.9, 2, 1]),
    ],
)
def test_numbers(cells, numbers):
    assert column(cells, "number") == numbers


@pytest.mark.parametrize(
    ("cell", "kind", "cause"),
    [
        ("1,234", "number", "decimal or a thousands comma"),
        ("about 3", "number", "'about 3' in column 'x' is not a number"),
        ("inf", "number", "finite"),
        ("maybe", "boolean", "neither true nor false"),
        ("01/02/2024", "time", "day/month or month/day"),
        ("09:30", "time", "not a time"),
        ("2024-01-02 09:30" + "9" * 30, "time", "not a time"),
        ("45293", "time", "not a time"),
        ("2024-01-02 09:30 CST", "time", "not a time"),
    ],
)
def test_a_value_that_does_not_fit_is_named_with_its_place(cell, kind, cause):
    with pytest.raises(InputError, match=f"item 2: .*{cause}"):
        column([None, cell], kind)


SPELLINGS = [
    "2024-01-02T01:30:00Z",
    "2024-01-02T09:30:00+08:00",
    "2024-01-02 09:30:00",
    "2024-01-02 09:30:00.0000000",
    1704159000,
    "1704159000000",
    1704159000.0,
    "2024/1/2 9:30",
    "2024年1月2日 9时30分",
    "2024年1月2日 上午9:30",
    "Tue, 02 Jan 2024 01:30:00 GMT",
    "2 Jan 2024 9:30 AM",
]


@pytest.mark.parametrize("cells", [*([cell] for cell in SPELLINGS), SPELLINGS])
def test_every_spelling_of_a_time_lands_on_one_time_line(cells):
    assert set(column(cells, "time")) == {datetime(2024, 1, 2, 1, 30, tzinfo=UTC)}


def test_other_dates_in_the_column_settle_day_and_month():
    days = column(["01/02/2024 12:00", "31/01/2024 12:00"], "time")
    assert [(day.month, day.day) for day in days] == [(2, 1), (1, 31)]


def test_columns_are_found_by_alias_by_choice_and_within_json():
    records = [{"User ID": 7, "v": "b", "usage": {"tokens": 12}, "more": [1]}]
    fields = {"user": Field(aliases=["user_id"]), "variant": Field(), "tokens": Field("number")}
    found = rows(records, fields, columns={"variant": "v", "tokens": "usage.tokens"})
    assert found == [{"user": "7", "variant": "b", "tokens": 12}]
    with pytest.raises(InputError, match=r"no column 'arm'\. Its columns: User ID, v"):
        rows(records, fields, columns={"variant": "arm"})


def test_frames_and_parquet_read_alike(tmp_path):
    frame = pd.DataFrame({"timestamp": pd.to_datetime(["2024-01-02 09:30"]), "Latency": [2]})
    frame.to_parquet(tmp_path / "a.parquet")
    expected = [{"timestamp": datetime(2024, 1, 2, 1, 30, tzinfo=UTC), "latency": 2}]
    for source in (frame, pa.table(frame), tmp_path / "a.parquet"):
        assert rows(source, LOG, zone=SHANGHAI) == expected


def test_a_parquet_batch_stays_small_when_later_rows_are_long(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 100 + [1] * 3000, ["a", "x" * 20_000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    batches = list(read_table(tmp_path / "a.parquet", {"text": Field()}))
    assert [line for batch in batches for line in batch.lines] == list(range(1, 3101))
    assert max(batch.table.nbytes for batch in batches) < 16_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "first", "rest"),
    [
        (
            "a.jsonl",
            '{"timestamp": 1704159000, "latency": 1}\n\n{"timest\n{"timestamp": "x"}\n{"timestamp"',
            ': 1704159001, "latency": 2}\n',
        ),
        ("a.csv", 'timestamp,latency\n1704159000,1\n1,2,3\nx,1\n1704159001,"2\n', '"\n'),
    ],
)
def test_a_log_sets_broken_lines_aside_and_continues_where_it_stopped(
    tmp_path, name, first, rest, encoding
):
    def read(text, start):
        (tmp_path / name).write_text(text, encoding)
        options = ReadOptions(lenient=True, start=start)
        [batch] = read_table(tmp_path / name, LOG, options=options)
        return batch

    batch = read(first, Position())
    assert batch.columns["latency"].to_pylist() == [1]
    assert [row.line for row in batch.broken] == [3, 4]
    batch = read(first + rest, batch.position)
    assert (batch.columns["latency"].to_pylist(), list(batch.lines), batch.broken) == ([2], [5], [])


@pytest.mark.parametrize("stray", ["", '5" disk,x\r\n'])
@pytest.mark.parametrize("size", [7, 50, 1000])
def test_rows_and_lines_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch, size, stray):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    text = "a,b\r\n" + '1,"退\r\n""货"""\r\n\r\n' * 9 + stray
    (tmp_path / "a.csv").write_bytes(text.encode())
    batches = list(read_table(tmp_path / "a.csv", {"a": Field(), "b": Field()}))
    assert [n for b in batches for n in b.lines] == list(range(2, 30 if stray else 29, 3))
    assert [v for b in batches for v in b.columns["b"].to_pylist()][:9] == ['退\r\n"货"'] * 9


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize("text", ["你是客服。请简短回答。\n", "name: a\ndataset: 客服数据.csv\n"])
def test_prompts_and_suites_are_decoded(tmp_path, text, encoding):
    (tmp_path / "a.md").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a.md") == text


def test_csv_spectrum(public_data):
    files = list((public_data / "formats/csv-spectrum").glob("*.csv"))
    assert files
    for path in files:
        expected = json.loads(path.with_suffix(".json").read_text())
        found = rows(path, {}, others=True)
        assert [{key: value or "" for key, value in row.items()} for row in found] == expected
