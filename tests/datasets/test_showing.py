import pytest

import evalcore as library

GOLDEN = """id,input,reference,category,difficulty,tags,annotator,quality,shop
a,How long to return?,30 days,returns,easy,"faq,web",li,0.9,north
b,退货要运费吗？,不要,returns,Hard,faq,li,0.5,
c,Do you ship abroad?,,shipping,,app,wang,0.7,
d,Is there a warranty?,Yes,,,,,,
"""


@pytest.fixture(autouse=True)
def golden(in_an_empty_folder, save):
    save("a.csv", GOLDEN)


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("--category RETURNS --category general", "abd"),
        ("--difficulty hard", "b"),
        ("--language zh", "b"),
        ("--tag web --tag app", "ac"),
        ("--min-quality 0.7", "ac"),
        ("--category returns --min-quality 0.7", "a"),
        ("--limit 2", "ab"),
    ],
)
def test_filters(shown, options, ids):
    assert shown("a.csv", "id", *options.split()) == [[name] for name in ids]


def test_selecting_nothing_lists_what_there_is(refusal):
    message = refusal("show", "a.csv", "--category", "refunds")
    assert "Its category: general, returns, shipping." in message


def test_stats(evalcore):
    stats = evalcore("dataset", "stats", "a.csv", "--json").json
    assert stats == library.Dataset("a.csv").stats()
    assert stats["category"] == {"returns": 2, "general": 1, "shipping": 1}
    assert stats["difficulty"] == {"medium": 2, "easy": 1, "hard": 1}
    assert stats["tags"] == {"faq": 2, "app": 1, "web": 1}
    assert stats["annotator"] == {"li": 2, "wang": 1}
    spread = {"n": 3, "mean": 0.7, "min": 0.5, "p25": 0.6, "median": 0.7, "p75": 0.8, "max": 0.9}
    assert stats["quality"] == pytest.approx(spread)
    assert [stats["coverage"][name] for name in ("reference", "context", "shop")] == [3, 0, 1]


def test_the_terminal_shows_samples_and_counts(evalcore):
    shown = evalcore("dataset", "show", "a.csv", "--limit", 2)
    assert "退货要运费吗？" in shown.stdout
    assert "4 samples, of which 2 are shown" in shown.stdout
    assert "Reading a.csv: id, input, reference" in shown.stderr
    assert "3 rated" in evalcore("dataset", "stats", "a.csv").stdout


def test_a_long_list_is_one_json_document(save, shown):
    rows = [{"input": f"q{number}"} for number in range(5001)]
    assert shown(save("b.jsonl", rows), "input") == [[row["input"]] for row in rows]


def test_the_commands_add_edit_and_remove(evalcore, shown, refusal):
    fields = ["--input", "Gift wrap?", "--reference", "Yes", "--reference", "Sure", "--tag", "new"]
    name = evalcore("dataset", "add", "a.csv", *fields, "--set", "shop=south", "--json").json["id"]
    evalcore("dataset", "edit", "a.csv", "a", "--quality", 1, "--critical", "--set", "reference=")
    assert evalcore("dataset", "remove", "a.csv", "b", "c").stdout == "Removed 2 samples.\n"
    assert shown("a.csv", "id reference quality critical shop tags") == [
        ["a", None, 1, True, "north", ["faq", "web"]],
        ["d", ["Yes"], None, False, None, None],
        [name, ["Yes", "Sure"], None, False, "south", ["new"]],
    ]
    assert "Name something to change" in refusal("edit", "a.csv", "a")
    assert "An id cannot change" in refusal("edit", "a.csv", "a", "--set", "id=z")


def test_a_read_only_file_is_not_replaced(refusal, tmp_path):
    (tmp_path / "a.csv").chmod(0o444)
    assert "read-only" in refusal("remove", "a.csv", "a")
