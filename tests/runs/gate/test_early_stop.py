import pandas as pd
import pytest


def asked(summary):
    return [int(each[1:]) for each in pd.read_parquet(summary["results"]).id]


def test_a_certain_regression_ends_the_run_and_the_spending(shop, evalcore):
    shop.samples(600)
    shop.run()
    # The drop is at the end of the file, where taking samples in order would find it last.
    stopped = shop.run("--early-stop", wrong=range(450, 600))
    assert (stopped["verdict"], stopped["errors"]) == ("failed", 0)
    assert stopped["samples"] <= 100
    assert len(shop.endpoint.requests) <= 400
    assert stopped["reasons"][0].startswith(f"Stopped early after {stopped['samples']} samples")
    assert stopped["comparison"]["scores"]["exact_match"]["regressed"]
    assert stopped["comparison"]["removed"] == 0
    assert asked(stopped) == sorted(asked(stopped))
    assert asked(shop.run("--early-stop", wrong=range(450, 600))) == asked(stopped)

    assert "stopped early" in evalcore("runs").stdout
    assert evalcore("baseline", "set", "latest").status == 2
    assert evalcore("compare", "latest", "latest").status == 3
    assert shop.run()["flaky"] == {"count": 0, "runs": 2, "samples": []}


def test_without_a_regression_the_run_is_whole_and_its_final_test_stricter(shop):
    shop.samples(70)
    first = shop.run("--early-stop", wrong=range(4))
    assert (first["pinned"], asked(first)) == (True, list(range(70)))
    # 12 worse and 4 better give 3.8%: under the usual 4.5%, over the 3.6% that is left.
    assert shop.run(wrong=range(4, 16))["verdict"] == "failed"
    whole = shop.run("--early-stop", wrong=range(4, 16))
    assert (whole["verdict"], whole["samples"], whole["stopped"]) == ("passed", 70, None)


def test_groups_and_repeats_are_taken_whole(shop):
    shop.samples(150, lambda n: {"group": f"g{n % 50}"})
    shop.run()
    shop.suite(repeats=2)
    stopped = shop.run("--early-stop", wrong=range(150))
    rows = pd.read_parquet(stopped["results"])
    assert (stopped["samples"], set(rows.groupby("group").size())) == (51, {6})


def test_a_drop_within_the_tolerance_stops_nothing(shop):
    shop.samples(120)
    shop.suite(gate={"tolerance": 0.4})
    shop.run()
    night = shop.run("--early-stop", wrong=range(40))
    assert (night["verdict"], night["samples"]) == ("passed", 120)


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_batches_cannot_stop_early(shop, evalcore, options):
    shop.suite({"batch": True})
    outcome = evalcore("run", "suite.yaml", "--early-stop", *options)
    assert (outcome.status, shop.endpoint.received) == (2, [])
    assert "batch: true" in outcome.stderr
    assert evalcore("runs", "--json").json == []
