"""The figures of an analysis, against SciPy, statsmodels, tea-tasting and pandas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import tea_tasting
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support.experiments import HIGHER, LOWER, bell, summary_of, table_of


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_three_users_each_give_welchs_p():
    [result] = summary_of(table_of(a=[1, 2, 3], b=[3.2, 4.2, 5.2]))["results"]
    assert result["p_fixed"] == pytest.approx(0.054, abs=5e-4)
    assert (result["diff"], result["significant"]) == (pytest.approx(2.2), False)


@pytest.mark.parametrize("kind", ["mean", "rate"])
def test_each_variants_figures_agree_with_scipy(rng, kind):
    a, b = rng.lognormal(size=900), rng.lognormal(0.2, 1.3, 300)
    if kind == "rate":
        a, b = a > 2, b > 2
    summary = summary_of(table_of(a=a, b=b), variants={"a": {"weight": 3}, "b": {}})
    a, b = a.astype(float), b.astype(float)
    [result], [metric] = summary["results"], summary["metrics"]
    assert metric["kind"] == kind
    assert result["p_fixed"] == pytest.approx(stats.ttest_ind(b, a, equal_var=False).pvalue)
    assert result["relative"] == pytest.approx(b.mean() / a.mean() - 1)
    assert metric["variants"][1] == pytest.approx(
        {"variant": "b", "n": 300, "response_rate": 1, "mean": b.mean(), "sd": stats.tstd(b)}
        | {"se": stats.sem(b), "median": np.median(b), "min": b.min(), "max": b.max()}
    )


def test_the_relative_interval_ends_where_a_test_of_that_ratio_would_reject():
    a, b = bell(5, 400), bell(6, 400)
    [result] = summary_of(table_of(a=a, b=b))["results"]
    boundary = (result["high"] - result["diff"]) / np.hypot(stats.sem(a), stats.sem(b))
    for end in (result["relative_low"], result["relative_high"]):
        t = stats.ttest_ind(b, a * (1 + end), equal_var=False).statistic
        assert abs(t) == pytest.approx(boundary)


def test_no_relative_interval_is_given_round_a_mean_that_may_be_zero():
    [result] = summary_of(table_of(a=bell(0.01), b=bell(1)))["results"]
    assert result["relative_low"] is result["relative_high"] is None
    assert result["significant"]


def test_none_of_twenty_against_all_of_twenty_is_a_clear_difference():
    summary = summary_of(table_of(a=[0] * 20, b=[1] * 20), min_sample_size=20)
    [result] = summary["results"]
    assert summary["winner"] == "b"
    assert result["p"] < 0.001
    assert 0 < result["low"] < result["high"] == 1


def test_more_comparisons_cost_each_its_share():
    y = {"a": bell(0), "b": bell(0.3), "c": bell(0)}
    alone = summary_of(table_of(a=y["a"], b=y["b"]))["results"][0]
    table = table_of(**{name: dict.fromkeys("yzw", values) for name, values in y.items()})
    results = summary_of(table, variants=list(y), metrics=dict.fromkeys("yzw", HIGHER))["results"]
    assert [r["p"] / alone["p"] for r in results if r["variant"] == "b"] == pytest.approx(
        [3, 12, 12]
    )


@pytest.mark.parametrize("per_user", ["mean", "sum", "max", "min"])
def test_the_user_is_the_unit(rng, per_user):
    user = rng.integers(0, 200, 2000)
    y = rng.normal(size=200)[user] + rng.normal(size=2000)
    table = pd.DataFrame({"user": user, "variant": np.where(user % 2, "b", "a"), "y": y})
    users = table.groupby(["variant", "user"]).y.agg(per_user)
    [result] = summary_of(table, metrics={"y": HIGHER | {"per_user": per_user}})["results"]
    assert result["n"] == len(users["b"])
    expected = stats.ttest_ind(users["b"], users["a"], equal_var=False).pvalue
    assert result["p_fixed"] == pytest.approx(expected)


def cuped_table(rng):
    before = rng.normal(10, 2, (2, 600))
    after = before * 0.8 + rng.normal(size=before.shape) + [[0], [0.3]]
    return table_of(a={"y": after[0], "old": before[0]}, b={"y": after[1], "old": before[1]})


CUPED = {"y": HIGHER | {"covariate": "old"}}


def test_cuped_agrees_with_tea_tasting(rng):
    table = cuped_table(rng)
    theirs = tea_tasting.Experiment(y=tea_tasting.Mean("y", "old")).analyze(table)["y"]
    summary = summary_of(table, metrics=CUPED)
    [ours] = summary["results"]
    assert (ours["control_mean"], ours["mean"]) == pytest.approx((theirs.control, theirs.treatment))
    assert ours["p_fixed"] == pytest.approx(theirs.pvalue)
    explained = table.y.corr(table.old) ** 2
    assert summary["metrics"][0]["variance_removed"] == pytest.approx(explained, abs=0.02)
    [plain] = summary_of(table)["results"]
    assert ours["high"] - ours["low"] < 0.6 * (plain["high"] - plain["low"])


def test_cuped_keeps_users_who_have_no_covariate(rng):
    table = cuped_table(rng)
    table.loc[::3, "old"] = np.nan
    filled = table.fillna({"old": table.old.mean()})
    theirs = tea_tasting.Experiment(y=tea_tasting.Mean("y", "old")).analyze(filled)["y"]
    [ours] = summary_of(table, metrics=CUPED)["results"]
    assert (ours["n"], ours["diff"]) == (600, pytest.approx(theirs.effect_size))


def test_a_covariate_that_the_variant_changed_is_not_used(rng):
    table = cuped_table(rng)
    table.loc[table.variant == "b", "old"] += 2
    summary = summary_of(table, metrics=CUPED)
    assert summary["results"] == summary_of(table)["results"]
    assert "old differs between the variants" in summary["notes"][0]


def test_the_history_is_what_each_earlier_look_would_have_shown(rng):
    user = rng.integers(0, 400, 1500)
    table = pd.DataFrame({"user": user, "variant": np.where(user % 2, "b", "a")})
    table["y"] = rng.normal(size=1500)
    table["timestamp"] = pd.Timestamp("2026-03-01", tz="UTC")
    table["timestamp"] += pd.to_timedelta(rng.integers(0, 5, 1500), "D")
    metrics = {"y": HIGHER | {"per_user": "sum"}}
    [history] = summary_of(table, metrics=metrics)["history"]
    assert history["times"] == [f"2026-03-0{day}T00:00:00Z" for day in range(1, 6)]
    for look, time in enumerate(history["times"]):
        [then] = summary_of(table[table.timestamp <= time], metrics=metrics)["results"]
        for key in ("diff", "low", "high", "p", "p_fixed"):
            assert history[key][look] == pytest.approx(then[key])


def test_factor_effects_agree_with_a_regression(rng):
    style, limit = rng.integers(0, 3, 3000), rng.integers(0, 2, 3000)
    y = rng.normal(size=3000) + 0.4 * (style == 1) + 0.6 * (style == 1) * limit
    table = pd.DataFrame({"user": range(3000), "style": style, "limit": limit, "y": y})
    found = summary_of(table, factors={"style": [0, 1, 2], "limit": [0, 1]})["factorial"]
    # Centred dummies make each coefficient an average over the other factor's levels.
    styles, longer = [(style == level) - 1 / 3 for level in (1, 2)], limit - 1 / 2
    columns = [*styles, longer, *(each * longer for each in styles), np.ones(3000)]
    fit = sm.OLS(y, np.column_stack(columns)).fit(cov_type="HC2")
    terms = found["main_effects"] + found["interactions"]
    assert [term["diff"] for term in terms] == pytest.approx(fit.params[:5])
    assert [term["p_fixed"] for term in terms] == pytest.approx(fit.pvalues[:5], abs=1e-3)
    assert [term["significant"] for term in terms] == [True, False, True, True, False]
    assert found["best"]["config"] == {"style": 1, "limit": 1}
    assert found["best"]["tied_with"] == []


VALUES = st.lists(
    st.sampled_from([0, 1, 0.1, -3, 1e-200, 1e100, np.nan]) | st.floats(-1e9, 1e9), max_size=6
)


@given(VALUES, VALUES, st.sampled_from([1, 40]))
def test_any_values_give_finite_figures_and_an_interval_that_agrees_with_p(a, b, copies):
    table = table_of(a=np.array(a * copies, float), b=np.array(b * copies, float))
    [result] = summary_of(table, metrics={"y": LOWER}, min_sample_size=2)["results"]
    if result["low"] is not None:
        assert result["significant"] == (not result["low"] <= 0 <= result["high"])
        assert result["p"] >= result["p_fixed"]


def test_cookie_cats_gives_the_published_figures(public_data):
    summary = summary_of(
        public_data / "experiments" / "cookie_cats.csv",
        variants=["gate_30", "gate_40"],
        metrics={"retention_7": HIGHER, "retention_1": HIGHER},
        columns={"user": "userid", "variant": "version"},
    )
    week, day = summary["results"]
    assert (round(week["control_mean"], 4), round(week["mean"], 4)) == (0.1902, 0.1820)
    assert week["p_fixed"] == pytest.approx(0.00155, abs=1e-5)
    assert round(day["p_fixed"], 3) == 0.074
    assert (round(summary["split"]["p"], 4), summary["split"]["ok"]) == (0.0086, True)
