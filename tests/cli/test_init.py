from pathlib import Path

import pytest

from evalcore.api.example import EXAMPLE
from evalcore.settings.suite import load_suite


@pytest.mark.parametrize("suite", ["recorded", "app"])
def test_the_example_runs_at_once_and_has_failures_to_show(evalcore, suite):
    assert evalcore("init").status == 0
    summary = evalcore("run", f"suites/{suite}.yaml", "--json").json
    assert (summary["verdict"], summary["errors"]) == ("passed", 0)
    assert {s["value"]: s["samples"] for s in summary["slices"]["language"]} == {"en": 60, "zh": 30}
    assert 0.5 < summary["scores"]["overall"]["pass_rate"] < 1
    assert summary["robustness"]["mixed"]


@pytest.mark.parametrize("suite", ["support", "api"])
def test_the_model_suites_name_files_that_exist(evalcore, suite):
    evalcore("init", "my project")
    loaded = load_suite(f"my project/suites/{suite}.yaml")
    assert all(path.is_file() for path in [loaded.dataset.path, *loaded.target_sources()])


def test_every_context_is_in_the_knowledge_base(evalcore):
    policies = "".join(path.read_text() for path in (EXAMPLE / "knowledge").iterdir())
    samples = evalcore("dataset", "show", EXAMPLE / "data/support.csv", "--json").json
    assert {passage for sample in samples for passage in sample["context"]} <= set(
        policies.splitlines()
    )


def test_files_that_exist_are_kept_and_the_store_is_ignored_once(evalcore):
    Path("README.md").write_text("mine")
    Path(".gitignore").write_text("*.log")
    assert evalcore("init", "--json").json["kept"] == ["README.md"]
    assert evalcore("init", "--json").json["created"] == []
    assert Path("README.md").read_text() == "mine"
    assert Path(".gitignore").read_text() == "*.log\n.evalcore/\n"


def test_a_file_in_the_way_is_named(evalcore):
    Path("taken").write_text("mine")
    outcome = evalcore("init", "taken")
    assert outcome.status == 2 and "taken: a file is where a folder should be" in outcome.stderr
