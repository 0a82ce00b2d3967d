from pathlib import Path

import openpyxl
import pytest

from tests.support.reviews import answers, import_rows, report, review_of_file, succeed


def test_importing_creates_the_review_its_raters_and_five_point_criteria(any_store):
    done = import_rows([("x", "Ana", "tone", 4), ("x", "李娜", "准确性", 5)]).json
    assert (done["created"], done["raters"]) == (True, 2)
    criteria = report()["criteria"]
    assert {name: (each["points"], each["mean"]) for name, each in criteria.items()} == {
        "tone": (5, 4),
        "accuracy": (5, 5),
    }


def test_a_raters_later_rating_replaces_the_earlier(any_store):
    assert import_rows([("x", "Ana", "tone", 1), ("x", "ana", "Tone", 2)]).json["replaced"] == 1
    assert report()["items"][0]["ratings"] == {"Ana": {"tone": 2}}
    assert import_rows([("x", "Ana", "tone", 5)]).json["replaced"] == 1
    assert report()["items"][0]["ratings"] == {"Ana": {"tone": 5}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("s1", "a", "accuracy", 99), "from 1 to 5, not 99"),
        (("s1", "a", "accuracy", 3.5), "whole number"),
        (("s1", "a", "accuracy", "good"), "good"),
        (("s1", "a", "accuracy", "4/10"), "from 1 to 5, not 4/10"),
        (("s1", "a", "accuracy", "TRUE"), "not TRUE"),
        (("s1", "", "accuracy", 3), "no rater"),
        (("s9", "a", "accuracy", 3), "no item 's9'"),
        (("s1", "a", "acuracy", 3), "looks like 'accuracy'"),
        (("s1", "a", "<b>", 3), "cannot name a criterion"),
    ],
)
def test_one_bad_row_refuses_the_file_and_names_its_line(row, cause):
    review_of_file(answers(2))
    outcome = import_rows([("s0", "a", "accuracy", 4), row])
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert "ratings.csv" in outcome.stderr and "3" in outcome.stderr
    assert report()["progress"]["ratings"] == 0


def test_a_score_is_read_as_people_write_it():
    spellings = ["4分", "４ 分", "4/5", "4 stars", "★★★★☆", "4,0", "N/A"]
    import_rows([("x", f"r{n}", "tone", score) for n, score in enumerate(spellings)])
    tone = report()["criteria"]["tone"]
    assert (tone["min"], tone["max"], tone["count"]) == (4, 4, 6)


def test_a_file_as_excel_saves_it_gives_the_same_ratings():
    import_rows([("007", "李娜", "准确性", 4), ("008", "李娜", "准确性", 2)], name="clean")
    text = "第一批评分\n\n Item ;评分人;维度;Score\n007;李娜;准确性;4.0\n;;;\n008;李娜;准确性; 2\n"
    Path("excel.csv").write_bytes(text.encode("utf-16"))
    succeed("review", "import", "excel.csv", "--name", "excel")
    assert report("excel")["items"] == report("clean")["items"]


def test_a_workbook_goes_out_blind_and_comes_back_filled_in(evalcore):
    review_of_file(answers(2, output="=1+1"))
    import_rows([("s0", "Ana", "accuracy", 1)])
    succeed("review", "rater", "李娜", "--language", "zh")
    assert evalcore("review", "export", "r", "sheet.xlsx", "--rater", "李娜").status == 0
    book = openpyxl.load_workbook("sheet.xlsx")
    header, *rows = book.active.iter_rows()
    rows = [dict(zip((cell.value for cell in header), row, strict=True)) for row in rows]
    assert [row["score"].value for row in rows] == [None] * 8
    assert (rows[0]["answer"].value, rows[0]["answer"].data_type) == ("=1+1", "s")
    assert "5: 每个细节都正确" in rows[0]["guidelines"].value
    for row in rows[:4]:
        row["score"].value = 4
    rows[0]["comment"].value = "还行"
    book.save("sheet.xlsx")
    assert evalcore("review", "export", "r", "sheet.xlsx").status == 2
    assert succeed("review", "import", "sheet.xlsx", "--name", "r")["ratings"] == 4
    first = report()["items"][0]
    assert (first["finished"], first["comments"]) == (1, {"李娜": "还行"})


def test_exported_ratings_import_as_they_were(evalcore):
    import_rows([("-1", "=a", "tone", 4), ("-1", "b", "tone", 2), ("y", "b", "clarity", 5)])
    assert evalcore("review", "export", "r", "out.csv", "--ratings").status == 0
    succeed("review", "import", "out.csv", "--name", "again")
    assert report("again")["items"] == report()["items"]


def test_a_rater_can_read_the_sheet_without_resizing_it(evalcore):
    evalcore("init")
    evalcore("run", "recorded")
    evalcore("review", "create", "first", "--size", "2")
    evalcore("review", "export", "first", "sheet.xlsx")
    sheet = openpyxl.load_workbook("sheet.xlsx").active
    assert (sheet["F1"].value, sheet["F2"].alignment.wrap_text) == ("guidelines", True)
    assert sheet.column_dimensions["F"].width > 2 * sheet.column_dimensions["A"].width
