"""Any dataset comes back unchanged from every format, and from edits of other samples."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from evalcore import Dataset, InputError
from evalcore.datasets.editing import editing

SUFFIXES = ["csv", "tsv", "xlsx", "json", "jsonl", "yaml", "parquet"]
TRICKY = [
    *("007", "1.10", "1e3", "-5", "N/A", "None", "no", "null", "true", "~", "2024-01-02", "合计"),
    *("=1+1", "'=1+1", "'+' adds", "@a", "-", "'", '"', '""', "<script>", "_x000D_", "```", "#"),
    *("[1, 2]", '["a"]', "['a']", "[]", '{"a": 1}', "{{ x }}", "a: b", "- a", "*a", "sep=;", "\\"),
    *(",", ";", "|", "\t", "\n", "\r", "\r\n", " ", "\0", "\x1b", "\x85", "\u2028", "\ufeff"),
    *("input", "退货，七天", "😀", "e\u0301", "\xa0"),
]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=4), min_size=1, max_size=3).map("".join)
lists = st.lists(texts, max_size=3)
chats = st.lists(
    st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant"]), "content": texts}),
    min_size=1,
    max_size=3,
)
samples = st.fixed_dictionaries(
    {"input": texts.filter(str.strip) | chats},
    optional={
        **dict.fromkeys(["reference", "context", "keywords", "tags"], lists),
        **dict.fromkeys(["output", "category", "group", "notes", "shop", "answer"], texts),
        **dict.fromkeys(["critical", "answerable"], st.booleans()),
        "quality": st.floats(0, 1),
    },
)
datasets = st.lists(samples, min_size=1, max_size=5)
quick = settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))


def exported(rows, folder, suffix):
    source, copy = Path(folder, "source.jsonl"), Path(folder, f"copy.{suffix}")
    source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    Dataset(source).export(copy)
    return Dataset(source), Dataset(copy)


def filled(dataset):
    return [{k: v for k, v in row.items() if v is not None} for row in dataset.samples()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_tricky_text_survives_in_every_field(tmp_path, suffix):
    words = [text for text in TRICKY if text.strip()]
    rows = [
        {"input": text, "reference": [text], "tags": [text], "output": text, "shop": text}
        for text in [*words, *(f"a{text}b" for text in TRICKY)]
    ]
    source, copy = exported(rows, tmp_path, suffix)
    assert filled(copy) == filled(source)
    assert [row["input"] for row in filled(copy)][:20] == words[:20]


@pytest.mark.parametrize("suffix", SUFFIXES)
@quick
@given(datasets)
def test_export_and_reload(suffix, rows):
    with TemporaryDirectory() as folder:
        source, copy = exported(rows, folder, suffix)
        assert filled(copy) == filled(source)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(quick, max_examples=6)
@given(datasets, samples)
@example([{"input": "_x000D_"}], {"input": "a"})
@example([{"input": "a"}], {"input": "_x000D_ _x000D\rb"})
def test_adding_in_place_equals_exporting_with_the_sample(suffix, rows, new):
    new = {name: value for name, value in new.items() if name != "answer"} | {"id": "new"}
    rows = [{name: value for name, value in row.items() if name != "answer"} for row in rows]
    with TemporaryDirectory() as folder, TemporaryDirectory() as other:
        _, copy = exported(rows, folder, suffix)
        with editing(copy.source) as draft:
            draft.add(new)
            if suffix == "xlsx" and "_x000D_" in str(rows):
                with pytest.raises(InputError, match="left alone"):
                    draft.save()
            else:
                draft.save()
                rows.append(new)
        assert filled(copy) == filled(exported(rows, other, "jsonl")[0])


@pytest.mark.parametrize("column", ["messages", "input", "context", "history"])
@pytest.mark.parametrize(
    "odd", [None, [], [{"role": "user"}], [{"role": "user", "content": "a", "name": "li"}]]
)
def test_a_large_file_of_chats_reads_like_a_small_one(tmp_path, column, odd):
    """Large JSON Lines files are parsed by Arrow, and JSON files never are."""
    shapes = ["u", "a", "ua", "sua", "sa", "uau", "uaua", "uaa", "s"]
    roles = {"s": "system", "u": "user", "a": "assistant"}
    rows = [
        {"output": "x" * 250, column: [{"role": roles[r], "content": f"{text}{r}"} for r in shape]}
        for text in TRICKY
        for shape in shapes
    ]
    rows += [] if odd is None else [{"output": "x", column: odd}]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert Dataset("a.jsonl").table() == Dataset("a.json").table()
