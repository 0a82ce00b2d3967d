import pytest

from evalcore import Dataset, InputError
from tests.support.suites import write_suite

ROWS = [{"id": name, "input": name, "reference": "x", "output": "x"} for name in "abc"]


@pytest.fixture
def dataset(save):
    return Dataset(save("a.jsonl", ROWS))


def test_the_version_depends_on_the_samples_and_not_on_the_format(dataset, save):
    table = "Output;ID;Question;Expected\n" + "".join(f"x;{n};{n};x\n" for n in "abc")
    assert Dataset(save("b.csv", table, "utf-16")).save() == dataset.save()
    assert Dataset(save("c.jsonl", ROWS[::-1])).save() != dataset.save()


def test_every_edit_leaves_a_version_that_can_be_compared_and_restored(evalcore, dataset, shown):
    first = evalcore("dataset", "save", "a.jsonl", "--label", "v1", "--json").json["version"]
    dataset.add({"id": "d", "input": "新问题"})
    dataset.remove("a")
    dataset.edit("b", reference=["y"])
    history = evalcore("dataset", "history", "a.jsonl", "--json").json
    assert [(v["samples"], v["labels"]) for v in history] == [
        (3, []),
        (3, []),
        (4, []),
        (3, ["v1"]),
    ]
    assert history[0]["version"] == dataset.save()
    assert first in evalcore("dataset", "history").stdout

    diff = evalcore("dataset", "diff", "a.jsonl@v1", "--json").json
    assert [[sample["id"] for sample in diff[k]] for k in ("added", "removed")] == [["d"], ["a"]]
    assert diff["changed"] == [{"id": "b", "fields": {"reference": {"old": ["x"], "new": ["y"]}}}]
    assert (
        "0 added, 0 removed, 1 changed, 2 unchanged"
        in evalcore("dataset", "diff", "a.jsonl").stdout
    )

    evalcore("dataset", "export", f"a.jsonl@{first[:6]}", "a.jsonl")
    assert shown("a.jsonl", "id") == [["a"], ["b"], ["c"]]


def test_files_of_two_formats_are_compared_by_content(evalcore, save):
    save("a.jsonl", [{"input": "q", "stars": 3, "tools": [{"name": "find"}], "cost": 0.5}])
    evalcore("dataset", "export", "a.jsonl", "a.csv")
    assert evalcore("dataset", "diff", "a.jsonl", "a.csv", "--json").json["unchanged"] == 1


def test_a_label_never_moves(dataset, refusal):
    version = dataset.save("v1")
    dataset.remove("a")
    assert f"already labels version {version}" in refusal("save", "a.jsonl", "--label", "v1")
    assert "no version 'v2'" in refusal("show", "a.jsonl@v2")
    assert "cannot change" in refusal("remove", "a.jsonl@v1", "b")


def test_files_of_one_name_in_two_folders_have_their_own_labels(save, shown):
    save("evalcore.yaml", "")
    for language in ("en", "zh"):
        Dataset(save(f"data/{language}/test.csv", f"input\n{language}\n")).save("v1")
    assert shown("data/zh/test.csv@v1", "input") == [["zh"]]
    assert [version.name for version in Dataset("data/en/test.csv").history()] == ["en/test"]


def test_a_suite_that_pins_a_version_ignores_later_edits(evalcore, dataset):
    dataset.save("v1")
    dataset.edit("a", output="wrong")
    suite = write_suite("recorded", dataset={"path": "a.jsonl", "version": "v1"})
    assert evalcore("run", suite, "--json").json["scores"]["exact_match"]["mean"] == 1


def test_a_pinned_hash_works_in_a_fresh_checkout_only_if_the_file_matches(dataset, monkeypatch):
    version = dataset.save()
    monkeypatch.setenv("EVALCORE_STORE", "fresh")
    assert len(Dataset("a.jsonl", version=version).samples()) == 3
    dataset.remove("a")
    monkeypatch.setenv("EVALCORE_STORE", "fresher")
    with pytest.raises(InputError, match="no version"):
        Dataset("a.jsonl", version=version).samples()
