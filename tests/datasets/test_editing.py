import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.styles import Font

from evalcore import Dataset
from evalcore.datasets.editing import editing
from evalcore.datasets.loading import load_samples
from evalcore.datasets.schema import sample_dicts
from evalcore.errors import InputError
from evalcore.settings.dataset import DatasetSource


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return DatasetSource(path=path)


def add_samples(source, samples):
    return Dataset(source.path).add(*samples)


def remove_samples(source, ids):
    Dataset(source.path).remove(*ids)


def edit_sample(source, sample_id, values):
    Dataset(source.path).edit(sample_id, **values)


def read(source, *fields):
    return [[sample[f] for f in fields] for sample in sample_dicts(load_samples(source))]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "yaml", "parquet"])
def test_a_new_file_can_be_filled_changed_and_thinned(tmp_path, suffix):
    source = DatasetSource(path=tmp_path / f"a.{suffix}")
    first, second, third = add_samples(
        source,
        [
            {"input": "=1+1", "reference": "007", "shop": "north"},
            {"question": "退货？\n几天", "reference": ["no", "1.10"], "critical": True},
            {"input": "third"},
        ],
    )
    edit_sample(source, first, {"input": "=2+2", "quality": 0.5, "tags": ["a,b"]})
    remove_samples(source, [third])
    assert read(source, "id", "input", "reference", "shop", "critical", "quality", "tags") == [
        [first, "=2+2", ["007"], "north", False, 0.5, ["a,b"]],
        [second, "退货？\n几天", ["no", "1.10"], None, True, None, None],
    ]
    remove_samples(source, [first, second])
    add_samples(source, [{"id": "x", "input": "again"}])
    assert read(source, "id", "input") == [["x", "again"]]


def test_a_csv_keeps_its_encoding_dialect_title_and_untouched_rows(tmp_path):
    head = "客服问答表\r\n\r\n编号;问题;标准答案;负责人\r\n"
    text = head + 'a;"可以退货吗";可以; 王\r\nb;"运费\r\n多少";十元;李\r\nc;发票呢;有;张'
    source = saved(tmp_path / "a.csv", text, "gbk")
    source.path.chmod(0o640)
    edit_sample(source, "b", {"reference": "包邮"})
    remove_samples(source, ["c"])
    add_samples(source, [{"id": "d", "input": "几点开门", "reference": "九点"}])
    assert source.path.read_bytes().decode("gbk") == (
        head + 'a;"可以退货吗";可以; 王\r\nb;"运费\r\n多少";包邮;李\r\nd;几点开门;九点;\r\n'
    )
    assert stat.S_IMODE(source.path.stat().st_mode) == 0o640


def test_yaml_keeps_comments_and_spellings(tmp_path):
    text = "# Golden\nsamples:\n  - id: a  # first\n    input: 'Code?'\n    answer: 007\n"
    text += "    seen: [True, 1e3, 0x1F, ~, 2024-01-02T10:00:00Z]\n    output:\n"
    source = saved(tmp_path / "a.yaml", text)
    add_samples(source, [{"id": "b", "input": "Version?", "reference": "1.10"}])
    assert source.path.read_text() == text + "  - id: b\n    input: Version?\n    answer: '1.10'\n"


def test_derived_ids_do_not_shift(tmp_path):
    source = saved(tmp_path / "a.csv", "input,reference\nsame,1\nsame,2\nother,3\n")
    (first,), (second,), (third,) = read(source, "id")
    assert second == f"{first}-2"
    remove_samples(source, [first])
    [added] = add_samples(source, [{"input": "other"}])
    assert read(source, "id") == [[second], [third], [added]]
    assert added != third


@pytest.mark.parametrize("column", ["messages", "input"])
def test_a_new_question_leaves_the_rest_of_its_chat(tmp_path, column):
    turns = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Hello")]
    chat = [{"role": role, "content": content} for role, content in turns]
    source = saved(tmp_path / "a.jsonl", json.dumps({"id": "a", column: chat}))
    edit_sample(source, "a", {"input": "Hey"})
    chat[1]["content"] = "Hey"
    assert json.loads(source.path.read_text()) == {"id": "a", column: chat}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda source: add_samples(source, [{"id": "a", "input": "x"}]), "already has"),
        (lambda source: add_samples(source, [{"reference": "x"}]), "needs an input"),
        (lambda source: edit_sample(source, "a", {"quality": 7}), "runs from 0 to 1"),
        (lambda source: remove_samples(source, ["a", "z"]), "no sample 'z'"),
    ],
)
def test_a_bad_change_leaves_the_file_alone(tmp_path, change, cause):
    source = saved(tmp_path / "a.csv", "id,input\na,Hello\n")
    with pytest.raises(InputError, match=cause):
        change(source)
    assert source.path.read_text() == "id,input\na,Hello\n"


def test_a_workbook_with_formulas_is_left_alone(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["input", "length"])
    book.active.append(["Hello", "=LEN(A2)"])
    book.save(path := tmp_path / "a.xlsx")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"formulas.*dataset export"):
        add_samples(DatasetSource(path=path), [{"input": "More"}])
    assert path.read_bytes() == before


def test_a_workbook_whose_text_would_change_is_left_alone(tmp_path):
    Dataset(saved(tmp_path / "a.csv", "input,shop\nHello,a_x000D_b\n").path).export("a.xlsx")
    with pytest.raises(InputError, match="left alone"):
        Dataset("a.xlsx").add({"input": "More"})


def test_an_empty_answer_is_kept_in_a_workbook():
    Dataset("a.xlsx").add({"input": "Hello", "output": ""})
    assert Dataset("a.xlsx").samples()[0]["output"] == ""
    Dataset("a.xlsx").export("b.xlsx")
    Dataset("b.xlsx").add({"input": "More"})
    assert [sample["output"] for sample in Dataset("b.xlsx").samples()] == ["", None]


def test_a_plain_workbook_keeps_its_styles_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "问题", "added"], ["a", "one", 1], ["b", "two", date(2024, 1, 2)]):
        book.active.append(row)
    book.active["B3"].font = Font(bold=True)
    book.create_sheet("About")["A1"] = "Ask Li"
    book.save(path := tmp_path / "a.xlsx")
    Dataset(path).remove("a")
    book = openpyxl.load_workbook(path)
    assert [cell.value for cell in book.active[2]] == ["b", "two", datetime(2024, 1, 2)]
    assert (book.active["B2"].font.bold, book["About"]["A1"].value) == (True, "Ask Li")


def test_writers_at_once_lose_nothing(tmp_path):
    source = DatasetSource(path=tmp_path / "a.jsonl")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: add_samples(source, [{"input": f"q{n}"}]), range(8)))
    assert sorted(read(source, "input")) == [[f"q{n}"] for n in range(8)]


def test_a_save_by_another_program_is_not_overwritten(tmp_path):
    source = saved(tmp_path / "a.csv", "input\none\n")
    with editing(source) as draft:
        draft.add({"input": "two"})
        source.path.write_text("input\ntheirs\n")
        with pytest.raises(InputError, match="another program"):
            draft.save()
    assert source.path.read_text() == "input\ntheirs\n"
