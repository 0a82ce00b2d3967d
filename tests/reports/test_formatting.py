import io
from datetime import UTC, datetime, timedelta
from html import escape
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from evalcore.reports import charts, markdown, numbers, terminal
from evalcore.reports.diffs import text_diff

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOURS = [datetime(2027, 1, 1, 10, 20, tzinfo=UTC) + timedelta(hours=i) for i in range(5)]


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (numbers.score, None, "–"),
        (numbers.score, float("nan"), "–"),
        (numbers.signed, -0.0001, "+0.000"),
        (numbers.percent, 0.99999, ">99.9%"),
        (numbers.percent, 0.00001, "<0.1%"),
        (numbers.percent, 1, "100%"),
        (numbers.number, 1200, "1,200"),
        (numbers.number, 0.012345, "0.0123"),
        (numbers.number, 0, "0"),
        (numbers.seconds, 0.25, "250 ms"),
        (numbers.seconds, 150, "2.5 min"),
        (numbers.money, 0.00042, "$0.00042"),
        (numbers.p_value, 1e-9, "<0.001"),
    ],
)
def test_numbers(write, value, text):
    assert write(value) == text


@given(st.text("\\`*_[]()<>&;#!|~-+=.:1 a中", min_size=1).filter(str.strip))
@example("<script>alert(1)</script>")
@example("![x](y) &amp; **b** __c__ a\\|b")
@example("1. first")
@example("---")
def test_markdown_renders_text_as_typed(text):
    shown = escape(" ".join(text.split()), quote=False)
    assert GITHUB.render(markdown.escape(text)) == f"<p>{shown}</p>\n"
    assert f"<td>{shown}</td>" in GITHUB.render(markdown.table(["h"], [[text]]))


def test_a_code_block_cannot_be_closed_from_inside():
    assert [token.type for token in GITHUB.parse(markdown.code_block("```\n# x"))] == ["fence"]


def test_the_terminal_shows_markup_and_control_codes_as_text_and_aligns_chinese():
    out = Console(file=io.StringIO(), width=80)
    out.print(terminal.table(["a", "b"], [["[red]x[/] \x1b[2J", 1], ["七天内可退货", 2]]))
    lines = out.file.getvalue().splitlines()
    assert "[red]x[/] \ufffd[2J" in lines[2]
    assert cell_len(lines[2].rstrip()) == cell_len(lines[3].rstrip())


def test_a_diff_marks_single_chinese_characters():
    assert list(text_diff("7天内可以退货", "7天内不可以退货")) == [
        ("same", "7天内"),
        ("added", "不"),
        ("same", "可以退货\n"),
    ]


@given(st.text("ab 中\n", max_size=12), st.text("ab 中\n", max_size=12))
def test_a_diff_holds_both_texts(before, after):
    pieces = list(text_diff(before, after))
    if all(change != "skipped" for change, _ in pieces):
        for text, other in ((before, "added"), (after, "removed")):
            kept = "".join(piece for change, piece in pieces if change != other)
            assert kept.splitlines() == text.splitlines()


def drawn(chart, tag, within=""):
    scope = f".//*[@class='series {within}']" if within else "."
    return ElementTree.fromstring(chart).findall(f"{scope}//{{*}}{tag}")


def test_a_time_series_has_gaps_marks_and_round_local_times():
    chart = charts.time_series(
        HOURS,
        {"p95": [1, 2, None, 2, 9]},
        title="延迟",
        band=([None, 1, 1, 1, 1], [None, 3, 3, 3, 3]),
        thresholds={"critical": 5},
        spans=[(HOURS[3], HOURS[4] + timedelta(days=1))],
        zone=ZoneInfo("Asia/Shanghai"),
    )
    styles = ("series-0", "band", "span", "threshold bad")
    assert [len(drawn(chart, "path", style)) for style in styles] == [2, 1, 1, 1]
    assert {"19:00", "22:00"} <= {text.text for text in drawn(chart, "text")}


@pytest.mark.parametrize("label", ["<script>x</script>", "&lt;script&gt;", "a\x00b"])
def test_charts_hold_no_script_or_style_whatever_their_labels(label):
    for chart in (
        charts.bars([label], [1], title=label),
        charts.scatter({label: (0, 0)}, title=label, x_title="cost"),
        charts.time_series(HOURS[:1], {label: [0], "other": [None]}, title=label),
    ):
        assert drawn(chart, "svg")
        assert not drawn(chart, "script") and not drawn(chart, "style")


def test_a_chart_of_nothing_says_so():
    assert "No data" in charts.time_series(HOURS[:1], {"a": [None]}, title="t")
    assert "No data" in charts.histogram([0, 1], [0], title="t")
