from pathlib import Path

import pytest

from evalcore.runs import watching
from evalcore.runs.watching import (
    Settling,
    awaits_run,
    content_digest,
    mark_evaluated,
    read_suites,
    record_digest,
    watched_files,
)
from tests.support.suites import write_suite

FILE = "suites/shop.yaml"
MODEL = {"model": "m", "system_file": "../system.md", "prompt_file": "../prompt.md"}


@pytest.fixture
def digest(store, project):
    for folder in ("suites", "knowledge"):
        Path(folder).mkdir()
    for name in ("system.md", "prompt.md", "app.py", "data.csv", "knowledge/退货.md", "other.md"):
        Path(name).write_text("one")

    def current():
        suite = read_suites(project).readable[FILE]
        return content_digest(project, watched_files(store, project, FILE, suite))

    return current


@pytest.mark.parametrize(
    ("target", "file", "counts"),
    [
        (MODEL, FILE, True),
        (MODEL, "system.md", True),
        (MODEL, "prompt.md", True),
        (MODEL, "data.csv", True),
        (MODEL, "knowledge/退货.md", True),
        (MODEL, "knowledge/new.md", True),
        ({"python": "../app.py:answer"}, "app.py", True),
        (MODEL, "other.md", False),
        (MODEL, "knowledge/.退货.md.swp", False),
        (MODEL, "knowledge/退货.md~", False),
    ],
)
def test_which_edits_are_changes(digest, target, file, counts):
    write_suite(target, path=FILE, dataset="../data.csv", watch="../knowledge")
    before = digest()
    Path("prompt.md").touch()
    assert digest() == before
    with Path(file).open("a") as edited:
        edited.write("\n")
    assert (digest() != before) == counts


def test_a_run_is_no_change_even_if_the_whole_project_is_watched(digest, store):
    write_suite(MODEL, path=FILE, dataset="../data.csv", watch=["..", "../.evalcore"])
    before = digest()
    Path(store.location("results.parquet")).write_text("new")
    assert digest() == before


def test_a_burst_of_saves_settles_once(monkeypatch):
    now, path, settling = [0.0], Path("prompt.md"), Settling()
    monkeypatch.setattr(watching.time, "monotonic", lambda: now[0])

    def look(after):
        now[0] += after
        return settling.settled([path])

    assert [look(0), look(10)] == [True, False]
    for draft in ("a", "ab", "abc"):
        path.write_text(draft)
        assert not look(1.5)
    assert [look(1), look(1), look(10)] == [False, True, False]


def test_only_the_newest_change_awaits_a_run(any_store):
    assert not record_digest(any_store, FILE, "first")
    assert not awaits_run(any_store, FILE, "first")
    assert [record_digest(any_store, FILE, each) for each in "aab"] == [True, False, True]
    mark_evaluated(any_store, FILE, "a")
    assert [awaits_run(any_store, FILE, each) for each in "ab"] == [False, True]
    mark_evaluated(any_store, FILE, "b")
    assert not awaits_run(any_store, FILE, "b")
