from pathlib import Path

import pytest

from evalcore.errors import InputError
from evalcore.settings.project import find_project
from evalcore.settings.suite import load_suite

SUITE = "dataset: ../data/a.csv\ntarget:\n  model: m\nscorers: [f1]\n"


def load(text, encoding="utf-8"):
    Path("suites").mkdir(exist_ok=True)
    Path("suites/s.yaml").write_text(text, encoding)
    return load_suite("suites/s.yaml")


def test_paths_are_relative_to_the_file_and_the_name_defaults_to_it():
    suite = load(SUITE)
    assert (suite.name, suite.dataset.path) == ("s", Path("data/a.csv").resolve())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_encodings(encoding):
    assert load(
        SUITE + "description: 客服机器人的每夜评测，检查退货和运费问题\n", encoding
    ).description.startswith("客服")


def test_text_that_looks_like_a_number_or_date_stays_text():
    suite = load(
        "name: 007\n"
        + SUITE.replace(
            "model: m",
            "model: no\n  version: 1.10\n  api_version: 2024-10-21\n"
            "  params: {top_p: 0.50, stop: no}",
        )
    )
    assert (suite.name, suite.target.model, suite.target.version) == ("007", "no", "1.10")
    assert (suite.target.api_version, suite.target.params) == (
        "2024-10-21",
        {"top_p": 0.5, "stop": "no"},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SUITE + "scorer: [a]\n", "s.yaml, line 5: unknown key 'scorer'. Did you mean 'scorers'?"),
        (
            SUITE.replace("model: m", "model: m\n  sytem: x"),
            "line 4: target: unknown key 'sytem'. Did you mean 'system'?",
        ),
        (SUITE.replace("[f1]", "\n  - f1\n  - acuracy"), "line 6"),
        (SUITE.replace("model: m", "model: m\n  concurrency: 0"), "line 4: target.concurrency"),
        (SUITE.replace("model: m", "model: m\n  base_url: localhost:8000"), "http://"),
        (SUITE.replace("model: m", "system: a"), "'model' is missing"),
        (SUITE + "scorers: [f1]\n", "duplicate key"),
        (SUITE + "\tgate: 1\n", "line 5: not valid YAML"),
        (SUITE + "budget: lots\n", "500000"),
        ("", "'dataset' is missing"),
        ("- a\n", "key: value"),
        ("a: " + "[" * 5000 + "]" * 5000, "not valid YAML"),
        ("a: &a [*a]\n", "100,000 values"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50)),
            "100,000 values",
        ),
        ("a: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_suite_names_the_place_and_the_cause(text, message):
    with pytest.raises(InputError) as raised:
        load(text)
    assert message in str(raised.value)


def test_a_pasted_key_is_not_echoed():
    with pytest.raises(InputError, match="name of an environment variable") as raised:
        load(SUITE.replace("model: m", "model: m\n  api_key_env: sk-abc-123"))
    assert "sk-abc" not in str(raised.value)


def test_the_project_is_the_nearest_folder_with_a_project_file(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    assert find_project("a/b").folder == tmp_path / "a/b"
    Path("a/evalcore.yaml").write_text("timezone: Asia/Shanghai")
    project = find_project("a/b")
    assert (project.folder, project.zone.key) == (tmp_path / "a", "Asia/Shanghai")
    assert project.settings.daily_budget.tokens == 5_000_000
    Path("a/evalcore.yaml").write_text("timezone: Beijing")
    with pytest.raises(InputError, match="line 1: timezone"):
        find_project("a")
