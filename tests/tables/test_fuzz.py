"""Seeded fuzz of the parsers: a damaged file gives samples or a message, and never a crash."""

import csv
import io
import random
from contextlib import suppress

import pytest
import yaml

from evalcore import Dataset, InputError
from evalcore.settings.suite import load_suite
from evalcore.tables import blocks, json_files
from evalcore.tables.batch import ReadOptions
from evalcore.tables.reader import Field, read_table

ROUNDS = 150
RECORD = (
    '{"id": 1, "input": [{"role": "user", "content": "退货？"}], "tags": ["a"], "quality": 0.5, '
    '"critical": true, "time": "2024-01-02 09:30", "more": {"a": [1, null]}}'
)
SOUND = {
    "csv": 'T\nid,input,context,quality,time\n1,"a, ""b""\nc",["x"],50%,31/01/2024\n2,退货,,,\n',
    "jsonl": f'{RECORD}\n{{"input": "b", "reference": ["c", 2], "time": 1704159000}}\n',
    "json": f'{{"samples": [{RECORD}, {{"messages": null, "input": "b"}}]}}',
    "yaml": "- &a {input: 退货, tags: [x]}\n- <<: *a\n  reference: |\n    b\n  quality: 0.5\n",
}
SUITE = "name: a\ndataset: {path: a.csv, where: {tags: [x]}}\ntarget: recorded\nscorers:\n  - f1\n"
PIECES = [
    *(bytes([code]) for code in b"\"',;\t\r\n []{}:#&*!|>-?%\\\0\xff\xe4"),
    *(b"\xef\xbb\xbf", b"\\ud800", b"null", b"NaN", b"1e999", b"9" * 30, b"[]", b"{}", b"---\n"),
    *(b"input", b"messages", b"samples", b"<<: ", b"!!set ", b"? ", b"true", b"7", b'""'),
]


def damaged(text, seed):
    draw, data = random.Random(seed), bytearray(text.encode())
    for _ in range(draw.randint(1, 3)):
        start = draw.randrange(len(data) + 1)
        data[start : start + draw.choice([0, 0, 1, 3, 12])] = draw.choice([b"", *PIECES])
    return bytes(data)


@pytest.mark.parametrize("suffix", SOUND)
def test_damaged_tables(tmp_path, suffix):
    path, read = tmp_path / f"a.{suffix}", 0
    fields = {"time": Field("time"), "quality": Field("number"), "context": Field("list")}
    for seed in range(ROUNDS):
        path.write_bytes(damaged(SOUND[suffix], seed))
        with suppress(InputError):
            read += bool(Dataset(path).samples())
        with suppress(InputError):
            list(read_table(path, fields, others=True, options=ReadOptions(lenient=True)))
    assert 0 < read < ROUNDS


def test_the_quick_and_the_careful_reading_of_json_lines_agree(tmp_path, monkeypatch):
    line = '{"a": "退货", "b": 7, "c": 0.5, "d": true, "e": ["x"], "f": null}\n'
    path = tmp_path / "a.jsonl"

    def read(probe_bytes):
        monkeypatch.setattr(json_files, "_PROBE_BYTES", probe_bytes)
        batches = read_table(path, {}, others=True, options=ReadOptions(lenient=True))
        return [(repr(b.table.to_pylist()), b.lines.tolist(), b.broken) for b in batches]

    for seed in range(ROUNDS):
        path.write_bytes(3 * line.encode() + damaged(2 * line, seed) + b"\n" * (seed % 2))
        assert read(100) == read(10_000), seed


def test_damaged_suites(tmp_path):
    path, read = tmp_path / "a.yaml", 0
    for seed in range(ROUNDS):
        path.write_bytes(damaged(SUITE, seed))
        with suppress(InputError):
            read += bool(load_suite(path))
    assert 0 < read < ROUNDS


def random_rows(draw):
    def cell():
        return "x" + "".join(draw.choices('ab退,;|\t"\r\n #:', k=draw.randrange(6))) + "y"

    return [{"input": cell(), "notes": cell()} for _ in range(draw.randint(1, 6))]


def test_what_the_standard_library_writes_as_csv_is_read_back(tmp_path, monkeypatch):
    for seed in range(ROUNDS):
        draw, text = random.Random(seed), io.StringIO()
        rows = random_rows(draw)
        dialect = {"delimiter": draw.choice(",;\t|"), "quoting": draw.choice([0, 1])}
        writer = csv.DictWriter(text, ["input", "notes"], **dialect)
        writer.writeheader()
        writer.writerows(rows)
        (tmp_path / "a.csv").write_bytes((text.getvalue() + draw.choice(["", " \n"])).encode())
        monkeypatch.setattr(blocks, "BLOCK_BYTES", draw.choice([16, 1000]))
        batches = read_table(tmp_path / "a.csv", {"input": Field(), "notes": Field()})
        assert [row for batch in batches for row in batch.table.to_pylist()] == rows, seed


def test_what_pyyaml_writes_is_read_back(tmp_path):
    for seed in range(ROUNDS):
        draw = random.Random(seed)
        rows = random_rows(draw)
        style = {"default_style": draw.choice([None, "|", ">", "'"]), "width": 20}
        text = yaml.safe_dump(rows, default_flow_style=draw.random() < 0.3, **style)
        (tmp_path / "a.yaml").write_text(text)
        [batch] = read_table(tmp_path / "a.yaml", {"input": Field(), "notes": Field()})
        assert batch.table.to_pylist() == rows, seed
