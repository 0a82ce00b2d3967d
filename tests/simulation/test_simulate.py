"""`evalcore simulate`: the history that it makes, and the projects that it leaves alone."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import func, select

from evalcore.api.example import example_files
from evalcore.settings.project import find_project
from evalcore.store.schema.unattended import flow_links
from evalcore.store.services import sole_supervisor
from evalcore.store.store import Store
from tests.support.command import EVALCORE
from tests.support.site import crawl, serve


@pytest.mark.prefect
def test_the_history_is_computed_and_marked(evalcore, tmp_path, monkeypatch):
    monkeypatch.setenv("CI", "true")
    evalcore("init")
    evalcore("run", "recorded")
    done = subprocess.run([*EVALCORE, "simulate"], capture_output=True, text=True)
    assert (done.returncode, "Warning" in done.stderr) == (0, False), done.stderr
    assert all(Path(n).read_bytes() == f.read_bytes() for n, f in example_files().items())

    runs = [run for run in evalcore("runs", "--json").json if run["suite"] == "app"][::-1]
    assert [run["verdict"] for run in runs] == [*["passed"] * 4, "failed", "passed"]
    means = [run["scores"]["overall"]["mean"] for run in runs]
    assert means[0] < means[1] < means[2] < means[3] == means[5]

    # The analyses find what the simulation put in.
    raters = evalcore("review", "report", "simulated", "--json").json["raters"]
    assert min(raters, key=lambda each: each["bias"])["name"] == "Simulated rater C"
    incidents = evalcore("incidents", "--json").json["incidents"]
    found = {(each["metric"], each["resolved"] is None) for each in incidents}
    assert {("error_rate", False), ("response_time", True)} <= found
    friendly = evalcore("experiment", "analyze", "tone", "--json").json["results"][0]
    assert (friendly["variant"], friendly["outcome"]) == ("friendly", "better")
    assert evalcore("feedback", "list", "--state", "pending", "--json").json
    assert Path(".evalcore/training/dpo/train.jsonl").read_text()

    events = pd.concat(map(pd.read_parquet, Path(".evalcore/events/request").rglob("*.parquet")))
    assert events["simulated"].eq(True).all() and events["user"].str.startswith("simulated").all()
    for report in ("experiments/*.html", "feedback/**/*.html"):
        assert "Simulated data" in next(Path(".evalcore").glob(report)).read_text()
    with Store.open(find_project()) as store, store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(flow_links)) == 7
    assert ":4280/" in evalcore("review", "rater", "me").stdout
    with serve(tmp_path) as site:
        pages = crawl(site.client("owner"))
    assert len(pages) > 20 and all("Simulated data" in page for page in pages.values())
    assert "open incident" in pages["/"] and "light good" not in pages["/"]
    assert "has simulated history already" in evalcore("simulate").stderr


def write(name, text):
    return lambda evalcore: Path(name).write_text(text)


def import_feedback(evalcore):
    Path("given.csv").write_text("question,answer,rating\nOpen?,Yes.,5\n")
    evalcore("feedback", "import", "given.csv")


def run_on_other_samples(evalcore):
    Path("own.csv").write_text("question,output,reference\nOpen?,Yes.,Yes.\n")
    Path("own.yaml").write_text("{dataset: own.csv, target: recorded, scorers: [f1]}")
    evalcore("run", "own.yaml")


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (write("data/support.csv", "input\nOurs?\n"), "data/support.csv is changed"),
        (write("evalcore.yaml", "timezone: Asia/Shanghai\n"), "evalcore.yaml is changed"),
        (write("data/faq.csv", "input\nOurs?\n"), "a file of your own, data/faq.csv"),
        (import_feedback, "real data: feedback"),
        (lambda evalcore: evalcore("experiment", "start", "tone"), "a started experiment"),
        (lambda evalcore: evalcore("review", "rater", "me"), "raters"),
        (run_on_other_samples, "runs on other samples"),
    ],
)
def test_a_project_in_use_is_refused(evalcore, use, cause):
    evalcore("init")
    use(evalcore)
    outcome = evalcore("simulate", "--no-prefect")
    assert (outcome.status, cause in outcome.stderr) == (2, True), outcome.stderr
    assert "Simulated" not in evalcore("runs").stderr


def test_other_folders_and_shared_services_are_left_alone(evalcore, tmp_path, monkeypatch):
    Path("mine.py").write_text("")
    assert "is missing" in evalcore("simulate").stderr
    assert "a file is where a folder should be" in evalcore("simulate", "mine.py").stderr
    monkeypatch.setenv("EVALCORE_STORE", str(tmp_path / "shared"))
    assert "EVALCORE_STORE is set" in evalcore("simulate", "new").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_it_is_refused_while_up_runs(evalcore):
    evalcore("init")
    with Store.open(project := find_project()), sole_supervisor(project):
        assert "`evalcore up` is already running" in evalcore("simulate").stderr
