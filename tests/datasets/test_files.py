"""Files as people and other tools save them."""

import json

import openpyxl
import pytest

from tests.support.suites import model, write_suite

CLEAN = 'question,标准答案,quality\n退货期限是多久？,"30天, 从签收算起",0.5\n运费多少？,十元,1\n'
SAMPLES = [["退货期限是多久？", ["30天, 从签收算起"], 0.5], ["运费多少？", ["十元"], 1]]
SEMICOLONS = "question;标准答案;quality\n退货期限是多久？;30天, 从签收算起;0,5\n运费多少？;十元;1\n"
TABS = SEMICOLONS.replace(";", "\t")
LOOKALIKES = ["007", "N/A", "None", "1.10", "no", "1e3", "2024-01-02"]


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", CLEAN, "utf-8"),
        ("A.CSV", CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        ("a.csv", CLEAN.replace("\n", "\r").strip(), "gbk"),
        ("a.txt", TABS, "utf-16"),
        ("a.csv", TABS, "utf-16-le"),
        ("a.tsv", TABS, "utf-8"),
        ("a.csv", SEMICOLONS, "utf-8"),
        ("a.csv", "sep=;\n" + SEMICOLONS, "utf-8"),
        ("a.csv", "客服问答表,,\nCategory:,returns\n\n" + CLEAN, "utf-8"),
        ("a.csv", CLEAN.replace("\n", "\n,,\n \n\n"), "utf-8"),
        ("a.csv", CLEAN.replace("\n", ",\n"), "utf-8"),
        ("a.csv", CLEAN.replace("question", " Question ").replace("0.5", "５０%"), "utf-8"),
        ("a.csv", CLEAN.replace(',"', ', "') + "合计,,1.5\n", "utf-8"),
    ],
)
def test_a_saved_table_reads_like_the_clean_one(save, shown, name, text, encoding):
    assert shown(save(name, text, encoding), "input reference quality") == SAMPLES
    assert shown(name, "id") == shown(save("clean.csv", CLEAN), "id")


@pytest.mark.parametrize(
    ("question", "encoding"),
    [("What’s the café’s fee?", "cp1252"), ("请问退货期限是多久，需要发票吗？", "gbk")],
)
def test_one_row_beyond_ascii_among_many_is_read(evalcore, save, question, encoding):
    save("a.csv", "input\n" + "How long is the warranty?\n" * 5000 + question, encoding)
    outcome = evalcore("dataset", "show", "a.csv", "--json")
    assert outcome.json[-1]["input"] == question
    assert f"a.csv ({encoding.replace('gbk', 'gb18030')})" in outcome.stderr


def test_an_encoding_that_cannot_be_told_is_asked_for(save, shown, refusal):
    save("a.csv", "input,critical\n" + "How long is the warranty?,是\n" * 9, "gbk")
    assert "and '是是是是是是是是是' if it is gbk. Name its `encoding:`" in refusal("show", "a.csv")
    assert shown("a.csv", "critical", "--encoding", "gbk") == [[True]] * 9


@pytest.mark.parametrize("word", ["什么", "没", "委员", "退貨", "是", "模式", "一元", "发票"])
@pytest.mark.parametrize("form", ["input\n{}\n", "input,reference\nWhat is {}?,yes\n"])
def test_a_word_of_gbk_is_read_right_or_its_encoding_asked_for(evalcore, save, shown, word, form):
    outcome = evalcore("dataset", "show", save("a.csv", form.format(word), "gbk"), "--json")
    if outcome.status:
        assert (outcome.status, "`encoding:`" in outcome.stderr) == (2, True)
    else:
        assert word in outcome.json[0]["input"]
    assert word in shown("a.csv", "input", "--encoding", "gbk")[0][0]


@pytest.mark.parametrize("text", ["café", "£5 at 20°C", "Łódź", "π × λ", "привет", "Hawaiʻi"])
def test_a_word_of_utf8_that_is_valid_gbk_too_is_read(save, shown, text):
    assert shown(save("a.csv", f"input\n{text}\n"), "input") == [[text]]


def test_the_order_of_a_messages_keys_does_not_change_its_id(save, shown):
    turns = [{"role": "user", "content": "Q"}, {"content": "Q", "role": "user"}]
    first, second = (shown(save("a.jsonl", [{"input": [turn]}]), "id") for turn in turns)
    assert first == second


def test_text_that_looks_like_something_else_stays_text(save, shown):
    rows = [["input", "reference"], *(["q", text] for text in [*LOOKALIKES, ""])]
    for name in (
        save("a.csv", "\n".join(map(",".join, rows))),
        save("a.yaml", "".join(f"- input: q\n  reference: {text}\n" for _, text in rows[1:])),
        workbook("a.xlsx", golden=rows),
    ):
        assert shown(name, "reference") == [*([[text]] for text in LOOKALIKES), [None]]


def test_a_cell_is_split_only_if_it_is_a_json_array(save, shown):
    table = "| question | answer | category | notes |\n|---|---|---|---|\n| a, b | c | d | e |"
    text = f'input,context,keywords\nq,"See:\n{table}","1,000"\nr,"[""a"", ""b""]",[1] x\n'
    assert shown(save("a.csv", text), "context keywords") == [
        [[f"See:\n{table}"], ["1,000"]],
        [["a", "b"], ["[1] x"]],
    ]


def test_a_table_within_a_cell_is_not_taken_for_the_header(save, shown):
    save("a.csv", 'question,page\nq,"Form:\nquery|answer|notes\n1|2|3"\nr,none\n')
    assert shown("a.csv", "input") == [["q"], ["r"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'input,reference\n"a\nb",c\nd,e,f\n', "a.csv, line 4: the row has 3 cells"),
        ("a.csv", 'input,reference\na,"b\nc,d\n', "a.csv, line 2: a quote is never closed"),
        ("a.csv", "id,input\n7,a\n8,b\n7,c\n", "line 4: the id '7' is already that of line 2"),
        ("a.csv", "input,input\na,b\n", "two columns are named 'input'"),
        ("a.csv", "input,quality\na,4\n", "line 2: 'quality' is 4; it runs from 0 to 1"),
        ("a.csv", "input,reference\n,b\n", "line 2: 'input' is empty"),
        ("a.csv", "提问,回复\na,b\n", "no column 'input'. Its columns: 提问, 回复"),
        ("a.csv", "input\n", "holds no samples"),
        ("a.csv", "input\nLe café à côté\n".encode() + b"\xff\n", "line 3: the text is not valid"),
        ("a.jsonl", '{"input": "a"}\n\n{"input": "b\n', "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", '{"input": {"a": 1}}\n', "line 1: 'input' should be text, or a list"),
        ("a.json", '[{"input": "a"},\n]', "line 2: not valid JSON: it allows no comma"),
        ("a.json", '{"input": ["a"], "answer": ["b", "c"]}', "differ in length: input 1, answer 2"),
        ("a.yaml", "- input: a\n\treference: b\n", "line 2: not valid YAML: indent with spaces"),
        ("a.yaml", "- input: a\n  答案：b\n- input: c\n", "not with ："),
        ("a.xlsx", "input\na\n", "cannot be opened as a workbook"),
        ("a.parquet", "input\na\n", "cannot be read as Parquet"),
        ("a.docx", "input\na\n", "should end in one of .csv"),
    ],
)
def test_a_broken_file_is_named_before_any_call(evalcore, endpoint, save, name, content, message):
    outcome = evalcore("run", write_suite(model(endpoint), dataset=save(name, content)))
    assert (outcome.status, endpoint.requests) == (2, [])
    assert message in outcome.stderr


def test_data_is_never_rendered_as_a_template(evalcore, endpoint):
    questions = ["{{ secret }}", "{# x"]
    target = model(endpoint, prompt="Q: {{ input }}")
    evalcore("run", write_suite(target, [{"input": q, "reference": "a"} for q in questions]))
    sent = {body["messages"][-1]["content"] for body in endpoint.requests}
    assert sent == {f"Q: {question}" for question in questions}


@pytest.mark.parametrize(
    ("target", "dataset", "message"),
    [
        ({"prompt": "{{ shop }}"}, {}, "shop"),
        ({}, {"where": {"category": "refunds"}}, "no sample has category: refunds"),
        ({}, {"where": {"category": []}}, "give a condition a value"),
        ({}, {"columns": {"input": "提问"}}, "no column '提问'"),
    ],
)
def test_asking_for_what_the_file_lacks_costs_nothing(evalcore, endpoint, target, dataset, message):
    dataset = {"path": "samples.jsonl", **dataset}
    outcome = evalcore("run", write_suite(model(endpoint, **target), 2, dataset=dataset))
    assert (outcome.status, endpoint.requests) == (2, [])
    assert message in outcome.stderr


def test_a_workbook_with_several_sheets_of_data_needs_a_choice(shown, refusal):
    english = [["Golden set"], [], [None, "Question", "Answer"], [None, "Dozen?", 12.0]]
    workbook(
        "a.xlsx", notes=[["Notes"], ["Read me"]], en=english, 中文=[["问题", "答案"], ["a", "b"]]
    )
    assert "several sheets of data: en, 中文. Choose one with `sheet:`" in refusal("show", "a.xlsx")
    assert shown("a.xlsx", "input reference", "--sheet", "EN") == [["Dozen?", ["12"]]]


def test_labels_that_differ_in_case_or_width_are_one_slice(save, shown):
    save("a.csv", "input,category,tags\na,Returns.,FAQ\nb,returns,ｆａｑ\nc,Fees,FAQ;web\n")
    assert shown("a.csv", "category tags") == [
        ["returns", ["FAQ"]],
        ["returns", ["FAQ"]],
        ["Fees", ["FAQ", "web"]],
    ]


SYSTEM, USER = {"role": "system", "content": "Be brief"}, {"role": "user", "content": "Q"}
REPLY = {"role": "assistant", "content": "R"}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"input": [SYSTEM, USER], "ideal": ["R", "S"]}, [[SYSTEM, USER], ["R", "S"], None, None]),
        ({"input": "Q", "target": "R", "metadata": {"a": 1}}, ["Q", ["R"], None, None]),
        (
            {"user_input": "Q", "reference": "R", "response": "A", "retrieved_contexts": ["C"]},
            ["Q", ["R"], "A", ["C"]],
        ),
        (
            {"question": "Q", "ground_truth": "R", "answer": "A", "contexts": ["C"]},
            ["Q", ["R"], "A", ["C"]],
        ),
        (
            {"input": "Q", "expected_output": "R", "actual_output": "A"}
            | {"context": None, "retrieval_context": ["C"]},
            ["Q", ["R"], "A", ["C"]],
        ),
        ({"messages": [USER, REPLY, USER, REPLY]}, [[USER, REPLY, USER], ["R"], None, None]),
        (
            {"问题": "Q", "标准答案": "R", "参考答案": "S", "答案": "A"},
            ["Q", ["R", "S"], "A", None],
        ),
    ],
    ids=["OpenAI evals", "Inspect", "Ragas", "old Ragas", "DeepEval", "chat", "Chinese"],
)
def test_other_tools_datasets_are_read_as_they_are(save, shown, record, expected):
    fields = "input reference output context"
    assert shown(save("a.jsonl", [record]), fields) == [expected]
    assert shown(save("a.json", json.dumps({"samples": [record]})), fields) == [expected]


def test_an_object_of_columns_is_read_and_stays_one(evalcore, save, shown, tmp_path):
    save("a.json", '{"question": ["Q", "P"], "contexts": [["C"], ["D"]]}')
    assert shown("a.json", "input context") == [["Q", ["C"]], ["P", ["D"]]]
    evalcore("dataset", "add", "a.json", "--input", "O", "--context", "E")
    written = json.loads((tmp_path / "a.json").read_text())
    assert written == {"question": ["Q", "P", "O"], "contexts": [["C"], ["D"], ["E"]]}


def test_a_chosen_column_may_lie_within_json(save, shown, refusal):
    save("a.jsonl", [{"id": "a", "vars": {"ask": "Q", "n": 1}}])
    choice = ("--column", "input=vars.ask")
    assert shown("a.jsonl", "input vars", *choice) == [["Q", {"ask": "Q", "n": 1}]]
    assert "no column 'vars.asc'" in refusal("show", "a.jsonl", "--column", "input=vars.asc")
    assert "left alone" in refusal("edit", "a.jsonl", "a", "--input", "P", *choice)


def test_inspects_own_files(public_data, shown):
    for suffix in ("csv", "json", "jsonl"):
        found = shown(public_data / f"formats/inspect/samples.{suffix}", "input reference extra")
        assert found == [["Say 'Hello, World'", ["Hello, World"], "data"]]
