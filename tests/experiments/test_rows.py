"""Exported tables, as people save them."""

import re
from pathlib import Path

import pandas as pd
import pytest

from evalcore.errors import InputError
from tests.support.experiments import HIGHER, summary_of

CLEAN = """user,variant,date,y,paid
007,对照,2026-03-01,1.5,0
7,对照,2026-03-13,2.25,1
u3,对照,2026-03-14,,1
u4,warm,2026-03-14,4.5,1
u5,warm,2026-03-15,3.75,0
u5,warm,2026-03-16,5,0
"""
DESIGN = {"variants": ["对照", "warm"], "metrics": {"y": HIGHER, "paid": HIGHER}}


def analysed(content, name="rows.csv", **design):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return summary_of(name, **DESIGN | design)


def test_the_clean_table():
    y, paid = analysed(CLEAN)["results"]
    assert (y["control_n"], y["n"], y["control_mean"], y["mean"]) == (2, 2, 1.875, 4.4375)
    assert (paid["control_n"], paid["mean"]) == (3, 0.5)


SAVED = {
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "GBK with Chinese headers": CLEAN.replace("user,variant,date", "用户,分组,日期").encode("gbk"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "a title and blank rows": "Results of March,,,,\n\n" + CLEAN.replace("\nu4", "\n,,,,\nu4"),
    "other headers": CLEAN.replace("user,variant,date,y,paid", " User ID ,Group,Date,Y,PAID"),
    "other case and spaces": CLEAN.replace("u4,warm", "u4 , Warm ").replace("u5,w", " u5,W"),
    "full-width letters": CLEAN.replace("u4,warm", "u4,ｗａｒｍ"),
    "TRUE and FALSE": CLEAN.replace(",0\n", ",FALSE\n").replace(",1\n", ",TRUE\n"),
    "yes and no": CLEAN.replace(",0\n", ",no\n").replace(",1\n", ",是\n"),
    "N/A": CLEAN.replace(",,", ",N/A,"),
    "day first": re.sub(r"2026-03-(\d\d)", r"\1/03/2026", CLEAN),
    "another column": CLEAN.replace("\n", ',"a, b"\n'),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_saved_another_way_gives_the_same_result(form):
    assert analysed(SAVED[form]) == analysed(CLEAN)


@pytest.mark.parametrize("form", ["xlsx", "parquet", "jsonl", "frame", "categories", "index"])
def test_other_formats_give_the_same_result(form):
    clean = analysed(CLEAN)
    frame = pd.read_csv("rows.csv", dtype={"user": str}, parse_dates=["date"])
    frame.to_excel("rows.xlsx", index=False) if form == "xlsx" else frame.to_parquet("rows.parquet")
    frame.to_json("rows.jsonl", orient="records", lines=True, date_format="iso")
    frames = {
        "frame": frame.convert_dtypes(),
        "categories": frame.astype({"user": "category", "variant": "category", "paid": bool}),
        "index": frame.set_index("user"),
    }
    assert summary_of(frames.get(form, f"rows.{form}"), **DESIGN) == clean


def test_columns_may_be_named():
    renamed = CLEAN.replace("user,variant,date,y", "visitor,bucket,day,stars")
    columns = {"user": "visitor", "variant": "bucket", "timestamp": "day", "y": "stars"}
    assert analysed(renamed, columns=columns) == analysed(CLEAN)


def test_a_factorials_rows_give_levels_or_the_combinations_name():
    design = {"factors": {"t": [0.5, 1.0], "n": [1, 2]}, "metrics": {"y": HIGHER}}
    by_level, by_name = "user,t,n,y\nu1,1.0,2,3\n", 'user,variant,y\nu1,"t=1, n=2",3\n'
    for text in (by_level, by_name):
        Path("rows.csv").write_text(text)
        users = [each["users"] for each in summary_of("rows.csv", **design)["variants"]]
        assert users == [0, 0, 0, 1]


def test_a_user_is_the_same_as_number_and_as_text_across_a_long_file():
    rows = [{"user": user % 100, "variant": "ab"[user % 2]} for user in range(30_000)]
    rows += [{"user": str(user), "y": user} for user in range(100)]
    [result] = summary_of(rows)["results"]
    assert (result["n"], result["control_mean"], result["mean"]) == (50, 49, 50)


def test_values_count_only_after_an_exposure():
    rows = "u4,,2026-03-02,100,\nu4,,2026-03-20,5.5,\nstranger,,2026-03-20,100,\n"
    summary = analysed(CLEAN + rows)
    assert summary["results"][0]["mean"] == (5 + 4.375) / 2
    assert summary["notes"] == [
        "Users left out because they have values but saw no variant: 1.",
        "Values of y left out because they came before exposure: 1.",
    ]


@pytest.mark.parametrize("text", ["", "user,variant,y,paid\n"])
def test_a_file_without_rows_is_not_enough_data(text):
    assert analysed(text)["conclusion"] == "Not enough data."


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "u4,warm",
            "u4,wram",
            "line 5: the experiment has no variant 'wram'. Did you mean 'warm'?",
        ),
        ("4.5", "good", "line 5: 'good' in column 'y' is not a number"),
        ("4.5", "inf", "line 5: column 'y' is not a finite number"),
        ("4.5", "1e200", "line 5: 'y' is beyond the limit"),
        ("u4", "", "line 5: 'user' is empty"),
        ("u4", "u" * 201, "line 5: the user has more than 200 characters"),
        (",paid", ",payed", "has no column 'paid'"),
        ("variant", "bucket", "has no column 'variant'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        analysed(CLEAN.replace(old, new))
