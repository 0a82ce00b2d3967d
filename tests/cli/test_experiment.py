import re
from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import proportion_effectsize

import evalcore as library
from tests.support.experiments import (
    HIGHER,
    bell,
    friendly_wins,
    summary_of,
    table_of,
    take_part,
    write_experiment,
)


@pytest.fixture
def results():
    plain = {"satisfaction": bell(4), "wait": bell(2, sd=0.5)}
    table = table_of(plain=plain, friendly=plain | {"satisfaction": bell(4.5)})
    table["date"] = [f"2026-03-{day % 9 + 1:02}" for day in table.user]
    table.to_csv("results.csv", index=False)
    write_experiment()
    return table


def test_a_table_is_analysed_with_no_store(evalcore, results):
    file = "experiments/tone.yaml"
    printed = evalcore("experiment", "analyze", file, "--data", "results.csv", "--json").json
    assert (printed["winner"], printed["split"]["ok"]) == ("friendly", True)
    keys = "metric variant n control_mean mean diff low high p_fixed p significant"
    assert set(keys.split()) <= set(printed["results"][0])
    analysis = library.analyze(file, results)
    assert analysis.summary["results"][0] == pytest.approx(printed["results"][0])
    assert list(analysis.results.metric) == ["satisfaction", "wait"]
    assert not Path(".evalcore").exists()


def test_the_terminal_and_the_report_show_intervals_and_time(evalcore, results):
    shown = evalcore("experiment", "analyze", "tone", "--data", "results.csv", "--html", "a/r.html")
    assert shown.status == 0
    assert re.search(r"friendly +\+0\.500 .* │ *─+●─+", shown.stdout)
    assert re.search("[▁-█]{9}", shown.stdout)
    report = Path("a/r.html").read_text()
    assert "Ship friendly." in shown.stdout and "Ship friendly." in report
    assert 'class="meter good"' in report and "friendly: difference over time" in report


@pytest.mark.parametrize("users", [0, 1, 5, 800])
def test_no_output_shows_nan_however_little_a_factorial_has(evalcore, users):
    design = {"name": "grid", "factors": {"t": [0, 1], "n": [0, 1]}, "metrics": {"y": HIGHER}}
    write_experiment(design)
    rows = [f"{u},{u % 2},{u // 2 % 2},3,2026-03-0{u % 3 + 1}\n" for u in range(users)]
    Path("rows.csv").write_text("user,t,n,y,date\n" + "".join(rows))
    shown = evalcore("experiment", "analyze", "grid", "--data", "rows.csv", "--html", "r.html")
    report = Path("r.html").read_text().partition("<main")[2].partition("</main>")[0]
    for text in (shown.stdout, report):
        assert ("No difference" if users == 800 else "Not enough data") in text
        assert not re.search(r"\b(nan|inf|None)\b", text)


def test_the_commands_follow_an_experiment_through(evalcore, store):
    file = write_experiment()

    def state():
        return evalcore("experiment", "list", "--json").json[0]["state"]

    assert state() == "draft"
    assert "has not been started" in evalcore("experiment", "analyze", "tone").stderr
    assert evalcore("experiment", "start", file).stdout == "tone is running.\n"
    take_part(store, range(300), friendly_wins)
    assert evalcore("experiment", "check").stdout == "tone (running): Ship friendly.\n"

    write_experiment(significance=0.2)
    edited = evalcore("experiment", "analyze", "tone", "--json")
    assert (edited.json["significance"], "changed after the start" in edited.stderr) == (0.05, True)
    assert "Ship friendly." in Path(edited.json["report"]).read_text()

    file.write_text("variants: [")
    evalcore("experiment", "pause", file)
    assert state() == "paused"
    assert evalcore("experiment", "stop", "tone").stdout == "tone is completed.\nShip friendly.\n"
    assert evalcore("experiment", "start", "tone").status == 2
    file.unlink()
    assert evalcore("experiment", "analyze", "tone", "--json").json["ended"]
    assert re.search("tone +completed .* 300 +ship", evalcore("experiment", "list").stdout)


def test_a_plan_for_a_rate_agrees_with_statsmodels(evalcore):
    options = "--baseline 20% --effect 10% --power 90% --users-per-day 500 --json"
    plan = evalcore("experiment", "plan", *options.split()).json
    each = NormalIndPower().solve_power(proportion_effectsize(0.22, 0.2), alpha=0.05, power=0.9)
    assert plan["fixed_horizon_users"] == pytest.approx(2 * each, rel=0.002)
    assert plan["fixed_horizon_users"] < plan["tuned"]["users"] < plan["users"]
    assert plan["days"] == plan["users"] / 500


def test_the_planned_users_find_the_effect_as_often_as_promised(evalcore):
    variants = {"a": {"weight": 3}, "b": {}}
    write_experiment({"name": "ab", "variants": variants, "metrics": {"y": HIGHER}})
    plan = evalcore("experiment", "plan", "ab", "--effect", "0.3", "--sd", "1", "--json").json
    rng, users = np.random.default_rng(5), plan["variants"]
    draws = (
        table_of(a=rng.normal(0, 1, users["a"]), b=rng.normal(0.3, 1, users["b"]))
        for _ in range(120)
    )
    found = [summary_of(table, variants=variants)["winner"] == "b" for table in draws]
    assert np.mean(found) == pytest.approx(0.8, abs=0.09)


def test_a_plan_takes_its_figures_from_earlier_results(evalcore, results):
    shown = evalcore("experiment", "plan", "tone", "--effect", "5%", "--data", "results.csv").stdout
    assert re.search(r"[\d,]+ users, about \d+ days", shown)
    assert "+0.2 in satisfaction" in shown
    assert "a baseline of 4 and a standard deviation of 1" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("plan --sd 1", "Give --effect"),
        ("plan --effect 5% --sd 1", "--baseline"),
        ("plan --effect 0.1", "Give --sd"),
        ("plan --effect 0.1 --sd nan", "give a number"),
        ("plan --effect 0.5 --baseline 0.7", "cannot go from 0.7 to 1.2"),
        ("plan --effect 1e-9 --sd 1", "this small"),
        ("plan tone --effect 1 --sd 1 --metric wiat", "Did you mean 'wait'?"),
        ("analyze tnoe --data results.csv", "Did you mean 'tone'?"),
        ("analyze tone --data missing.csv", "missing.csv"),
        ("analyze tone --data results.csv --html results.csv", "ends in .html"),
        ("stop tone", "has not been started"),
    ],
)
def test_bad_input_is_status_2_with_its_cause(evalcore, results, arguments, cause):
    outcome = evalcore("experiment", *arguments.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr
